package settings

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
)

// Named lists the other files that the one at a place needs. A script's may have a star in
// their last name.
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
	var loop struct {
		variable string
		values   []string
	}
	for line := range strings.Lines(text) {
		previous, loops := "", false
		for word := range strings.FieldsSeq(line) {
			if word[0] == '#' {
				break
			}
			switch name, value, assigns := strings.Cut(word, "="); {
			case previous == "for" && !loops:
				loop.variable, loop.values, loops = word, loopValues(line[:min(len(line), maxPath)], word), true
			case previous == "source" || previous == "." || previous == `\.`:
				if len(loop.values) == 0 || !strings.Contains(word, "$"+loop.variable) && !strings.Contains(word, "${"+loop.variable+"}") {
					named = append(named, Place{expand(word), Shell})
					break
				}
				for _, value := range loop.values {
					assigned[loop.variable] = expand(value)
					named = append(named, Place{expand(word), Shell})
				}
				loop.values = nil
			case assigns && strings.Contains(value, "/"):
				assigned[name] = expand(value)
			}
			previous = word
		}
	}
	return named
}

// loopValues reads such a line as "for file in ~/.{aliases,exports} ~/.shell/*.sh; do".
func loopValues(line, variable string) (values []string) {
	_, list, _ := strings.Cut(line, "for "+variable)
	list, _, _ = strings.Cut(list, ";")
	for word := range strings.FieldsSeq(strings.TrimPrefix(strings.TrimSpace(list), "in ")) {
		// Zsh may have the list in brackets, and a glob's qualifiers after it.
		word, _, _ = strings.Cut(strings.Trim(word, "()"), "(")
		open := strings.LastIndexByte(word, '{')
		choices, rest, _ := strings.Cut(word[open+1:], "}")
		if open < 0 || !strings.Contains(choices, ",") {
			values = append(values, word)
			continue
		}
		for choice := range strings.SplitSeq(choices, ",") {
			values = append(values, word[:open]+choice+rest)
		}
	}
	return values[:min(len(values), 64)]
}
