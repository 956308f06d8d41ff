package box

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/layout"
)

// maxExtraDirs bounds what a warm sandbox remembers of its commands' PATHs.
const maxExtraDirs = 64

// extraPath gathers the directories that a warm sandbox's commands add to PATH.
type extraPath struct{ dirs []string }

// add reports whether env's PATH has a new directory that may lead out of l's sight.
func (e *extraPath) add(env []string, l *layout.Layout) (added bool) {
	for _, entry := range env {
		list, ok := strings.CutPrefix(entry, "PATH=")
		if !ok || list == os.Getenv("PATH") {
			continue
		}
		for _, dir := range filepath.SplitList(list) {
			if filepath.IsAbs(dir) && (l.IsPrivate(dir) || l.IsWritable(dir)) && !slices.Contains(e.dirs, dir) {
				e.dirs, added = append(e.dirs[max(0, len(e.dirs)+1-maxExtraDirs):], dir), true
			}
		}
	}
	return added
}

// commands stands for all those that w has been given.
func (w *Warm) commands() layout.Command {
	c := layout.Command{EarlierDirs: w.dirs}
	if len(w.path.dirs) > 0 {
		c.Env = []string{"PATH=" + strings.Join(w.path.dirs, string(filepath.ListSeparator))}
	}
	return c
}
