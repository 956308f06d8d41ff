package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
)

// Named lists the other files that the one at a place needs.
func Named(place Place, text, home string) (named []Place) {
	switch place.Kind {
	case Shell:
		return sourced(text, home)
	case Git:
		entries, _ := gitfiles.Parse(text) // Git will report a fault
		for _, entry := range entries {
			if entry.IsInclude() {
				dir, _ := filepath.Split(place.Path)
				named = append(named, Place{gitfiles.ExpandPath(entry.Value, home, dir), Git})
			} else if slices.Contains([]string{"core.excludesfile", "core.attributesfile", "commit.template"}, entry.Key()) {
				named = append(named, Place{gitfiles.ExpandPath(entry.Value, home, home), Plain})
			}
		}
	case Plain, Framework:
	}
	return named
}

// sourced reads a script word by word, which does for what installers append. It
// takes every branch, and misses a path that only running the script would give.
func sourced(text, home string) (named []Place) {
	const maxPath = 4096
	assigned := map[string]string{"HOME": home}
	variable := func(name string) string {
		name, fallback, _ := strings.Cut(name, ":-")
		for _, value := range [...]string{assigned[name], os.Getenv(name)} {
			if value != "" {
				return value
			}
		}
		return strings.Replace(fallback, "$HOME", home, 1)
	}
	expand := func(word string) string {
		word = strings.ReplaceAll(strings.ReplaceAll(strings.TrimRight(word, ";"), `"`, ""), "'", "")
		if strings.HasPrefix(word, "~/") {
			word = "$HOME" + word[1:]
		}
		if len(word) > maxPath {
			return ""
		}
		word = os.Expand(word, variable)
		return word[:min(len(word), maxPath)]
	}
	for line := range strings.Lines(text) {
		previous := ""
		for word := range strings.FieldsSeq(line) {
			if word[0] == '#' {
				break
			}
			if previous == "source" || previous == "." || previous == `\.` {
				named = append(named, Place{expand(word), Shell})
			} else if name, value, assigns := strings.Cut(word, "="); assigns && strings.Contains(value, "/") {
				assigned[name] = expand(value)
			}
			previous = word
		}
	}
	return named
}
