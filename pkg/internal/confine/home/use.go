package home

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// View is what a sandbox makes of the host's files.
type View interface {
	// CanWrite and CanRead say what a command may do with an absolute path.
	CanWrite(path string) bool
	CanRead(path string) bool
	// IsWithheld reports whether the policy itself names path as hidden.
	IsWithheld(path string) bool
}

// Use is one command's use of a cache.
type Use struct {
	// Dir is the cache's directory.
	Dir string
	// Throwaway means that Dir exists only in the sandbox, and cannot be seeded.
	Throwaway bool
	// Offline means that the command can reach no server outside its sandbox.
	Offline bool

	Workspace, Home string
	// Getenv reads the command's environment, as it was before [Use.Environment].
	Getenv func(name string) string
	View   View
}

// Environment returns the NAME=VALUE entries that send tools to the cache.
func (u Use) Environment() []string {
	env := u.goEnvironment()
	for _, more := range [...][]string{u.xdgEnvironment(), u.cargoEnvironment(), u.npmEnvironment(), u.mavenEnvironment()} {
		env = append(env, more...)
	}
	return env
}

// LinkTools brings in what the host has installed for every project, such as
// browsers and Cargo's config. Once is enough for an environment.
func (u Use) LinkTools() {
	u.seeding(func(s *seeder) {
		s.seedXDG()
		s.seedCargoHome()
		s.seedGoPath()
	})
}

func (u Use) seeding(seed func(*seeder)) {
	if u.Throwaway {
		return
	}
	if root, err := os.OpenRoot(u.Dir); err == nil {
		defer root.Close()
		seed(&seeder{Use: u, root: root})
	}
}

// Seed brings in the host's downloads for the projects in dirs and above them, as
// far as the workspace. With nothing new it costs a few stats. What it cannot
// bring in, the tool downloads or reports, so it returns no error.
func (u Use) Seed(dirs ...string) {
	u.seeding(func(s *seeder) {
		for _, project := range projects(u.Workspace, dirs) {
			s.seedGo(project)
			s.seedCargo(project)
			s.seedNPM(project)
			s.seedPip(project)
			s.seedMaven(project)
		}
	})
}

func projects(workspace string, dirs []string) []string {
	found := []string{workspace}
	for _, dir := range dirs {
		rest, err := filepath.Rel(workspace, dir)
		for ; err == nil && filepath.IsLocal(rest) && rest != "."; rest = filepath.Dir(rest) {
			if project := filepath.Join(workspace, rest); !slices.Contains(found, project) {
				found = append(found, project)
			}
		}
	}
	return found
}

// place is where one of a tool's directories is on the host, and in the cache.
type place struct{ host, own string }

// place takes the host's directory from setting, or else from below home.
func (u Use) place(own, setting, belowHome string) place {
	return place{own: own, host: cmp.Or(setting, filepath.Join(cmp.Or(u.Home, "/"), belowHome))}
}

func (p place) join(names ...string) place {
	below := filepath.Join(names...)
	return place{host: filepath.Join(p.host, below), own: filepath.Join(p.own, below)}
}

// moves reports whether the cache stands in for p. It does not for a directory
// that the user made writable, or for a value such as "off" or "./cache".
func (u Use) moves(p place) bool { return filepath.IsAbs(p.host) && !u.View.CanWrite(p.host) }

// path is the directory that the tool should use.
func (u Use) path(p place) string {
	if u.moves(p) {
		return filepath.Join(u.Dir, p.own)
	}
	return p.host
}

// maxText bounds a lock file or a tool's settings.
const maxText = 64 << 20

// read returns the text of a regular file that the command could read too, or "".
func (u Use) read(path string) string { return readIf(path, u.View.CanRead) }

func readIf(path string, allowed func(realPath string) bool) string {
	file, realPath, err := openRegular(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if !allowed(realPath) {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, maxText))
	return string(text)
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}
