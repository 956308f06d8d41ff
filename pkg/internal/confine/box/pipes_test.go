package box

import (
	"slices"
	"strings"
	"testing"
)

func TestNamedDescriptors(t *testing.T) {
	for line, want := range map[string][]int{
		"diff /dev/fd/63 /dev/fd/62":              {62, 63},
		"x --file=/proc/self/fd/11 @/dev/fd/11":   {11},
		"/dev/fd/5:/dev/fd//dev/fd/7;":            {5, 7},
		"/dev/fd/ /dev/fd/-1 /dev/fd/x 63":        nil,
		"/dev/fd/4294967299 /proc/1/fd/3 dev/fd/": nil,
	} {
		if got := namedDescriptors(strings.Fields(line)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}
