package seatbelt

import (
	"slices"
	"strconv"
	"strings"
)

// Profile is a program in Seatbelt's language, and the paths that it refers to.
// No path of a policy is ever in the text.
type Profile struct {
	Text string
	// Parameters are each NAME=PATH.
	Parameters []string
}

// Args are those of sandbox-exec, up to the command.
func (p Profile) Args() []string {
	args := []string{"-p", p.Text}
	for _, parameter := range p.Parameters {
		args = append(args, "-D"+parameter)
	}
	return append(args, "--")
}

type writer struct {
	text    strings.Builder
	values  []string
	numbers map[string]int
}

func parameterName(number int) string { return "P" + strconv.Itoa(number) }

// filter is the only way for a path into a profile.
func (w *writer) filter(kind, path string) string {
	number, known := w.numbers[path]
	if !known {
		if w.numbers == nil {
			w.numbers = map[string]int{}
		}
		number = len(w.values)
		w.numbers[path], w.values = number, append(w.values, path)
	}
	return "(" + kind + ` (param "` + parameterName(number) + `"))`
}

func (w *writer) each(kind string, paths []string) (filters []string) {
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		filters = append(filters, w.filter(kind, path))
	}
	return filters
}

// trees match paths and all below them. A subpath alone is not known to match
// the creation of its own top.
func (w *writer) trees(paths []string) []string {
	return append(w.each("literal", paths), w.each("subpath", paths)...)
}

func except(filter string, exceptions []string) string {
	if len(exceptions) == 0 {
		return filter
	}
	return "(require-all " + filter + "\n    (require-not " + strings.Join(exceptions, ")\n    (require-not ") + "))"
}

// rule writes nothing without a filter, since such a rule would match everything.
func (w *writer) rule(action string, filters ...string) {
	if len(filters) > 0 {
		w.text.WriteString("(" + action + "\n  " + strings.Join(filters, "\n  ") + ")\n")
	}
}

func (w *writer) profile() Profile {
	profile := Profile{Text: w.text.String()}
	for number, value := range w.values {
		profile.Parameters = append(profile.Parameters, parameterName(number)+"="+value)
	}
	return profile
}
