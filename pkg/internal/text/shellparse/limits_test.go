package shellparse

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
)

func nest(opening, middle, closing string, n int) string {
	return strings.Repeat(opening, n) + middle + strings.Repeat(closing, n)
}

func nestBackquotes(script string, n int) string {
	for range n {
		script = "a `" + strings.NewReplacer(`\`, `\\`, "`", "\\`").Replace(script) + "`"
	}
	return script
}

func nestHereDocs(script string, n int) string {
	for i := range n {
		script = fmt.Sprintf("a <<E%d.\n$(%s\n)\nE%[1]d.", i, script)
	}
	return script
}

func isLimit(err error) bool {
	var syntax *SyntaxError
	return errors.As(err, &syntax) && syntax.Limit
}

func TestNesting(t *testing.T) {
	for _, pair := range [][2]string{
		{"( ", " )"}, {"{ ", "\n}"}, {"$(", ")"}, {`"${a:-`, `}"`}, {"$((", "))"}, {"$[", "]"}, {"<(", ")"},
		{"${a[", "]}"}, {"f() ", ""}, {"coproc ", ""}, {"a=($(", "))"}, {"if a; then ", "; fi"}, {"$((a);", ")"},
	} {
		if _, err := Parse(nest(pair[0], "x", pair[1], MaxDepth/2-1)); err != nil {
			t.Errorf("%q within the limit: %v", pair, err)
		}
		list, err := Parse("first\n" + nest(pair[0], "x", pair[1], 100_000))
		if !isLimit(err) || list[0].Commands[0].Source != "first" {
			t.Errorf("%q past the limit: %v", pair, err)
		}
	}
}

func TestRereadingIsCapped(t *testing.T) {
	long := strings.Repeat("x", 100_000)
	for name, build := range map[string]func(int) string{
		"here-documents": func(n int) string { return nestHereDocs(long, n) },
		"false ((":       func(n int) string { return nest("$((", long, ") )", n) },
	} {
		if _, err := Parse(build(10)); err != nil {
			t.Errorf("%s, 10 deep: %v", name, err)
		}
		if _, err := Parse(build(40)); !isLimit(err) {
			t.Errorf("%s, 40 deep: %v", name, err)
		}
	}
}

// Every pass over text builds parts or copies it, so allocation measures work.
func TestAllocationIsLinear(t *testing.T) {
	repeat := func(unit string) func(int) string {
		return func(n int) string { return strings.Repeat(unit, n) }
	}
	for name, build := range map[string]func(int) string{
		"commands":          repeat("a b;"),
		"escapes":           repeat(`\a`),
		"quotes":            repeat(`'a'"b"$'\n'`),
		"continuations":     repeat("a\\\n"),
		"subscripts":        repeat("a[$(b[1])];"),
		"false ((":          repeat("$(($((a) )) ) "),
		"parentheses":       func(n int) string { return nest("(", "a", ") ", n) },
		"nested false ((":   func(n int) string { return nest("$((", strings.Repeat("a ", n), ") )", n/100) },
		"here-documents":    func(n int) string { return nest("a <<E;", "\n", "$b\nE\n", n) },
		"joined lines":      func(n int) string { return "a <<E\n" + strings.Repeat("b\\\n", n) },
		"nested documents":  func(n int) string { return nestHereDocs(strings.Repeat("a ", n), n/100) },
		"nested backquotes": func(n int) string { return nestBackquotes(strings.Repeat("a ", n), 8+n/2000) },
		"faults":            repeat("`(` "),
	} {
		small, large := allocationPerByte(build(1000)), allocationPerByte(build(8000))
		if large > 2.5*small || large > 2000 {
			t.Errorf("%s: %.0f bytes allocated per byte, then %.0f at 8 times the size", name, small, large)
		}
	}
}

func allocationPerByte(script string) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _ = Parse(script) // refusing is as good as parsing, if it is cheap
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc-before.TotalAlloc) / float64(len(script))
}
