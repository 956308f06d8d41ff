package plan

import (
	"path"
	"runtime"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/policy"
)

// Validate makes the checks of a policy that need no look at the host's files.
func Validate(p policy.Policy) error {
	if !policy.Valid(p.Mode) || !policy.Valid(p.Network) || !policy.Valid(p.Backend) || !policy.Valid(p.Credentials) ||
		!policy.Valid(p.Caches) || !policy.Valid(p.Ptrace) || !p.Limits.Valid() {
		return policy.Errorf(policy.InvalidPolicy, "a setting is out of range").Hint("use the constants of package policy, and limits within their ranges")
	}
	if runtime.GOOS != "linux" && runtime.GOOS != "windows" && (p.Limits.Memory > 0 || p.Limits.PIDs > 0) {
		return policy.Errorf(policy.UnsupportedPolicy, "memory and process limits cannot be enforced on %s", runtime.GOOS).Hint("drop --memory and --pids")
	}
	for _, pattern := range p.PassEnv {
		if _, err := path.Match(pattern, ""); err != nil {
			return policy.Errorf(policy.InvalidPolicy, "%q is not a variable's name or a glob", pattern).Hint("write a name, or a glob such as NPM_*")
		}
	}
	return validateDraft(p)
}

// validateDraft refuses whatever could reach the real files.
func validateDraft(p policy.Policy) error {
	refuse := func(why string) *policy.Error { return policy.Errorf(policy.UnsupportedPolicy, "a draft %s", why) }
	switch {
	case p.Draft == "":
		return nil
	case runtime.GOOS != "linux":
		return draft.Unsupported()
	case !p.Confined():
		return refuse("needs a sandbox, and this run would be unconfined").Hint("drop --draft, or run confined: see `zuno doctor`")
	case p.GitWrite:
		return refuse("cannot have a Git grant").Hint("apply the draft, and then commit")
	case len(p.WritableRoots) > 0 && p.Mode != policy.ReadOnly:
		return refuse("cannot have other writable roots, such as " + p.WritableRoots[0]).Hint("drop --write and sandbox.writableRoots, or drop --draft")
	}
	return draft.CheckName(p.Draft)
}
