package box

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
)

// maxExtraDirs bounds what a warm sandbox remembers of its commands' PATHs.
const maxExtraDirs = 64

// extraPath gathers the directories that a warm sandbox's commands add to PATH.
type extraPath struct{ dirs []string }

// add reports whether env's PATH has a new directory that may lead out of l's sight.
func (e *extraPath) add(env []string, l *layout.Layout) (added bool) {
	for _, dir := range addedToPath(env) {
		if (l.IsPrivate(dir) || l.IsWritable(dir)) && !slices.Contains(e.dirs, dir) {
			e.dirs, added = append(e.dirs[max(0, len(e.dirs)+1-maxExtraDirs):], dir), true
		}
	}
	return added
}

// addedToPath lists the directories in env's PATH that this process's lacks.
func addedToPath(env []string) (dirs []string) {
	for _, entry := range env {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok && list != os.Getenv("PATH") {
			own := filepath.SplitList(os.Getenv("PATH"))
			dirs = slices.DeleteFunc(filepath.SplitList(list), func(dir string) bool { return !filepath.IsAbs(dir) || slices.Contains(own, dir) })
		}
	}
	return dirs
}

// unseenPrograms warns where another program by the same name would run, as for a
// virtual environment that was activated after the sandbox had started.
func unseenPrograms(env []string, l *layout.Layout) (warnings []string) {
	for _, dir := range addedToPath(env) {
		if found := lookup.Follow(dir); found.IsDir() && l.IsPrivate(found.Path) && !l.IsBroad(found.Path) && !l.IsVisible(found.Path) && !l.IsHiddenAt(found.Path) {
			warnings = append(warnings, dir+" is on PATH, but this sandbox was started without it, so its programs were not used; to have them, start the sandbox again from this shell")
		}
	}
	return warnings
}

// commands stands for all those that w has been given.
func (w *Warm) commands() layout.Command {
	c := layout.Command{EarlierDirs: w.dirs}
	if len(w.path.dirs) > 0 {
		c.Env = []string{"PATH=" + strings.Join(w.path.dirs, string(filepath.ListSeparator))}
	}
	return c
}
