// Package toolchain finds the programs that a command needs from the places that
// a sandbox makes private: each PATH directory, what its links and scripts lead
// to, and the installations around them. It runs nothing.
//
// A lead is the user's own, or it is doubtful: a repository, an earlier command or
// a server's client could have chosen it. A doubtful lead counts only if it ends
// in something that the tables know to be a toolchain.
package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
)

// View is a sandbox's view of the host, while it is being laid out. The paths that
// its methods take have no links in them.
type View interface {
	Follow(path string) lookup.Found
	// IsPrivate reports whether path is out of sight unless it is shown.
	IsPrivate(path string) bool
	// IsShown reports whether all of a private dir is shown already.
	IsShown(dir string) bool
	// IsBroad reports whether dir holds too much to be shown for a program's sake.
	IsBroad(dir string) bool
	// IsUntrusted reports whether a repository or a command could have written path.
	IsUntrusted(path string) bool
	// Show shows what was found, if anything, and the links on the way to it.
	Show(found lookup.Found)
	Hide(found lookup.Found)
	// Filter has a settings file shown without its credentials.
	Filter(found lookup.Found)
	// FilterScript is Filter for a shell script that is a program.
	FilterScript(file lookup.File)
	// Watch says that the view depends on all of dir's entries.
	Watch(dir string)
}

// trust says who chose a path.
type trust bool

const (
	users    trust = true
	doubtful trust = false
)

type question struct {
	dir string
	by  trust
}

// Finder shows toolchains in a View.
type Finder struct {
	view View
	// roots holds the directory of each of the managers, and realRoots where that leads, once asked.
	roots, realRoots [len(managers)]string
	used             [len(managers)]bool
	// installed says of each directory that was examined whether it is a toolchain, now shown.
	installed map[string]bool
	searched  map[string]bool
	// answers are those of [Finder.known].
	answers map[question]bool
}

// Find shows what this process's own environment needs.
func Find(view View, home string) *Finder {
	f := &Finder{view: view, installed: map[string]bool{}, searched: map[string]bool{}, answers: map[question]bool{}}
	var named []int
	for i, m := range managers {
		if dir := os.Getenv(m.variable); filepath.IsAbs(dir) {
			f.roots[i], named = dir, append(named, i)
		} else if rest, ok := strings.CutPrefix(m.dir, ".local/share/"); ok && home != "" {
			f.roots[i] = lookup.Join(paths.XDG("XDG_DATA_HOME", ".local/share"), rest)
		} else if home != "" {
			f.roots[i] = lookup.Join(home, m.dir)
		}
	}
	for _, i := range named {
		f.showManager(i)
	}
	f.environment(os.Getenv, users)
	return f
}

// Command adds the toolchains that a command's own variables name.
func (f *Finder) Command(env []string) {
	f.environment(func(name string) string {
		for _, entry := range slices.Backward(env) {
			if len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name {
				if value := entry[len(name)+1:]; value != os.Getenv(name) {
					return value
				}
				break
			}
		}
		return ""
	}, doubtful)
}

// Project adds the interpreter of a project's virtual environment.
func (f *Finder) Project(dir string) {
	for _, name := range [...]string{".venv", "venv"} {
		if found := f.view.Follow(lookup.Join(dir, name)); found.IsDir() {
			f.interpreter(found.Path)
		}
	}
}

// Sourced adds the manager that a shell's start-up file loads, as with ~/.cargo/env. A login
// shell then has its programs, though Zuno's own PATH may lack them.
func (f *Finder) Sourced(script string) {
	if i := f.managerOf(script); i >= 0 {
		f.showManager(i)
	}
}

func (f *Finder) environment(getenv func(string) string, by trust) {
	for _, name := range installationVariables {
		for _, dir := range absolute(getenv(name)) {
			f.installation(f.view.Follow(dir), by)
		}
	}
	for _, dir := range absolute(getenv("PATH")) {
		f.directory(f.view.Follow(dir), by)
	}
	for _, name := range programVariables {
		if path := getenv(name); filepath.IsAbs(path) {
			f.program(path, by)
		}
	}
}

func absolute(list string) []string {
	// WSL adds Windows's directories, which are slow to read and whose programs cannot run in a sandbox.
	onWindowsDrive := func(dir string) bool {
		return len(dir) > 6 && dir[6] == '/' && strings.HasPrefix(dir, "/mnt/") && os.Getenv("WSL_DISTRO_NAME") != ""
	}
	return slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool { return !filepath.IsAbs(dir) || onWindowsDrive(dir) })
}

// trustIn lowers the trust in a path that leads through a link in a project.
func (f *Finder) trustIn(found lookup.Found, by trust) trust {
	return by && trust(!found.AnyLink(f.inProject))
}

// inProject also knows other projects, where other sandboxes' commands write.
func (f *Finder) inProject(path string) bool {
	for dir := filepath.Dir(path); f.view.IsPrivate(dir) && !f.view.IsBroad(dir); dir = filepath.Dir(dir) {
		if f.has(dir, ".git") {
			return true
		}
	}
	return f.view.IsUntrusted(path)
}

func (f *Finder) has(dir, name string) bool { return f.view.Follow(lookup.Join(dir, name)).Info != nil }

func (f *Finder) installation(found lookup.Found, by trust) {
	if !found.IsDir() {
		return
	}
	by = f.trustIn(found, by)
	known := f.known(found.Path, by)
	// A manager's own directory, such as ~/.dotnet, also holds state, so only its parts are shown.
	if i := f.managerOf(found.Path); known && i >= 0 && f.realRoots[i] == found.Path {
		f.view.Show(lookup.Found{Links: found.Links})
	} else if known || (by == users && !f.view.IsBroad(found.Path)) {
		f.showWhole(found)
	}
	f.interpreter(found.Path)
}

// directory takes a directory of programs.
func (f *Finder) directory(found lookup.Found, by trust) {
	dir := found.Path
	if !found.IsDir() || slices.ContainsFunc(crowded[:], func(system string) bool { return paths.Within(dir, system) }) {
		if found.IsDir() && f.trustIn(found, by) == users {
			f.view.Show(found) // the way to a Nix profile
		}
		return
	}
	if f.view.IsUntrusted(dir) {
		f.interpreter(filepath.Dir(dir))
		return
	}
	by = f.trustIn(found, by)
	switch {
	case f.known(dir, by):
		// An installation's links stay inside it, and may be thousands.
		if f.view.Show(lookup.Found{Links: found.Links}); f.isInstalled(dir) {
			return
		}
	case by == doubtful || f.view.IsBroad(dir):
		return
	default:
		f.showWhole(found)
		f.prefix(dir)
	}
	f.search(found.File, by && trust(!f.inProject(lookup.Join(dir, "*"))))
}

func (f *Finder) isInstalled(dir string) bool {
	return f.installed[dir] || f.installed[filepath.Dir(dir)]
}

// program takes the path of a program, which may be a link or "".
func (f *Finder) program(path string, by trust) {
	found := f.view.Follow(path)
	if found.Info == nil || !found.Info.Mode().IsRegular() || found.Info.Mode()&0o111 == 0 {
		return
	}
	// A virtual environment's interpreter is a link to the real one.
	for _, link := range found.Links {
		if dir := filepath.Dir(link.Path); filepath.Base(dir) == "bin" && by == users && !f.inProject(link.Path) {
			f.known(dir, by)
		}
	}
	by = f.trustIn(found, by)
	switch dir := filepath.Dir(found.Path); {
	case f.known(dir, by):
		f.view.Show(lookup.Found{Links: found.Links})
	case by == users && !f.view.IsUntrusted(found.Path):
		f.view.Show(found)
		f.prefix(dir)
		f.nodePackage(found.Path)
	}
}

// interpreter takes a virtual environment, whose files are never the user's own word.
func (f *Finder) interpreter(environment string) {
	if f.has(environment, "pyvenv.cfg") {
		f.program(lookup.Join(environment, "bin/python"), doubtful)
		for line := range strings.Lines(lookup.ReadSmall(lookup.Join(environment, "pyvenv.cfg"))) {
			if key, home, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" && filepath.IsAbs(strings.TrimSpace(home)) {
				f.program(lookup.Join(strings.TrimSpace(home), "python3"), doubtful)
				return
			}
		}
	}
}
