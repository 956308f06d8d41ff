package jsonc

import (
	"slices"
	"strings"
)

// Set returns text with the member at path given value, which is JSON. It adds
// the objects on the way that are missing, and keeps every other byte. The keys
// in path must need no escapes.
func Set(text string, path []string, value string) (string, error) {
	node, err := Parse(text)
	if err != nil {
		return "", err
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	if node == nil {
		if text != "" && text != byteOrderMark && !strings.HasSuffix(text, "\n") {
			text += newline
		}
		return Set(text+"{"+newline+"}"+newline, path, value)
	}
	for depth, key := range path {
		if node.Kind != Object {
			return "", &Error{node.At, "expected an object", "write its members between { and }"}
		}
		i := slices.IndexFunc(node.Children, func(member *Value) bool { return member.Key == key })
		if i < 0 {
			return withinLimits(addMember(text, node, formatMember(path[depth:], value), newline))
		}
		node = node.Children[i]
	}
	return withinLimits(text[:node.start] + value + text[node.end:])
}

// withinLimits keeps an edit from taking a text past a limit.
func withinLimits(text string) (string, error) {
	if _, err := Parse(text); err != nil {
		return "", err
	}
	return text, nil
}

func formatMember(path []string, value string) string {
	if len(path) > 1 {
		value = "{ " + formatMember(path[1:], value) + " }"
	}
	return `"` + path[0] + `": ` + value
}

// addMember puts member last in object, after any comment, and on a line of its
// own if the closing brace has one.
func addMember(text string, object *Value, member, newline string) string {
	closer := int(object.end) - 1
	at := len(strings.TrimRight(text[:closer], space))
	lead := " "
	if i := strings.IndexAny(text[at:closer], "\r\n"); i >= 0 {
		at += i
		lead = newline + indentation(text, closer) + "  "
		if len(object.Children) > 0 && object.Children[0].KeyAt.Line > object.At.Line {
			lead = newline + indentation(text, int(object.Children[0].start))
		}
	}
	before := text[:at]
	if object.trailingComma {
		member += ","
	} else if n := len(object.Children); n > 0 {
		last := object.Children[n-1].end
		before = text[:last] + "," + text[last:at]
	}
	return before + lead + member + text[at:]
}

// indentation is the space that starts the line of offset.
func indentation(text string, offset int) string {
	line := text[strings.LastIndexAny(text[:offset], "\r\n")+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
