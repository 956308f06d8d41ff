//go:build unix

package seatbelt

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// node is an atom, or a list.
type node struct {
	atom string
	list []node
}

func parse(t *testing.T, text string) []node {
	t.Helper()
	stack := [][]node{nil}
	for _, token := range regexp.MustCompile(`#?"[^"]*"|[()]|[^\s()"]+`).FindAllString(text, -1) {
		switch top := len(stack) - 1; token {
		case "(":
			stack = append(stack, nil)
		case ")":
			stack = append(stack[:top-1], append(stack[top-1], node{list: stack[top]}))
		default:
			stack[top] = append(stack[top], node{atom: strings.Trim(token, `#"`)})
		}
	}
	if len(stack) != 1 {
		t.Fatal("unbalanced parentheses")
	}
	return stack[0]
}

// evaluator models Seatbelt's verdict on an operation and a path.
type evaluator struct {
	rules      []node
	parameters map[string]string
	// specificFirst lets a rule for one operation outrank a later wildcard.
	specificFirst bool
}

func newEvaluator(t *testing.T, profile Profile) evaluator {
	t.Helper()
	e := evaluator{rules: parse(t, profile.Text)[1:], parameters: map[string]string{}}
	for _, parameter := range profile.Parameters {
		name, value, _ := strings.Cut(parameter, "=")
		e.parameters[name] = value
	}
	return e
}

func (e evaluator) allows(operation, path string) bool {
	exact := func(n node) bool { return n.atom == operation }
	covers := func(n node) bool {
		stem, wildcard := strings.CutSuffix(n.atom, "*")
		return exact(n) || n.atom == "default" || (wildcard && strings.HasPrefix(operation, stem))
	}
	passes := []func(node) bool{covers}
	if e.specificFirst {
		passes = []func(node) bool{exact, covers}
	}
	for _, names := range passes {
		for _, rule := range slices.Backward(e.rules) {
			unfiltered := rule.list[len(rule.list)-1].list == nil
			if slices.ContainsFunc(rule.list, names) && (unfiltered || e.any(rule.list, path)) {
				return rule.list[0].atom == "allow"
			}
		}
	}
	return false
}

func (e evaluator) any(filters []node, path string) bool {
	return slices.ContainsFunc(filters, func(filter node) bool { return filter.list != nil && e.matches(filter, path) })
}

func (e evaluator) matches(filter node, path string) bool {
	switch arguments := filter.list[1:]; filter.list[0].atom {
	case "literal", "path-literal":
		return path == e.value(arguments[0])
	case "subpath":
		return strings.HasPrefix(path+"/", e.value(arguments[0])+"/")
	case "require-any", "remote":
		return e.any(arguments, path)
	case "require-not":
		return !e.any(arguments, path)
	case "require-all":
		return !slices.ContainsFunc(arguments, func(part node) bool { return !e.matches(part, path) })
	}
	return false // about something other than a path
}

func (e evaluator) value(n node) string {
	if n.list != nil {
		return e.parameters[n.list[1].atom]
	}
	return n.atom
}
