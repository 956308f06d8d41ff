// Package filter takes the credentials out of a settings file, and leaves every
// other byte as it was.
//
// It knows no tool's format. All of them spell a credential in one of a few ways:
// as the value of a telling name, in a URL, in a shape of its own, or as an argument
// of a program that is known to take one. Only the value is replaced, by a
// word that needs no quoting anywhere.
package filter

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"unicode/utf16"
)

// StandIn takes the place of each credential.
const StandIn = "zuno-filtered"

// Options say what kind of file a text is.
type Options struct {
	// Shell means a script, where a value ends at a space and "$" starts an expansion.
	Shell bool
	// Program means a script that is mostly code, whose own variables may have any name.
	Program bool
	// Project means a project's .env file, whose development values are left alone.
	Project bool
	// Keep, if set, says which variables keep their values.
	Keep func(name string) bool
}

// span is a range of the text.
type span struct{ start, end int }

// scanner finds the credentials in one text.
type scanner struct {
	Options
	text string
	xml  bool
	line
	// effort counts the bytes that were read as values.
	effort int
	// found are to be replaced, unless they start in one of kept.
	found, kept []span
	// pair is a name and a value that are given apart, in either order.
	pair struct {
		name  string
		value span
	}
	// remote holds the first words of the variables that name another host.
	remote map[string]bool
}

// Apply returns text with a stand-in for each credential, or "" if it is too
// tangled to be read in linear time.
func Apply(text string, o Options) string {
	if strings.HasPrefix(text, "\xff\xfe") {
		return applyToUTF16(text, o, binary.LittleEndian)
	} else if strings.HasPrefix(text, "\xfe\xff") {
		return applyToUTF16(text, o, binary.BigEndian)
	}
	found, ok := find(text, o)
	if !ok {
		return ""
	} else if len(found) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, value := range found {
		out.WriteString(text[done:value.start])
		out.WriteString(StandIn)
		done = value.end
	}
	return out.String() + text[done:]
}

// Value is a credential, and the last of what is before it on its line.
type Value struct{ Before, Text string }

// Values lists all the credentials in text, or none if it is UTF-16 or too tangled.
func Values(text string, o Options) (values []Value) {
	const maxBefore = 100
	if strings.Contains(text, "\x00") {
		return nil
	}
	found, _ := find(text, o)
	for _, value := range found {
		before := text[max(value.start-maxBefore, 0):value.start]
		values = append(values, Value{before[strings.LastIndexByte(before, '\n')+1:], text[value.start:value.end]})
	}
	return values
}

// find returns the credentials in order, and none overlaps another.
func find(text string, o Options) (found []span, ok bool) {
	s := scanner{Options: o, text: plain(text, o), xml: strings.HasPrefix(strings.TrimLeft(text, "\ufeff \t\r\n"), "<")}
	if o.Project {
		s.remote = remoteServices(s.text)
	}
	if s.findNamed(); s.gaveUp() {
		return nil, false
	}
	s.findInURLs()
	s.findPrivateKeys()
	return s.merge(), true
}

// plain respells what only looks like a line break or a space. No byte moves.
func plain(text string, o Options) string {
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	if !o.Shell {
		text = strings.ReplaceAll(text, "\u00a0", "  ")
	}
	return text
}

func (s *scanner) merge() (merged []span) {
	slices.SortFunc(s.found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, found := range s.found {
		for len(s.kept) > 0 && s.kept[0].end <= found.start {
			s.kept = s.kept[1:]
		}
		switch last := len(merged) - 1; {
		case len(s.kept) > 0 && s.kept[0].start <= found.start:
		case last < 0 || found.start > merged[last].end:
			merged = append(merged, found)
		default:
			merged[last].end = max(merged[last].end, found.end)
		}
	}
	return merged
}

// applyToUTF16 is for what Windows programs save.
func applyToUTF16(text string, o Options, order binary.ByteOrder) string {
	data, units := []byte(text), make([]uint16, len(text)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	decoded := string(utf16.Decode(units))
	filtered := Apply(decoded, o)
	if filtered == decoded {
		return text
	}
	units = utf16.Encode([]rune(filtered))
	data = make([]byte, 2*len(units))
	for i, unit := range units {
		order.PutUint16(data[2*i:], unit)
	}
	return string(data)
}
