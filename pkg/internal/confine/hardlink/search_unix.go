//go:build unix

package hardlink

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
)

// installationMarks are entries at the top of an installation, whatever its name.
var installationMarks = [...]string{".modules.yaml", ".pnpm", "pyvenv.cfg", "conda-meta"}

// manifests are entries at the top of a project.
var manifests = [...]string{"package.json", "pyproject.toml", "requirements.txt", "setup.py", "environment.yml", "pixi.toml"}

// IsProject reports whether dir has a manifest or an installation at its top, or is one.
func IsProject(dir string) bool {
	return filepath.Base(dir) == "node_modules" || slices.ContainsFunc(slices.Concat(manifests[:], usualNames[:], installationMarks[:], []string{".git"}),
		func(name string) bool { return lookup.Exists(filepath.Join(dir, name)) })
}

// search finds installations. It goes by paths, which a running command could
// mislead, so it only reads: the copier finds its own way.
type search struct {
	*Separator
	before, found index
	seen          map[string]bool
	// everywhere means that the stamps of plain directories are not relied on.
	everywhere bool
	buffer     [32 << 10]byte
}

func (s *search) update(changed []string) error {
	var dirs []string
	for _, path := range changed {
		switch e, known := s.before[path]; {
		case slices.Contains(s.Stores, path):
			s.found[path], s.everywhere = note(store, stampAt(path), clockTick), true
		case known && e.kind == store:
			delete(s.found, path)
		case known && e.kind == part && s.before.covers(path):
			dirs = append(dirs, s.before.installationAround(path))
		default:
			dirs = append(dirs, path)
		}
	}
	// What has changed is forgotten, and found again if it is still there.
	for _, dir := range dirs {
		s.forget(dir)
	}
	if s.everywhere {
		// A root that this sandbox lacks is searched by the next one that has it.
		maps.DeleteFunc(s.found, func(path string, e entry) bool { return e.kind != store && s.rootOf(path) == "" })
		dirs = append(dirs, s.Roots...)
	}
	for _, dir := range dirs {
		if err := s.visit(dir); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) forget(dir string) {
	if e, ok := s.found[dir]; ok && e.kind == installation {
		maps.DeleteFunc(s.found, func(path string, e entry) bool { return e.kind == part && paths.Within(path, dir) })
	}
	delete(s.found, dir)
}

func (s *search) visit(dir string) error {
	if e, known := s.found[dir]; s.seen[dir] || (known && e.kind <= farm) {
		return nil
	}
	s.seen[dir] = true
	now := note(plain, stampAt(dir), clockTick)
	var children []string
	err := lookup.Scan(dir, s.buffer[:], func(name string, isDir bool) {
		switch {
		case slices.Contains(installationMarks[:], name) || (isDir && strings.HasSuffix(name, ".dist-info")):
			now.kind = installation
		case slices.Contains(manifests[:], name):
			now.kind = min(now.kind, project)
		case isDir && name != ".git":
			children = append(children, lookup.Join(dir, name))
		}
	})
	switch {
	case now.stamp == stamp{}:
		return nil
	case now.kind == installation || filepath.Base(dir) == "node_modules":
		return s.separate(dir)
	case err != nil: // unlocking it changes its stamp
		children = nil
	}
	s.found[dir] = now
	last, known := s.before[dir]
	for _, child := range children {
		// A directory that was made or moved here has changed since its parent last did.
		if _, watched := s.found[child]; s.everywhere || !known || (!watched && stampAt(child).changed >= last.changed-int64(clockTick)) {
			if err := s.visit(child); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) separate(dir string) error {
	if !s.CanWrite(dir) {
		s.found[dir] = entry{kind: installation, unsettled: true} // for a sandbox that can
		return nil
	}
	found, err := copyLinked(s.rootOf(dir), dir, s.CanWrite)
	if e := found[dir]; e.kind == installation {
		maps.DeleteFunc(s.found, func(path string, _ entry) bool { return paths.Within(path, dir) })
	}
	maps.Copy(s.found, found)
	return err
}
