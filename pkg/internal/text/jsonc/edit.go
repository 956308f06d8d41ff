package jsonc

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Set returns text with the member at path given value, which is JSON. It adds
// the objects on the way that are missing, and keeps every other byte.
func Set(text string, path []string, value string) (string, error) {
	return edit(text, path, value, func(old *Value, _ string) (string, error) { return text[:old.start] + value + text[old.end:], nil })
}

// Add is [Set] for one more string in the list at path, unless that has it already.
func Add(text string, path []string, item string) (string, error) {
	return edit(text, path, "["+Quote(item)+"]", func(list *Value, newline string) (string, error) {
		switch {
		case list.Kind != Array:
			return "", &Error{list.At, "expected a list", "write its items between [ and ]"}
		case slices.ContainsFunc(list.Children, func(old *Value) bool { return old.Text == item }):
			return text, nil
		}
		return addLast(text, list, Quote(item), newline), nil
	})
}

// Quote spells text, which is valid UTF-8, as a JSON string.
func Quote(text string) string {
	quoted := []byte{'"'}
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			quoted = append(quoted, '\\', byte(r))
		case r > 0xffff || strconv.IsPrint(r):
			quoted = utf8.AppendRune(quoted, r)
		default:
			quoted = fmt.Appendf(quoted, `\u%04x`, r)
		}
	}
	return string(append(quoted, '"'))
}

// Member returns the member of an object that has this key, or nil.
func (v *Value) Member(key string) *Value {
	if v != nil && v.Kind == Object {
		if i := slices.IndexFunc(v.Children, func(member *Value) bool { return member.Key == key }); i >= 0 {
			return v.Children[i]
		}
	}
	return nil
}

// edit changes the member at path, or adds it as fresh.
func edit(text string, path []string, fresh string, change func(old *Value, newline string) (string, error)) (string, error) {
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
		return Set(text+"{"+newline+"}"+newline, path, fresh)
	}
	for depth, key := range path {
		if node.Kind != Object {
			return "", &Error{node.At, "expected an object", "write its members between { and }"}
		}
		if node.Member(key) == nil {
			return withinLimits(addLast(text, node, formatMember(path[depth:], fresh), newline))
		}
		node = node.Member(key)
	}
	if text, err = change(node, newline); err != nil {
		return "", err
	}
	return withinLimits(text)
}

// withinLimits keeps an edit from taking a text past a limit.
func withinLimits(text string) (string, error) {
	if _, err := Parse(text); err != nil {
		return "", err
	}
	return text, nil
}

// formatMember keeps only the two innermost keys on one line.
func formatMember(path []string, value string) string {
	if len(path) > 2 {
		value = "{\n  " + strings.ReplaceAll(formatMember(path[1:], value), "\n", "\n  ") + "\n}"
	} else if len(path) > 1 {
		value = "{ " + formatMember(path[1:], value) + " }"
	}
	return Quote(path[0]) + ": " + value
}

// addLast puts a member or item last in object, after any comment, and on a line of
// its own if the closing brace has one.
func addLast(text string, object *Value, member, newline string) string {
	closer := int(object.end) - 1
	at := len(strings.TrimRight(text[:closer], space))
	lead := " "
	if i := strings.IndexAny(text[at:closer], "\r\n"); i >= 0 {
		at += i
		lead = newline + indentation(text, closer) + "  "
		if len(object.Children) > 0 && object.Children[0].At.Line > object.At.Line {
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
	return before + lead + strings.ReplaceAll(member, "\n", lead) + text[at:]
}

// indentation is the space that starts the line of offset.
func indentation(text string, offset int) string {
	line := text[strings.LastIndexAny(text[:offset], "\r\n")+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
