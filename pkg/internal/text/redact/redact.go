// Package redact replaces credentials in text and in streams with [Marker].
//
// It finds tokens by the shapes in package secret, secrets by the label before
// them, URL passwords, private keys, and the exact values that it is given.
// Each decision depends on a bounded stretch of the input and never on how it
// was cut into writes.
package redact

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"zuno/pkg/internal/text/secret"
)

// Marker stands where a credential was.
const Marker = "[REDACTED: credential]"

const (
	// MinValue is the length, in bytes, below which a value is no secret.
	MinValue = 8
	// MaxHeld bounds the bytes that a writer holds back.
	MaxHeld = 4096
)

// Redactor knows what to replace. It is safe for concurrent use.
type Redactor struct {
	values map[uint32][]string // by the trigram that they start with, longest first
	filter [1 << filterBits]uint8
}

// New returns a Redactor that also replaces these values, and each of their
// lines. It ignores one that is shorter than [MinValue], repeats one character,
// or is a usual setting such as "disabled".
func New(values []string) *Redactor {
	r := &Redactor{}
	for _, shape := range secret.Shapes() {
		r.filter[trigram(shape.Prefix)] |= startsToken
	}
	r.filter[trigram(keyBegin)] |= startsKey
	for _, l := range labels {
		r.filter[trigram(l.text[len(l.text)-trigramSize:])] |= endsLabel
	}
	r.filter[trigram(urlMark)] |= endsLabel
	for _, value := range values {
		r.addValue(value)
		if strings.Contains(value, "\n") { // a terminal or a log changes what is between lines
			for line := range strings.Lines(value) {
				r.addValue(line)
			}
		}
	}
	for _, group := range r.values {
		slices.SortFunc(group, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	}
	return r
}

func (r *Redactor) addValue(value string) {
	if value = strings.TrimSpace(value); trivial(value) {
		return
	}
	if len(value) > MaxHeld {
		r.addValue(value[:len(value)/2])
		r.addValue(value[len(value)/2:])
		return
	}
	if r.values == nil {
		r.values = map[uint32][]string{}
	}
	g := trigram(value)
	r.values[g] = append(r.values[g], value)
	r.filter[g] |= startsValue
}

func trivial(value string) bool {
	if len(value) < MinValue || strings.Count(value, value[:1]) == len(value) {
		return true
	}
	return slices.ContainsFunc([]string{"disabled", "required", "optional", "undefined", "password", "localhost", "/dev/null"},
		func(word string) bool { return strings.EqualFold(word, value) })
}

// String returns text with its credentials replaced.
func (r *Redactor) String(text string) string {
	s := newScanner(r, min(len(text), chunkSize))
	var out strings.Builder
	for {
		chunk := text[:min(len(text), chunkSize)]
		text = text[len(chunk):]
		s.in = append(s.in, chunk...)
		out.Write(s.scan(text == ""))
		if text == "" {
			return out.String()
		}
	}
}

// Writer returns a writer that redacts on the way to w. It passes on at once all
// but the bytes that may yet turn out to be a credential. Close writes those,
// and leaves w open. It is not safe for concurrent use.
func (r *Redactor) Writer(w io.Writer) io.WriteCloser {
	return &writer{scanner: newScanner(r, 0), to: w}
}

// chunkSize bounds the memory that one large write takes.
const chunkSize = 64 << 10

type writer struct {
	scanner
	to  io.Writer
	err error
}

func (w *writer) Write(p []byte) (n int, err error) {
	for w.err == nil && n < len(p) {
		chunk := p[n:min(len(p), n+chunkSize)]
		w.in = append(w.in, chunk...)
		if w.pass(false); w.err == nil {
			n += len(chunk)
		}
	}
	return n, w.err
}

func (w *writer) Close() error {
	if w.err == nil {
		w.pass(true)
	}
	return w.err
}

func (w *writer) pass(final bool) {
	if out := w.scan(final); len(out) > 0 {
		_, w.err = w.to.Write(out)
	}
}
