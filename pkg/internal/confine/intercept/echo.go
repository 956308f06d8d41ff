package intercept

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// swap replaces one text with another.
type swap struct{ from, to []byte }

// swaps are ordered by length, so that of two which start at one place the longer wins.
type swaps []swap

// with leaves s as it is, since requests share it.
func (s swaps) with(from, to string) swaps {
	if slices.ContainsFunc(s, func(known swap) bool { return string(known.from) == from }) {
		return s
	}
	at, _ := slices.BinarySearchFunc(s, len(from), func(known swap, length int) int { return length - len(known.from) })
	return slices.Insert(slices.Clone(s), at, swap{[]byte(from), []byte(to)})
}

// withSpellings also adds the ways in which URLs, JSON and HTML escape from.
func (s swaps) withSpellings(from, to string) swaps {
	s = s.with(from, to)
	for _, spell := range [...]func(string) string{
		percentEncode, url.QueryEscape, url.PathEscape, html.EscapeString,
		func(text string) string { return strings.ReplaceAll(percentEncode(text), "%2F", "/") },
		func(text string) string { return lowerEscapes(percentEncode(text)) },
		func(text string) string { return url.QueryEscape(percentEncode(text)) },
	} {
		s = s.with(spell(from), spell(to))
	}
	// JSON libraries differ in what else they escape.
	for _, escapeHTML := range [...]bool{false, true} {
		from, to := quoteJSON(from, escapeHTML), quoteJSON(to, escapeHTML)
		for _, more := range [...][2]string{{"", ""}, {"/", `\/`}, {"=", `\u003d`}, {"+", `\u002B`}} {
			s = s.with(strings.ReplaceAll(from, more[0], more[1]), strings.ReplaceAll(to, more[0], more[1]))
		}
	}
	return s
}

func percentEncode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func lowerEscapes(text string) string {
	parts := strings.Split(text, "%")
	for i, part := range parts[1:] {
		parts[i+1] = strings.ToLower(part[:2]) + part[2:]
	}
	return strings.Join(parts, "%")
}

func quoteJSON(text string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(text) // a string always can be
	return quoted.String()[1 : quoted.Len()-len("\"\n")]
}

// echoesOf lists how a server may give the credentials back.
func echoesOf(credentials []credential) (s swaps) {
	for _, c := range credentials {
		s = s.withSpellings(c.value, c.standIn)
		for _, encoding := range [...]*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			s = s.with(encoding.EncodeToString([]byte(c.value)), encoding.EncodeToString([]byte(c.standIn)))
			// In a longer text the value starts anywhere in a group of three bytes. These are the characters that depend on it alone.
			for offset := range 3 {
				inside := func(text string) string {
					return encoding.EncodeToString(append(make([]byte, offset), text...))[(offset*8+5)/6 : (offset+len(text))*8/6]
				}
				s = s.with(inside(c.value), inside(c.standIn))
			}
		}
	}
	return s
}

func (s swaps) apply(text string) string {
	if len(s) == 0 || len(text) < len(s[len(s)-1].from) {
		return text
	}
	return string((&stream{swaps: s}).next([]byte(text), true))
}

// applyToHeader drops a field whose name has a secret, since a name loses its letter case.
func (s swaps) applyToHeader(header http.Header) {
	for name, values := range header {
		for i, value := range values {
			values[i] = s.apply(value)
		}
		if slices.ContainsFunc(s, func(one swap) bool {
			return len(name) >= len(one.from) && bytes.Contains(bytes.ToLower([]byte(name)), bytes.ToLower(one.from))
		}) {
			delete(header, name)
		}
	}
}

// stream applies swaps to a text that comes in pieces. The result does not depend on where it was cut.
type stream struct {
	swaps swaps
	// held may be the start of a secret. Nothing else waits, so an event that ends in a newline goes on at once.
	held []byte
}

// next returns what can be passed on, given one more piece. It may be part of piece.
func (s *stream) next(piece []byte, last bool) (out []byte) {
	if len(s.held) > 0 {
		piece = append(s.held, piece...)
	}
	// Each swap's next match is remembered, or a text full of one would be searched again and again for the others.
	var room [16]int
	matches := room[:0]
	for _, one := range s.swaps {
		matches = append(matches, indexFrom(piece, one.from, 0))
	}
	done, undecided := 0, -1
	for {
		if undecided < done {
			if undecided = len(piece); !last {
				undecided = s.undecidedFrom(piece, done)
			}
		}
		first, at := -1, undecided
		for i, one := range s.swaps {
			if matches[i] < done {
				matches[i] = indexFrom(piece, one.from, done)
			}
			if matches[i] < at {
				first, at = i, matches[i]
			}
		}
		if first < 0 {
			break
		}
		out = append(append(out, piece[done:at]...), s.swaps[first].to...)
		done = at + len(s.swaps[first].from)
	}
	if s.held = slices.Clone(piece[undecided:]); done == 0 {
		return piece[:undecided]
	}
	return append(out, piece[done:undecided]...)
}

// indexFrom returns len(text) if there is no match.
func indexFrom(text, wanted []byte, start int) int {
	if at := bytes.Index(text[start:], wanted); at >= 0 {
		return start + at
	}
	return len(text)
}

// undecidedFrom is the first place from start at which the rest of text is a secret cut short, or len(text).
func (s *stream) undecidedFrom(text []byte, start int) int {
	first := len(text)
	for _, one := range s.swaps {
		for at := max(start, len(text)-len(one.from)+1); at < first; at++ {
			if text[at] == one.from[0] && bytes.HasPrefix(one.from, text[at:]) {
				first = at
			}
		}
	}
	return first
}
