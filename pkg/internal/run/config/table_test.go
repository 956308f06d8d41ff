package config

import (
	"strings"
	"testing"
	"unicode"
)

func TestTableIsConsistent(t *testing.T) {
	seen := map[string]bool{}
	for s := range CommandLineSettings {
		variable := "ZUNO_"
		for _, r := range strings.ReplaceAll(s.Key, ".", "_") {
			if unicode.IsUpper(r) {
				variable += "_"
			}
			variable += string(unicode.ToUpper(r))
		}
		if s.Variable != variable {
			t.Errorf("%s has the variable %s, want %s", s.Key, s.Variable, variable)
		}
		if seen[s.Key] || seen[s.Flag] || s.Help == "" || s.Placeholder == "" {
			t.Errorf("%s is repeated or lacks help", s.Key)
		}
		seen[s.Key], seen[s.Flag] = true, true
		if s.AddsUp && !s.Type.Kind().IsList() || s.Project == ProjectMayAdd && !s.AddsUp {
			t.Errorf("%s: only a list adds up, and a project may add only to such a list", s.Key)
		}
	}
}
