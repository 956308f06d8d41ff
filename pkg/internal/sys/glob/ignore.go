package glob

import (
	"slices"
	"strings"
)

// Rules are the lines of a .gitignore file.
type Rules []rule

type rule struct {
	names             []string
	negated, onlyDirs bool
}

// maxRules bounds the work for each path. Later lines ignore nothing.
const maxRules = 2000

// ParseRules reads a .gitignore file.
func ParseRules(text string) (rules Rules) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		line = strings.TrimRight(line, "\r\n")
		trimmed := strings.TrimRight(line, " ")
		if strings.HasSuffix(trimmed, `\`) && trimmed != line {
			trimmed += " "
		}
		pattern, negated := strings.CutPrefix(trimmed, "!")
		if strings.Trim(pattern, "/") == "" || line[0] == '#' || len(rules) == maxRules {
			continue
		}
		names := strings.FieldsFunc(Anchor(pattern), func(r rune) bool { return r == '/' })
		if last := len(names) - 1; names[last] == "**" {
			names = slices.Insert(names, last, "*")
		}
		rules = append(rules, rule{names, negated, strings.HasSuffix(pattern, "/")})
	}
	return rules
}

// Judge gives the verdict of the last rule that matches a path's names, which count
// from the rules' directory. The directories above must be judged first.
func (rules Rules) Judge(names []string, isDir bool) (ignored, matched bool) {
	for _, r := range slices.Backward(rules) {
		if (isDir || !r.onlyDirs) && matchNames(r.names, names) {
			return !r.negated, true
		}
	}
	return false, false
}

// matchNames is [match] one level up, where ** stands for any number of names.
func matchNames(pattern, names []string) bool {
	if last := pattern[len(pattern)-1]; last != "**" && !match(last, names[len(names)-1]) {
		return false
	}
	star, retry := -1, 0
	for p, n := 0, 0; ; {
		switch {
		case p < len(pattern) && pattern[p] == "**":
			p++
			star, retry = p, n
		case n == len(names):
			return p == len(pattern)
		case p < len(pattern) && match(pattern[p], names[n]):
			p, n = p+1, n+1
		case star >= 0:
			retry++
			p, n = star, retry
		default:
			return false
		}
	}
}
