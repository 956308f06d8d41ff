package box

import (
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"zuno/pkg/internal/confine/explain"
	"zuno/pkg/internal/confine/layout"
)

// homeWatch reports the new names at the top of the private home, but for dot-names.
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

func (w *homeWatch) newEntries() []os.DirEntry {
	if w.home.Top == nil {
		return nil
	}
	_, _ = w.home.Top.Seek(0, io.SeekStart) // if this fails, nothing is read
	entries, _ := w.home.Top.ReadDir(-1)
	before := w.known
	w.known = make(map[string]bool, len(before))
	return slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		if strings.HasPrefix(entry.Name(), ".") || slices.Contains(w.expected, entry.Name()) {
			return true
		}
		w.known[entry.Name()] = true
		return before[entry.Name()]
	})
}

// expect notes a path that Zuno is about to make.
func (w *homeWatch) expect(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if below, ok := strings.CutPrefix(path, w.home.Path+"/"); ok {
		name, _, _ := strings.Cut(below, "/")
		w.expected = append(w.expected, name)
	}
}

func (w *homeWatch) check() (warnings []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	// Another sandbox of this workspace may have needed a place to mount on.
	entries := slices.DeleteFunc(w.newEntries(), func(entry os.DirEntry) bool { return w.home.Store.HasPointAt(entry.Name()) })
	for _, entry := range entries[:min(len(entries), explain.Max)] {
		warnings = append(warnings, explain.NewInHome(w.home, entry))
	}
	if more := len(entries) - explain.Max; more > 0 {
		warnings = append(warnings, strconv.Itoa(more)+" more names were made in the sandbox's private home")
	}
	return warnings
}
