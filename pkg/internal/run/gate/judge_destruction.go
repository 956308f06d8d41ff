package gate

import (
	"os"
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/sys/paths"
)

// firstDestruction describes the first call that destroys data and needs a
// person's word for it, or is "".
func (j *judgement) firstDestruction() string {
	for _, d := range j.Destructions {
		if j.Outcome.Kind != decide.Confined || !j.removesNamedFiles(d) && !j.isAllowedByName(d) {
			return strings.TrimSpace(d.Program + " " + argv.Joined(d.Args))
		}
	}
	return ""
}

// removesNamedFiles reports whether d can take no directory, and no file that it does not spell out.
func (j *judgement) removesNamedFiles(d trace.Destruction) bool {
	if !argv.OneOf(d.Program, "rm grm unlink") || slices.ContainsFunc(d.Args, func(f argv.Field) bool { return !argv.Known(f.Text) || f.Pattern != "" }) {
		return false
	}
	a := argv.Scan(d.Args, "")
	if !a.Has("-r -R --recursive") {
		return true
	}
	// Only the disk can tell, and only before another call has changed it. Outside
	// the workspace, the sandbox may have other files than the host.
	return d.Call == 0 && !slices.ContainsFunc(a.Operands, func(f argv.Field) bool {
		file := f.Text
		if !path.IsAbs(file) {
			file = j.Calls[0].Dir + "/" + file
		}
		info, err := os.Lstat(file)
		return err != nil || info.IsDir() || !paths.Within(path.Clean(file), j.Workspace)
	})
}

// isAllowedByName reports whether the rules allow d, and one that does names its program.
func (j *judgement) isAllowedByName(d trace.Destruction) bool {
	if d.Call < 0 || j.Calls[d.Call].Program != d.Program || !j.decideCall(j.Rules.Shell, j.Calls[d.Call]).is(decide.ActionAllow) {
		return false
	}
	for _, layer := range j.Rules.Shell {
		naming := slices.DeleteFunc(slices.Clone(layer.Rules), func(rule decide.Rule) bool {
			program, _, _ := strings.Cut(literalHead(rule.Pattern), " ")
			return rule.Action != decide.ActionAllow || path.Base(program) != d.Program
		})
		if j.decideCall([]decide.RuleLayer{{Rules: naming}}, j.Calls[d.Call]).is(decide.ActionAllow) {
			return true
		}
	}
	return false
}
