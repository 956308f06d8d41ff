package patch

import (
	"slices"
	"strings"
	"testing"
)

func FuzzEditsTurnOneTextIntoTheOther(f *testing.F) {
	f.Add("abcdefg", "xbdcfgg")
	f.Add("", "aa")
	f.Add(strings.Repeat("ab", 100_000), strings.Repeat("bba", 100_000))
	f.Fuzz(func(t *testing.T, before, after string) {
		old, now := strings.Split(before, ""), strings.Split(after, "")
		var result []string
		at := 0
		for _, e := range compare(nil, old, now, edit{0, len(old), 0, len(now)}, 0) {
			result, at = append(append(result, old[at:e.oldStart]...), now[e.newStart:e.newEnd]...), e.oldEnd
		}
		if result = append(result, old[at:]...); !slices.Equal(result, now) {
			t.Errorf("got %q", result)
		}
	})
}
