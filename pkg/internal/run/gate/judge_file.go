package gate

import (
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// JudgeFile applies the read or edit rules and the permission mode to a file
// tool's resolved path.
func JudgeFile(access FileAccess, path string, s Situation) (Verdict, error) {
	if !filepath.IsAbs(path) || strings.Contains(path, "\x00") {
		return Verdict{}, invalid("%s is not an absolute path", argv.Quote(path)).Hint("give the file's full path")
	}
	path = filepath.Clean(path)
	layers, act := s.Rules.Read, "reading "
	if access == FileEdit {
		layers, act = s.Rules.Edit, "editing "
	}
	switch {
	case s.Hidden != nil && s.Hidden(path):
		return Verdict{}, hiddenError(path)
	case access == FileEdit && s.Outcome.Mode == policy.ReadOnly:
		return Verdict{}, policy.Errorf(policy.PermissionDenied, "a read-only agent cannot edit %s", argv.Quote(path)).Hint(readOnlyHint)
	}
	names := []string{filepath.ToSlash(path)}
	for _, base := range [...]struct{ root, prefix string }{{s.Workspace, ""}, {paths.Home(), "~/"}} {
		if relative, err := filepath.Rel(base.root, path); err == nil && paths.Within(path, base.root) {
			names = append(names, base.prefix+filepath.ToSlash(relative))
		}
	}
	j := judgement{Situation: s}
	rule := applyRules(layers, func(rule *decide.Rule) fit {
		if slices.ContainsFunc(names, func(name string) bool { return match(strings.TrimPrefix(rule.Pattern, "./"), name) }) {
			return fits
		}
		return misses
	})
	if err := j.applyRuling(rule, ReasonRule, act, path); err != nil {
		return Verdict{}, err
	}
	if access == FileEdit && s.Outcome.Permission == decide.Strict {
		j.ask(ReasonStrict, act+path, "strict mode asks before %s%s", act, argv.Quote(path))
	}
	return j.verdict, nil
}
