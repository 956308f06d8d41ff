package runner

import (
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/gate"
)

// profileGrantsGit holds where --allow-git-write could be given: not in a draft, nor for each
// command of a warm sandbox, a model or a client.
func (r *Runner) profileGrantsGit(request Request) bool {
	if r.Config.Profile.GitWrite != config.PermitAllow || r.Surface != audit.SurfaceRun || request.Client || r.Config.Policy.Draft != "" {
		return false
	}
	if r.Reuse != OneShot { // each command would get a sandbox of its own, and share nothing
		r.WarnOnce("the profile's gitWrite has no effect in a named sandbox: give --allow-git-write to each command that needs it")
		return false
	}
	if gate.ManagedLimitsGit(r.Config.Rules) {
		r.WarnOnce("the profile's gitWrite has no effect: managed policy has git_metadata rules")
		return false
	}
	return true
}
