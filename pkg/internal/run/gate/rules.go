package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/run/decide"
)

// A ruling is the rule that decides something. The zero value is no rule.
type ruling struct {
	*decide.Rule
	layer *decide.RuleLayer
	// uncertain means that the match depends on what is computed.
	uncertain bool
}

func (r ruling) is(action decide.Action) bool { return r.Rule != nil && r.Action == action }

func (r ruling) String() string {
	where := r.layer.Name
	if r.Place != "" {
		where += ", " + r.Place
	}
	return fmt.Sprintf("the %s rule %s (%s)", r.Action, show(r.Pattern), where)
}

// A fit says how a rule's pattern fits its subject.
type fit uint8

const (
	misses fit = iota
	mayFit     // depending on what is computed
	fits
)

// applyRules finds the deciding rule: a deny from any layer, or else that of the
// highest layer with a match. Within a layer the last match wins, unless a
// later rule that allows less may match.
func applyRules(layers []decide.RuleLayer, test func(*decide.Rule) fit) (decided ruling) {
	for i := range layers {
		found := ruling{layer: &layers[i]}
		for j := range slices.Backward(layers[i].Rules) {
			rule := &layers[i].Rules[j]
			how := test(rule)
			if how != misses && (found.Rule == nil || rule.Action > found.Action) {
				found.Rule, found.uncertain = rule, how == mayFit
			}
			if how == fits {
				break
			}
		}
		if found.is(decide.ActionDeny) {
			return found
		}
		if found.Rule != nil {
			decided = found
		}
	}
	return decided
}

// decideUnseen decides for commands that could not be seen, which any rule may match.
func decideUnseen(layers []decide.RuleLayer) ruling {
	return applyRules(layers, func(rule *decide.Rule) fit {
		if rule.Action == decide.ActionAllow {
			return misses
		}
		return mayFit
	})
}

func (j *judgement) decideCall(layers []decide.RuleLayer, c call) ruling {
	if len(layers) == 0 {
		return ruling{}
	}
	spellings := [][]field{c.args, slices.Concat([]field{{text: c.program()}}, c.args[1:])}
	if c.program() == "git" { // git -C dir push is git push
		spellings = append(spellings, slices.Concat([]field{{text: "git"}}, parseGit(c.args[1:]).global.operands))
	}
	fold := func(text string) string { return text }
	if c.windows {
		fold = strings.ToLower
		spellings = append(spellings, slices.Concat([]field{{text: windowsName(c.args[0].text)}}, c.args[1:]))
	}
	var restricting, starts []string
	for _, args := range spellings {
		restricting = append(restricting, fold(joined(args)))
		if start, ok := certainStart(args); ok {
			starts = append(starts, fold(start))
		}
	}
	written, byName := restricting[0], restricting[1]
	return applyRules(layers, func(rule *decide.Rule) fit {
		pattern := fold(rule.Pattern)
		matches := func(text string) bool { return matchCommand(pattern, text) }
		if rule.Action == decide.ActionAllow {
			if rule.Pattern == "*" || (matches(written) || inProgramDir(c) && matches(byName)) && !j.mayBeLookAlike(c) {
				return fits
			}
			return misses
		}
		if slices.ContainsFunc(restricting, matches) {
			return fits
		}
		if slices.ContainsFunc(starts, func(start string) bool { return mayMatch(pattern, start) }) {
			return mayFit
		}
		return misses
	})
}

// matchCommand lets "git push *" match a bare "git push" too.
func matchCommand(pattern, text string) bool {
	bare, ok := strings.CutSuffix(pattern, " *")
	return match(pattern, text) || ok && match(bare, text)
}

// certainStart returns the text before the first variable, substitution or
// glob, if there is one.
func certainStart(args []field) (string, bool) {
	for i, arg := range args {
		if arg.computed || arg.pattern != "" || !known(arg.text) {
			start := ""
			if !arg.computed {
				start = arg.text[:max(0, strings.IndexAny(arg.text, "*?[(!@+"+unknown))]
			}
			return joined(append(args[:i:i], field{text: start})), true
		}
	}
	return "", false
}

// mayMatch reports whether a command that starts so could start as the pattern does.
func mayMatch(pattern, start string) bool {
	head := literalHead(pattern)
	return head != "" && (strings.HasPrefix(head, start) || head != pattern && strings.HasPrefix(start, head))
}

func inProgramDir(c call) bool {
	dir, _ := path.Split(c.args[0].text)
	return slices.Contains(unixPaths.programDirs, strings.TrimSuffix(dir, "/"))
}

// mayBeLookAlike reports whether a name may stand for a program of the script's choosing.
func (j *judgement) mayBeLookAlike(c call) bool {
	return c.disguised || j.lookPath(c, func(dir string) bool { return !path.IsAbs(dir) }) != ""
}
