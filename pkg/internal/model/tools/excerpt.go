package tools

import (
	"fmt"
	"strings"
)

// Excerpt is a writer that keeps the head and tail of what it is given, in
// memory that does not grow past twice its limit.
type Excerpt struct {
	limit      int
	head, tail []byte
	total      int64
}

// NewExcerpt returns one that keeps limit bytes.
func NewExcerpt(limit int) *Excerpt { return &Excerpt{limit: limit} }

// A build says what went wrong at the end, so the tail gets the larger share.
func (e *Excerpt) headSize() int { return e.limit / 3 }
func (e *Excerpt) tailSize() int { return e.limit - e.headSize() }

func (e *Excerpt) Write(text []byte) (int, error) {
	e.total += int64(len(text))
	toHead := min(len(text), e.headSize()-len(e.head))
	e.head = append(e.head, text[:toHead]...)
	rest := text[max(toHead, len(text)-e.tailSize()):]
	if len(e.tail)+len(rest) > 2*e.tailSize() {
		e.tail = append(e.tail[:0], e.tail[len(e.tail)-e.tailSize():]...)
	}
	e.tail = append(e.tail, rest...)
	return len(text), nil
}

// Truncated reports whether anything was left out.
func (e *Excerpt) Truncated() bool { return e.total > int64(e.limit) }

// String returns what was kept, as valid UTF-8, with a line that marks the gap.
func (e *Excerpt) String() string {
	gap := ""
	if e.Truncated() {
		gap = fmt.Sprintf("\n[zuno: %d bytes left out]\n", e.total-int64(e.limit))
	}
	return strings.ToValidUTF8(string(e.head)+gap+string(e.tail[max(0, len(e.tail)-e.tailSize()):]), "\uFFFD")
}
