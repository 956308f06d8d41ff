package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
)

// known shows the toolchain that dir is part of, and reports whether there is one.
func (f *Finder) known(dir string, by trust) bool {
	answer, asked := f.answers[question{dir, by}]
	if !asked {
		answer = f.examine(dir, by)
		f.answers[question{dir, by}] = answer
	}
	return answer
}

func (f *Finder) examine(dir string, by trust) bool {
	if !f.view.IsPrivate(dir) || f.view.IsUntrusted(dir) {
		return false
	}
	if i := f.managerOf(dir); i >= 0 {
		f.showManager(i)
		// A version that it installed, as opposed to its shims.
		if around := filepath.Dir(dir); filepath.Base(dir) == "bin" && around != f.realRoots[i] && !f.installed[around] {
			f.installed[around] = true
			f.guard(around)
			f.interpreter(around)
		}
		return true
	}
	for ; f.view.IsPrivate(dir) && !f.view.IsBroad(dir); dir = filepath.Dir(dir) {
		if f.installed[dir] {
			return true
		}
		if f.isInstallation(dir, by) {
			f.installed[dir] = true
			f.showWhole(f.view.Follow(dir))
			f.interpreter(dir)
			return true
		}
	}
	return false
}

func (f *Finder) isInstallation(dir string, by trust) bool {
	marked := slices.ContainsFunc(installations[:], func(files [2]string) bool { return f.has(dir, files[0]) && f.has(dir, files[1]) })
	// A command could have left the marks in a project. Homebrew and Flutter are checkouts themselves.
	if f.has(dir, ".git") {
		return marked && by == users && (f.has(dir, "bin/brew") || f.has(dir, "bin/flutter"))
	}
	return marked || f.has(dir, "pyvenv.cfg") && by == users
}

// managerOf is the index of the manager whose shown parts hold dir, or -1.
func (f *Finder) managerOf(dir string) int {
	for i, root := range f.roots {
		if root == "" {
			continue
		}
		if f.realRoots[i] == "" {
			f.realRoots[i] = f.view.Follow(root).Path
		}
		if root = f.realRoots[i]; !paths.Within(dir, root) {
			continue
		}
		rest := strings.TrimPrefix(dir[len(root):], "/")
		first, _, _ := strings.Cut(rest, "/")
		if rest == "" && !f.view.IsBroad(root) || slices.ContainsFunc(managers[i].parts, func(part string) bool {
			return paths.Within(rest, part) || (part != "*" && matches(part, first))
		}) {
			return i
		}
	}
	return -1
}

// matches takes a part, which may end in a star.
func matches(part, name string) bool {
	start, open := strings.CutSuffix(part, "*")
	return open && strings.HasPrefix(name, start)
}

func (f *Finder) showManager(i int) {
	root := f.view.Follow(f.roots[i])
	if f.used[i] || !root.IsDir() || f.view.IsUntrusted(root.Path) || f.trustIn(root, users) == doubtful {
		return
	}
	f.used[i] = true
	f.view.Show(lookup.Found{Links: root.Links})
	for _, part := range managers[i].parts {
		if !strings.HasSuffix(part, "*") {
			f.showPart(root.Path, part)
		} else if f.view.IsPrivate(root.Path) && !f.view.IsBroad(root.Path) {
			f.view.Watch(root.Path)
			for _, entry := range lookup.List(root.Path) {
				// A star alone stands for the programs.
				if name := entry.Name(); matches(part, name) && (part != "*" || isProgram(f.view.Follow(lookup.Join(root.Path, name)))) {
					f.showPart(root.Path, name)
				}
			}
		}
	}
	// Its plugins are clones, perhaps from a private server.
	if plugins := f.view.Follow(lookup.Join(root.Path, "plugins")); plugins.IsDir() && f.view.IsShown(plugins.Path) {
		f.view.Watch(plugins.Path)
		for _, plugin := range lookup.List(plugins.Path) {
			if config := f.view.Follow(lookup.Join(plugins.Path, plugin.Name()+"/.git/config")); config.Info != nil {
				f.view.Filter(config)
			}
		}
	}
	for j, other := range managers {
		if slices.Contains(managers[i].needs, other.dir) {
			f.showManager(j)
		}
	}
}

func isProgram(found lookup.Found) bool {
	return found.Info != nil && found.Info.Mode().IsRegular() && found.Info.Mode()&0o111 != 0
}

func (f *Finder) showPart(dir, name string) {
	if found := f.view.Follow(lookup.Join(dir, name)); found.Info != nil && !f.view.IsBroad(found.Path) && !found.AnyLink(f.view.IsUntrusted) {
		f.view.Show(found)
	}
}

// showWhole shows a directory, but for the credentials that may lie at its top.
func (f *Finder) showWhole(found lookup.Found) {
	if f.view.Show(found); f.view.IsPrivate(found.Path) && !f.view.IsUntrusted(found.Path) {
		f.guard(found.Path)
	}
}

func (f *Finder) guard(dir string) {
	for _, name := range installationSettings {
		if file := f.view.Follow(lookup.Join(dir, name)); file.Info != nil {
			f.view.Filter(file)
		}
	}
	for _, name := range besideToolchains {
		if file := f.view.Follow(lookup.Join(dir, name)); file.Info != nil && len(file.Links) == 0 && !isProgram(file) {
			f.view.Hide(file)
		}
	}
}

// prefix shows the libraries beside a bin directory, and never the directory around
// both, which may be a project, or ~/.local.
func (f *Finder) prefix(bin string) {
	around := filepath.Dir(bin)
	if name := filepath.Base(bin); (name != "bin" && name != "sbin") || !f.view.IsPrivate(bin) || f.searched[around+"/"] {
		return
	}
	f.searched[around+"/"] = true
	for _, name := range prefixParts {
		// Where much else is kept too, only libraries are taken to be a program's.
		if found := f.view.Follow(lookup.Join(around, name)); found.IsDir() && len(found.Links) == 0 && !f.view.IsBroad(found.Path) &&
			(!f.view.IsBroad(around) || strings.HasPrefix(name, "lib") || name == "include") {
			f.view.Show(found)
		}
	}
}

// nodePackage shows the packages around a program that npm installed.
func (f *Finder) nodePackage(program string) {
	if before, _, ok := strings.Cut(program, "/node_modules/"); ok {
		f.view.Show(f.view.Follow(before + "/node_modules"))
	}
}
