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
	values map[uint32][]value // by the trigram that they start with, longest first
	filter [1 << filterBits]uint8

	sparesWords bool
}

// SparingWords returns r for source code and prose, which stay readable if a password is a
// plain word. It replaces that word only where it stands as passwords do.
func (r *Redactor) SparingWords() *Redactor {
	sparing := *r
	sparing.sparesWords = true
	return &sparing
}

// value is a secret that is known.
type value struct {
	text     string
	likeness likeness
}

// likeness says what else a value could be. A path is the secret only in some places, and so may a word be.
type likeness uint8

const (
	distinct likeness = iota
	likeWord
	likePath
)

// New returns a Redactor that also replaces these values, and each of their
// lines. It ignores one that is shorter than [MinValue], repeats one character,
// or is a stock word such as "postgres".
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
	for _, text := range values {
		r.addValue(text)
		if strings.Contains(text, "\n") { // a terminal or a log changes what is between lines
			for line := range strings.Lines(text) {
				if !isStructure(line) {
					r.addValue(line)
				}
			}
		}
	}
	for _, group := range r.values {
		slices.SortFunc(group, func(a, b value) int { return cmp.Compare(len(b.text), len(a.text)) })
	}
	return r
}

func (r *Redactor) addValue(text string) {
	if text = strings.TrimSpace(text); len(text) < MinValue || strings.Count(text, text[:1]) == len(text) || stock(text) {
		return
	}
	if len(text) > MaxHeld {
		r.addValue(text[:len(text)/2])
		r.addValue(text[len(text)/2:])
		return
	}
	if r.values == nil {
		r.values = map[uint32][]value{}
	}
	g := trigram(text)
	like := distinct
	if isWord(text) {
		like = likeWord
	} else if secret.IsPath(text) {
		like = likePath
	}
	r.values[g] = append(r.values[g], value{text, like})
	r.filter[g] |= startsValue
}

// isStructure reports whether a line of a PEM, JSON or YAML value is one that any other may have too.
func isStructure(line string) bool {
	name, text, assigns := strings.Cut(line, ": ")
	return strings.HasPrefix(line, dashes) || assigns && !secret.Setting(name, strings.Trim(text, "\", \r\n"))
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
func (r *Redactor) Writer(w io.Writer) *Writer {
	return &Writer{scanner: newScanner(r, 0), to: w}
}

// chunkSize bounds the memory that one large write takes.
const chunkSize = 64 << 10

// Writer is made by [Redactor.Writer].
type Writer struct {
	scanner
	to  io.Writer
	err error
}

func (w *Writer) Write(p []byte) (n int, err error) {
	for w.err == nil && n < len(p) {
		chunk := p[n:min(len(p), n+chunkSize)]
		w.in = append(w.in, chunk...)
		if w.pass(false); w.err == nil {
			n += len(chunk)
		}
	}
	return n, w.err
}

// Redacted reports whether anything has been replaced so far.
func (w *Writer) Redacted() bool { return w.redacted }

// Close writes what was held back.
func (w *Writer) Close() error {
	if w.err == nil {
		w.pass(true)
	}
	return w.err
}

func (w *Writer) pass(final bool) {
	if out := w.scan(final); len(out) > 0 {
		_, w.err = w.to.Write(out)
	}
}
