package box

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"zuno/pkg/internal/confine/explain"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/paths"
)

// homeWatch reports the new names at the top of the private home, and in its directories
// above the workspace, but for those where tools keep their state.
type homeWatch struct {
	home     layout.Home
	mu       sync.Mutex
	known    map[string]bool
	expected []string
}

func watchHome(home layout.Home) *homeWatch {
	w := &homeWatch{home: home, known: map[string]bool{}}
	w.newEntries()
	return w
}

// newEntries is keyed by paths that count from the home.
func (w *homeWatch) newEntries() map[string]os.DirEntry {
	if w.home.Top == nil {
		return nil
	}
	before, found := w.known, map[string]os.DirEntry{}
	w.known = make(map[string]bool, len(before))
	read := func(name string, dir *os.File) {
		entries, _ := dir.ReadDir(-1)
		for _, entry := range entries {
			path := filepath.Join(name, entry.Name())
			if layout.IsToolState(path) || slices.ContainsFunc(w.expected, func(made string) bool { return paths.Within(made, path) }) {
				continue
			}
			if w.known[path] = true; !before[path] {
				found[path] = entry
			}
		}
	}
	_, _ = w.home.Top.Seek(0, io.SeekStart) // if this fails, nothing is read
	read("", w.home.Top)
	for _, name := range w.home.Above {
		// The dot refuses a FIFO.
		if dir, err := os.OpenInRoot(paths.OfDescriptor(int(w.home.Top.Fd())), name+"/."); err == nil {
			read(name, dir)
			_ = dir.Close()
		}
	}
	return found
}

// expect notes a path that Zuno is about to make.
func (w *homeWatch) expect(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if below, ok := strings.CutPrefix(path, w.home.Path+"/"); ok {
		w.expected = append(w.expected, below)
	}
}

func (w *homeWatch) check() (warnings []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	found := w.newEntries()
	// Another sandbox of this workspace may have needed a place to mount on.
	entries := slices.DeleteFunc(slices.Sorted(maps.Keys(found)), w.home.Store.HasPointAt)
	for _, path := range entries[:min(len(entries), explain.Max)] {
		warnings = append(warnings, explain.NewInHome(w.home, path, found[path].IsDir()))
	}
	if more := len(entries) - explain.Max; more > 0 {
		warnings = append(warnings, strconv.Itoa(more)+" more names were made in the sandbox's private home")
	}
	return warnings
}
