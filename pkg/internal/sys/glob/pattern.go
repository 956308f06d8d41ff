// Package glob finds the files that patterns in the syntax of .gitignore match.
package glob

import (
	"path/filepath"
	"strings"
)

// Is reports whether a path is a pattern.
func Is(path string) bool {
	_, set, _ := strings.Cut(path, "[")
	return strings.ContainsAny(path, "*?") || strings.Contains(set, "]")
}

// LooksLiteral reports whether a pattern's only wildcards are names in brackets, as in
// app/[id]/page.tsx or pages/[slug].js. Few would mean those as sets of one character.
func LooksLiteral(path string) bool {
	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		inside, rest, _ := strings.Cut(name, "]")
		isRange := len(inside) == len("[0-9") && inside[2] == '-'
		if Is(name) && (name[0] != '[' || isRange || strings.ContainsAny(name, "*?!^") || (rest != "" && rest[0] != '.' && rest[0] != ']')) {
			return false
		}
	}
	return true
}

// Anchor makes explicit that a pattern with no slash but a last one matches at
// any depth.
func Anchor(pattern string) string {
	if strings.Contains(strings.TrimRight(filepath.ToSlash(pattern), "/"), "/") {
		return pattern
	}
	return "**/" + pattern
}

// Pattern is what must follow a directory.
type Pattern struct {
	names    []string
	onlyDirs bool
}

// Split cuts an anchored pattern before its first name with a wildcard.
func Split(pattern string) (dir string, p Pattern) {
	pattern = filepath.ToSlash(pattern)
	cut := strings.LastIndexByte(pattern[:strings.IndexAny(pattern+"*", `*?[\`)], '/') + 1
	p.onlyDirs = strings.HasSuffix(pattern, "/")
	for name := range strings.SplitSeq(pattern[cut:], "/") {
		if len(name) > 1 && strings.Trim(name, "*") == "" {
			name = "**"
		}
		if name != "" && name != "." {
			p.names = append(p.names, name)
		}
	}
	if last := len(p.names) - 1; last >= 0 && p.names[last] == "**" {
		p.names[last] = "*" // everything inside, which is what is directly inside
	}
	return filepath.FromSlash(pattern[:cut]), p
}

// match reports whether one name matches. A name also matches itself, since real
// directories are called such things as [id].
func match(pattern, name string) bool {
	star, retry := -1, 0
	for p, n := 0, 0; ; {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			star, retry = p, n
			continue
		}
		if n == len(name) {
			return p == len(pattern) || pattern == name
		}
		if size := matchByte(pattern[p:], name[n]); size > 0 {
			p, n = p+size, n+1
		} else if star >= 0 {
			retry++
			p, n = star, retry
		} else {
			return pattern == name
		}
	}
}

// matchByte returns how much of the pattern matches b, or 0.
func matchByte(pattern string, b byte) int {
	switch {
	case pattern == "":
	case pattern[0] == '[':
		return matchSet(pattern, b)
	case pattern[0] == '\\':
		if len(pattern) > 1 && pattern[1] == b {
			return 2
		}
	case pattern[0] == '?' || pattern[0] == b:
		return 1
	}
	return 0
}

func matchSet(pattern string, b byte) int {
	at := 1
	negated := at < len(pattern) && (pattern[at] == '!' || pattern[at] == '^')
	if negated {
		at++
	}
	next := func() byte {
		if pattern[at] == '\\' && at+1 < len(pattern) {
			at++
		}
		at++
		return pattern[at-1]
	}
	for first, found := at, false; at < len(pattern); {
		if pattern[at] == ']' && at > first {
			if found == negated {
				return 0
			}
			return at + 1
		}
		if rest, isClass := strings.CutPrefix(pattern[at:], "[:"); isClass {
			if class, _, closed := strings.Cut(rest, ":]"); closed {
				found, at = found || inClass(class, b), at+len(class)+len("[::]")
				continue
			}
		}
		low := next()
		high := low
		if at+1 < len(pattern) && pattern[at] == '-' && pattern[at+1] != ']' {
			at++
			high = next()
		}
		found = found || b == low || low <= b && b <= high
	}
	return 0
}

func inClass(class string, b byte) bool {
	// Each has pairs of a first and a last byte.
	for _, known := range [...][2]string{
		{"alnum", "09AZaz"}, {"alpha", "AZaz"}, {"blank", "  \t\t"}, {"cntrl", "\x00\x1f\x7f\x7f"}, {"digit", "09"}, {"graph", "!~"},
		{"lower", "az"}, {"print", " ~"}, {"punct", "!/:@[`{~"}, {"space", "  \t\r"}, {"upper", "AZ"}, {"xdigit", "09AFaf"},
	} {
		for ranges := known[1]; known[0] == class && ranges != ""; ranges = ranges[2:] {
			if ranges[0] <= b && b <= ranges[1] {
				return true
			}
		}
	}
	return false
}

// Below returns the patterns that match in the subdirectory of this name what p
// would match there.
func (p Pattern) Below(name string) []Pattern {
	if len(p.names) < 2 {
		return nil
	}
	rest := p
	if rest.names = p.names[1:]; p.names[0] == "**" {
		return append(rest.Below(name), p)
	}
	if match(p.names[0], name) {
		return []Pattern{rest}
	}
	return nil
}
