package gate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/run/gate/winshell"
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
	return fmt.Sprintf("the %s rule %s (%s)", r.Action, argv.Quote(r.Pattern), where)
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

func (j *judgement) decideCall(layers []decide.RuleLayer, c trace.Call) ruling {
	if len(layers) == 0 {
		return ruling{}
	}
	spellings := [][]argv.Field{c.Args, slices.Concat([]argv.Field{{Text: c.Program}}, c.Args[1:])}
	if c.Program == "git" { // git -C dir push is git push
		spellings = append(spellings, slices.Concat([]argv.Field{{Text: "git"}}, parseGit(c.Args[1:]).global.Operands))
	}
	fold := func(text string) string { return text }
	if c.Windows {
		fold = strings.ToLower
		spellings = append(spellings, slices.Concat([]argv.Field{{Text: winshell.BaseName(c.Args[0].Text)}}, c.Args[1:]))
	}
	var restricting, starts []string
	for _, args := range spellings {
		restricting = append(restricting, fold(argv.Joined(args)))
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
func certainStart(args []argv.Field) (string, bool) {
	for i, arg := range args {
		if arg.Computed || arg.Pattern != "" || !argv.Known(arg.Text) {
			start := ""
			if !arg.Computed {
				start = arg.Text[:max(0, strings.IndexAny(arg.Text, "*?[(!@+"+argv.Unknown))]
			}
			return argv.Joined(append(args[:i:i], argv.Field{Text: start})), true
		}
	}
	return "", false
}

// mayMatch reports whether a command that starts so could start as the pattern does.
func mayMatch(pattern, start string) bool {
	head := literalHead(pattern)
	return head != "" && (strings.HasPrefix(head, start) || head != pattern && strings.HasPrefix(start, head))
}

// inProgramDir reports whether a call names a directory where a program is what its name says.
func inProgramDir(c trace.Call) bool {
	dir, _ := path.Split(c.Args[0].Text)
	return argv.OneOf(strings.TrimSuffix(dir, "/"), "/bin /sbin /usr/bin /usr/sbin")
}

// mayBeLookAlike reports whether a name may stand for a program of the script's choosing.
func (j *judgement) mayBeLookAlike(c trace.Call) bool {
	return c.Shadowed || j.lookPath(c, func(dir string) bool { return !path.IsAbs(dir) }) != ""
}
