package layout

import (
	"slices"
	"strings"

	"zuno/pkg/internal/sys/paths"
)

type placed interface{ place() string }

func (f File) place() string { return f.Path }

// holder finds the deepest member of set that is path or an ancestor of it.
func holder[P placed](set []P, path string) (deepest P, found bool) {
	for _, member := range set {
		if paths.Within(path, member.place()) && (!found || len(member.place()) > len(deepest.place())) {
			deepest, found = member, true
		}
	}
	return deepest, found
}

func holds[P placed](set []P, path string) bool {
	_, found := holder(set, path)
	return found
}

func has[P placed](set []P, path string) bool {
	return slices.ContainsFunc(set, func(member P) bool { return paths.Fold(member.place()) == paths.Fold(path) })
}

// outermost sorts set and drops each member that another holds. Of equal
// members the first stays.
func outermost[P placed](set []P) []P {
	slices.SortStableFunc(set, func(x, y P) int { return strings.Compare(x.place(), y.place()) })
	kept := set[:0]
	for _, member := range set {
		if !holds(kept, member.place()) {
			kept = append(kept, member)
		}
	}
	return kept
}
