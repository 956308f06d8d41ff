package gitfiles

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestConfigValues(t *testing.T) {
	file := t.TempDir() + "/config"
	for text, want := range map[string][]string{
		"[submodule \"a\"]\n\tpath = a\n\turl = b\n": {"a"},
		"PATH=a\r\npath = \" b\"\npath =\n":          {"a", " b"},
		`path = a\\b=c`:                              {`a\b=c`},
		"# path = a\npathname = b\n":                 nil,
		strings.Repeat("path = a\n", maxValues+1):    slices.Repeat([]string{"a"}, maxValues),
	} {
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if got := ConfigValues(file, "path"); !slices.Equal(got, want) {
			t.Errorf("%.60q: got %.60q", text, strings.Join(got, ","))
		}
	}
}
