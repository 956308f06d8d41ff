package tools

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// Excerpt is a writer that keeps the head and tail of what it is given, in no more
// room than its limit.
type Excerpt struct {
	limit, total int64
	// store holds the head, and after it the tail as a ring.
	store Store
}

// Store is room for an [Excerpt]. It is written from the start, with no holes.
type Store interface {
	io.ReaderAt
	io.WriterAt
}

// NewExcerpt returns one that keeps limit bytes in memory, and never fails.
func NewExcerpt(limit int) *Excerpt { return NewExcerptIn(new(Memory), limit) }

// NewExcerptIn returns one that keeps limit bytes in store.
func NewExcerptIn(store Store, limit int) *Excerpt {
	return &Excerpt{limit: int64(limit), store: store}
}

// A build says what went wrong at the end, so the tail gets the larger share.
func (e *Excerpt) headSize() int64 { return e.limit / 3 }

// next is where the next byte goes.
func (e *Excerpt) next() int64 {
	if e.total < e.limit {
		return e.total
	}
	return e.headSize() + (e.total-e.limit)%(e.limit-e.headSize())
}

func (e *Excerpt) Write(text []byte) (written int, err error) {
	for written < len(text) && err == nil {
		at, rest := e.next(), text[written:]
		var n int
		n, err = e.store.WriteAt(rest[:min(int64(len(rest)), e.limit-at)], at)
		written, e.total = written+n, e.total+int64(n)
	}
	return written, err
}

// Truncated reports whether anything was left out.
func (e *Excerpt) Truncated() bool { return e.total > e.limit }

// Reader reads what was kept, with a line that marks the gap.
func (e *Excerpt) Reader() io.Reader {
	part := func(from, to int64) io.Reader { return io.NewSectionReader(e.store, from, to-from) }
	if !e.Truncated() {
		return part(0, e.total)
	}
	gap := fmt.Sprintf("\n[zuno: %d%s\n", e.total-e.limit, gapEnd)
	return io.MultiReader(part(0, e.headSize()), strings.NewReader(gap), part(e.next(), e.limit), part(e.headSize(), e.next()))
}

// String is [Excerpt.Reader] as valid UTF-8, for one that is in memory.
func (e *Excerpt) String() string {
	const gapRoom = 64
	text := make([]byte, min(e.total, e.limit)+gapRoom)
	n, _ := io.ReadFull(e.Reader(), text) // it ends early, and does not fail
	return strings.ToValidUTF8(string(text[:n]), "\uFFFD")
}

// Memory is a [Store] that grows as it is written.
type Memory []byte

// WriteAt implements [io.WriterAt].
func (m *Memory) WriteAt(text []byte, at int64) (int, error) {
	if end := int(at) + len(text); end > len(*m) {
		*m = slices.Grow(*m, end-len(*m))[:end]
	}
	return copy((*m)[at:], text), nil
}

// ReadAt implements [io.ReaderAt], for what has been written.
func (m *Memory) ReadAt(text []byte, at int64) (int, error) { return copy(text, (*m)[at:]), nil }
