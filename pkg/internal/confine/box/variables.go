package box

import (
	"slices"
	"strings"

	"zuno/pkg/internal/sys/paths"
)

// variables keeps one NAME=VALUE entry for each name, in order.
type variables struct {
	entries []string
	index   map[string]int
}

func newVariables(entries []string) *variables {
	env := &variables{entries: make([]string, 0, len(entries)+8), index: make(map[string]int, len(entries)+8)}
	env.put(entries...)
	return env
}

func (v *variables) get(name string) (string, bool) {
	at, ok := v.index[paths.Fold(name)]
	if !ok {
		return "", false
	}
	return strings.CutPrefix(v.entries[at][len(name):], "=")
}

func (v *variables) set(name, value string) { v.put(name + "=" + value) }

func (v *variables) drop(unwanted func(name, value string) bool) {
	*v = *newVariables(slices.DeleteFunc(v.entries, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return unwanted(name, value)
	}))
}

func (v *variables) put(entries ...string) {
	for _, entry := range entries {
		name, rest, _ := strings.Cut(entry, "=")
		if name == "" { // Windows keeps each drive's directory in a name such as =C:
			name, _, _ = strings.Cut(rest, "=")
			name = "=" + name
		}
		name = paths.Fold(name)
		if at, ok := v.index[name]; ok {
			v.entries[at] = entry
		} else {
			v.index[name], v.entries = len(v.entries), append(v.entries, entry)
		}
	}
}
