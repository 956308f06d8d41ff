package jsonc

import (
	"slices"
	"strings"
)

// Remove returns text without the member at path, if it has one, and without the
// objects on the way that are then left blank. Comments outside the member stay.
func Remove(text string, path []string) (string, error) {
	for depth := len(path); depth > 0; depth-- {
		parent, err := Parse(text)
		if err != nil {
			return "", err
		}
		for _, key := range path[:depth-1] {
			parent = parent.Member(key)
		}
		member := parent.Member(path[depth-1])
		if member == nil || depth < len(path) && strings.Trim(text[member.start+1:member.end-1], space) != "" {
			break
		}
		text = without(text, parent, member)
	}
	return text, nil
}

func without(text string, object, member *Value) string {
	// Its comma follows it. The last member may have none, and then the one before it goes.
	at, comma := slices.Index(object.Children, member), -1
	if at < len(object.Children)-1 || object.trailingComma {
		comma = commaAfter(text, member)
	} else if at > 0 {
		comma = commaAfter(text, object.Children[at-1])
	}
	start, end := int(member.keyStart), int(member.end)
	if comma >= 0 {
		if text = text[:comma] + text[comma+1:]; comma < start {
			start, end = start-1, end-1
		}
	}
	before, after := strings.TrimRight(text[:start], " \t"), text[end:]
	rest := strings.TrimLeft(after, " \t")
	switch startsLine := strings.HasSuffix(before, "\n"); {
	case startsLine && (strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r\n")):
		return before + rest[strings.IndexByte(rest, '\n')+1:]
	case startsLine:
		return text[:start] + rest
	}
	return before + after
}

func commaAfter(text string, v *Value) int {
	p := parser{text: text, offset: int(v.end)}
	_ = p.skipSpace() // the text has been parsed
	return p.offset
}
