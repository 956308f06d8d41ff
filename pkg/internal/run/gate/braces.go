package gate

import (
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/text/shellparse"
)

// braces appends the brace expansions of marked to list.
func (r *reader) braces(marked string, list []string) []string {
	if !strings.Contains(marked, "{") {
		return append(list, marked)
	}
	start, end, items := braceGroup(marked)
	if items == nil {
		return append(list, marked)
	}
	for _, item := range items {
		if !r.Spend(len(marked) + trace.StepCost) {
			return append(list, argv.Unknown)
		}
		list = r.braces(marked[:start]+item+marked[end+1:], list)
	}
	return list
}

// braceGroup finds the first group to close that expands. Taking inner groups
// first repeats some results, which changes no verdict.
func braceGroup(marked string) (start, end int, items []string) {
	type group struct {
		cuts   []int // the brace, then each comma
		nested bool
	}
	var open []group
	for i := 0; i < len(marked); i++ {
		switch c, top := marked[i], len(open)-1; {
		case c == '\\':
			i++
		case c == '{':
			if top >= 0 {
				open[top].nested = true
			}
			open = append(open, group{cuts: []int{i}})
		case c == ',' && top >= 0:
			open[top].cuts = append(open[top].cuts, i)
		case c == '}' && top >= 0:
			g := open[top]
			if open = open[:top]; len(g.cuts) > 1 {
				g.cuts = append(g.cuts, i)
				for j, cut := range g.cuts[1:] {
					items = append(items, marked[g.cuts[j]+1:cut])
				}
			} else if !g.nested {
				items = sequence(marked[g.cuts[0]+1 : i])
			}
			if items != nil {
				return g.cuts[0], i, items
			}
		}
	}
	return 0, 0, nil
}

// sequence expands a..e or 1..5. Of a long run of numbers it gives the ends only.
func sequence(text string) (items []string) {
	const longestRun = 8
	from, rest, _ := strings.Cut(text, "..")
	to, _, stepped := strings.Cut(rest, "..")
	first, errFirst := strconv.ParseInt(from, 10, 32)
	last, errLast := strconv.ParseInt(to, 10, 32)
	switch {
	case errFirst == nil && errLast == nil:
		if stepped || last < first || last-first > longestRun {
			return []string{from, argv.Unknown, to}
		}
		for n := first; n <= last; n++ {
			items = append(items, strconv.FormatInt(n, 10))
		}
	case len(from) == 1 && len(to) == 1:
		for c := rune(min(from[0], to[0])); c <= rune(max(from[0], to[0])); c++ {
			items = append(items, argv.Escape(string(c), argv.Special))
		}
	}
	return items
}

// hasBraceExpansion reports whether literal words lost braces in becoming fields.
func hasBraceExpansion(words []shellparse.Word, fields []argv.Field) bool {
	return !slices.EqualFunc(words, fields, func(word shellparse.Word, f argv.Field) bool {
		text, literal := word.Literal()
		return !literal || strings.Count(text, "{") == strings.Count(f.Text, "{")
	})
}
