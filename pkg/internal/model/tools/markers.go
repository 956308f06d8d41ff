package tools

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"zuno/pkg/internal/text/redact"
	"zuno/pkg/policy"
)

// A marker is what Zuno shows in place of the real text: of a credential, of the
// middle of something long, or of bytes that are not UTF-8. A model that copies one
// into a file destroys what it stood for.
const (
	gapEnd      = " bytes left out]"
	notUTF8     = "\uFFFD"
	redactedEnd = "credentials were redacted, so this is not the exact text]"
	// RedactedNote ends a result in which something was replaced.
	RedactedNote = "[zuno: " + redactedEnd
)

func countMarkers(text string) int { return countSpelledMarkers(text) + strings.Count(text, notUTF8) }

func countSpelledMarkers(text string) int {
	n := strings.Count(text, redact.Marker) + strings.Count(text, RedactedNote)
	for {
		before, after, found := strings.Cut(text, gapEnd)
		if !found {
			return n
		}
		if start := strings.TrimRight(before, "0123456789"); start != before && strings.HasSuffix(start, "[zuno: ") {
			n++
		}
		text = after
	}
}

// CheckNoMarker refuses a command, its input or a foreign tool's arguments if they
// hold a marker. Nobody can tell where such text would be written.
func CheckNoMarker(texts ...string) *policy.Error {
	for _, text := range texts {
		if countSpelledMarkers(text) > 0 {
			return policy.Errorf(policy.InvalidCommand, "this holds a marker that Zuno shows in place of redacted or left-out text, so nothing ran").
				Hint("leave that text where it is, with cp, sed or a smaller edit; to search for the marker or mean its words, do not spell it in one piece")
		}
	}
	return nil
}

// markersAreOwn reports whether the markers in content can only be the file's own
// text, as in source code that speaks of them: reading it makes none, or each is
// in a line that it already has.
func (b Box) markersAreOwn(content string, file []byte) bool {
	if holdsMarker(file) && len(file) <= maxRead && utf8.Valid(file) && !b.wouldRedact(file) {
		return true
	}
	own := map[string]bool{}
	for line := range bytes.Lines(file) {
		if holdsMarker(line) {
			own[strings.TrimSpace(string(line))] = true
		}
	}
	for line := range strings.Lines(content) {
		if countMarkers(line) > 0 && !own[strings.TrimSpace(line)] {
			return false
		}
	}
	return true
}

func holdsMarker(text []byte) bool {
	return bytes.Contains(text, []byte(redact.Marker)) || bytes.Contains(text, []byte(gapEnd)) ||
		bytes.Contains(text, []byte(redactedEnd)) || bytes.Contains(text, []byte(notUTF8))
}

// wouldRedact asks as for a command's output, which hides more than a read does.
func (b Box) wouldRedact(text []byte) bool {
	return b.Runner.RedactWith(nil, string(text)) != string(text)
}

func markerRefusal(path string) error {
	return policy.Errorf(policy.InvalidCommand, "this would put in %s a marker that Zuno shows for text that was redacted, left out or not UTF-8, so nothing was changed", path).
		Hint("change the part that you can see with the edit tool, or copy the file with cp; to mean the marker itself, spell it in two pieces or with an escape")
}

// withNote ends a redacted text with [RedactedNote].
func withNote(text string) string { return strings.TrimSuffix(text, "\n") + "\n" + RedactedNote }

// WithRedaction returns r with this text, which is r's own after redaction.
func (r Result) WithRedaction(text string) Result {
	if r.Text, text = text, r.Text; r.Text != text && !r.Redacted {
		r.Text, r.Redacted = withNote(r.Text), true
	}
	return r
}
