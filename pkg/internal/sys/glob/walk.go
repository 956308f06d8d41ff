package glob

import (
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"zuno/pkg/internal/sys/lookup"
)

// Match is a path that one of the patterns matches.
type Match struct {
	Path string
	// Pattern is an index into those given.
	Pattern int
}

// progress says that a pattern's names before next have been matched.
type progress struct{ pattern, next int }

// visit is a directory to read.
type visit struct {
	dir  string
	live []progress
}

type walk struct {
	patterns []Pattern
	workers  sync.WaitGroup
	// idle has a buffer for each worker that may yet start.
	idle chan []byte

	mu      sync.Mutex
	matches []Match
	read    []string
}

// Expand returns the matches below dir, sorted, and the directories that it read.
//
// It follows no link and does not look inside a match. It enters .git and
// node_modules only for a pattern that names them. A directory that cannot be read
// counts as a match, since its owner can make it readable again.
func Expand(dir string, patterns []Pattern) (matches []Match, read []string) {
	const bufferSize, maxWorkers = 32 << 10, 8
	w := walk{patterns: patterns, idle: make(chan []byte, min(runtime.GOMAXPROCS(0), maxWorkers))}
	for range cap(w.idle) - 1 {
		w.idle <- make([]byte, bufferSize)
	}
	top := visit{dir: dir}
	for i, p := range patterns {
		if len(p.names) > 0 {
			top.live = w.advance(top.live, progress{i, 0})
		}
	}
	w.work(top, make([]byte, bufferSize))
	w.workers.Wait()
	slices.SortFunc(w.matches, func(a, b Match) int { return strings.Compare(a.Path, b.Path) })
	return w.matches, w.read
}

// advance adds p to live, and what follows a "**" there, which may match nothing.
func (w *walk) advance(live []progress, p progress) []progress {
	for ; !slices.Contains(live, p); p.next++ {
		if live = append(live, p); w.patterns[p.pattern].names[p.next] != "**" {
			break
		}
	}
	return live
}

// work reads a tree, and hands its oldest and so largest parts to idle workers.
func (w *walk) work(top visit, buffer []byte) {
	for queue := []visit{top}; len(queue) > 0; {
		last := len(queue) - 1
		if queue = w.readDir(queue[last], queue[:last], buffer); len(queue) < 2 {
			continue
		}
		select {
		case other := <-w.idle:
			first := queue[0]
			queue = queue[1:]
			w.workers.Go(func() { w.work(first, other) })
		default:
		}
	}
	w.idle <- buffer
}

func (w *walk) readDir(v visit, queue []visit, buffer []byte) []visit {
	var matches []Match
	err := lookup.Scan(v.dir, buffer, func(name string, isDir bool) {
		var live []progress
		before := len(matches)
		for _, at := range v.live {
			p := &w.patterns[at.pattern]
			switch want := p.names[at.next]; {
			case at.next == len(p.names)-1:
				if (isDir || !p.onlyDirs) && match(want, name) {
					matches = append(matches, Match{lookup.Join(v.dir, name), at.pattern})
				}
			case !isDir || (name == ".git" || name == "node_modules") && !slices.Contains(p.names, name):
			case want == "**":
				live = w.advance(live, at)
			case match(want, name):
				live = w.advance(live, progress{at.pattern, at.next + 1})
			}
		}
		for _, found := range matches[before:] {
			live = slices.DeleteFunc(live, func(at progress) bool { return at.pattern == found.Pattern })
		}
		if len(live) > 0 {
			queue = append(queue, visit{lookup.Join(v.dir, name), live})
		}
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		for _, at := range v.live {
			matches = append(matches, Match{v.dir, at.pattern})
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.matches, w.read = append(w.matches, matches...), append(w.read, v.dir)
	return queue
}
