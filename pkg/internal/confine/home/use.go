package home

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/lookup"
)

// View is what a sandbox makes of the host's files. Its paths have no links in them.
type View interface {
	// CanWrite and CanRead say what a command may do with a path.
	CanWrite(path string) bool
	CanRead(path string) bool
	// IsOwn reports whether a command may write to path, in a directory of the sandbox's own.
	IsOwn(path string) bool
	// MadeContent is the filtered text that commands see in place of a file.
	MadeContent(path string) (string, bool)
}

// Use is the use of a cache by the commands that have one environment.
type Use struct {
	// Host reads that environment, as it was before [Use.Begin].
	Host
	// Dir is the cache's directory.
	Dir string
	// Throwaway means that Dir exists only in the sandbox, and cannot be seeded.
	Throwaway bool
	// Offline means that the command can reach no server outside its sandbox.
	Offline bool

	Workspace string
	View      View

	// present says which of the stores the host has.
	present [len(stores)]bool
	// files is set during [Use.Begin], which asks for many paths with a few parents.
	files *lookup.Resolver
}

// Begin brings in what the host has installed for every project, such as browsers,
// and returns the NAME=VALUE entries that send tools to the cache. Call it first.
func (u *Use) Begin(files *lookup.Resolver) (env []string) {
	u.files = files
	defer func() { u.files = nil }()
	u.Host = NewHost(u.Home, u.Getenv, u.read)
	for row := range stores {
		env = append(env, u.redirect(row)...)
	}
	env = slices.Concat(env, u.goEnvironment(), u.condaEnvironment())
	// Otherwise npm spends a minute on checking that what it has is fresh.
	if u.Offline && u.npmSetting("npm_config_prefer_offline") == "" {
		env = append(env, "npm_config_prefer_offline=true")
	}
	// No hard link can leave the cache, and uv would warn of that each time.
	if u.Getenv("UV_LINK_MODE") == "" && runtime.GOOS == "linux" {
		env = append(env, "UV_LINK_MODE=copy")
	}
	u.seeding(func(s *seeder) {
		for row := range stores {
			if store := &stores[row]; u.present[row] && store.links+store.copies != "" && store.markers == "" {
				s.seedStore(row, "", nil)
			}
		}
		if u.present[cargoStore] {
			s.linkCargoConfig()
		}
		if runtime.GOOS == "darwin" {
			env = append(env, s.npmConfigOnMac()...)
		}
	})
	return env
}

// redirect returns the entries that point one tool at the cache, if it needs any.
func (u *Use) redirect(row int) []string {
	store, p := &stores[row], u.place(row)
	if !filepath.IsAbs(p.host) { // such as "off" or "./cache"
		return nil
	}
	u.present[row] = store.shown != nothing && u.follow(p.host).Info != nil
	// macOS has no private home to fall back on.
	needed := store.always || u.present[row] || runtime.GOOS == "darwin" || (u.Getenv(store.variable) != "" && !u.View.IsOwn(u.follow(p.host).Path))
	dir := filepath.Join(u.Dir, p.own)
	switch {
	case !needed:
		return nil
	case !u.moves(p) || (u.Throwaway && store.readable && u.present[row] && u.showsAny(row)):
		if store.variable == "" || row == goPathStore {
			return nil
		}
		return []string{store.variable + "=" + p.host} // which would otherwise follow XDG_CACHE_HOME or GOPATH
	case row == mavenStore:
		return u.mavenEnvironment(dir)
	case row == npmStore:
		return u.npmEnvironment(dir)
	case store.variable == "" || (row == goPathStore && u.get("GO111MODULE") == "off"):
		return nil
	}
	env := []string{store.variable + "=" + dir}
	if name, part, ok := strings.Cut(store.fallback, "="); ok && u.Getenv(name) == "" && u.present[row] && u.showsAny(row) && exists(p.host, part) {
		env = append(env, name+"="+p.join(part).host)
	}
	return env
}

// showsAny reports whether a command sees any of the host's store.
func (u *Use) showsAny(row int) bool {
	return slices.ContainsFunc(strings.Split(stores[row].shown, " "), func(part string) bool {
		return u.shows(u.place(row).join(part).host)
	})
}

func (u *Use) follow(path string) lookup.Found {
	if u.files != nil {
		return u.files.Follow(path)
	}
	return lookup.Follow(path)
}

// shows reports whether the host has a path, and a command can read it.
func (u *Use) shows(path string) bool {
	found := u.follow(path)
	return found.Info != nil && u.View.CanRead(found.Path)
}

func (u *Use) seeding(seed func(*seeder)) {
	if u.Throwaway {
		return
	}
	if root, err := os.OpenRoot(u.Dir); err == nil {
		defer root.Close()
		seed(&seeder{Use: u, root: root})
	}
}

// Seed brings in the host's downloads for the projects in dirs
// and above them, as far as the workspace. With nothing new it costs a few stats.
// What it cannot bring in, the tool downloads or reports, so it returns no error.
func (u *Use) Seed(dirs ...string) {
	u.seeding(func(s *seeder) {
		for _, project := range Projects(u.Workspace, dirs) {
			s.seedGo(project)
			s.seedCargo(project)
			s.seedNPM(project)
			s.seedMaven(project)
			s.seedUV(project)
			for row := range stores {
				if u.present[row] && stores[row].markers != "" {
					if markers := existing(project, stores[row].markers); markers != nil {
						s.seedStore(row, project, markers)
					}
				}
			}
		}
	})
}

// existing lists the paths of those names that dir has.
func existing(dir, names string) (found []string) {
	for name := range strings.FieldsSeq(names) {
		if path := filepath.Join(dir, name); exists(path) {
			found = append(found, path)
		}
	}
	return found
}

// Projects lists the workspace, and the directories from there to each of dirs.
func Projects(workspace string, dirs []string) []string {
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

// moves reports whether the cache stands in for p. It does not for a directory
// that the user made writable, or for a value such as "off" or "./cache".
func (u *Use) moves(p place) bool {
	return filepath.IsAbs(p.host) && !u.View.CanWrite(u.follow(p.host).Path)
}

// maxText bounds a lock file or a tool's settings.
const maxText = 64 << 20

// read returns the text of a regular file as the command would see it, or "".
func (u *Use) read(path string) string {
	file, realPath, err := openRegular(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	if text, filtered := u.View.MadeContent(realPath); filtered || !u.View.CanRead(realPath) {
		return text
	}
	text, _ := io.ReadAll(io.LimitReader(file, maxText))
	return string(text)
}

func exists(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}
