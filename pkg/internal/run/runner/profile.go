package runner

import (
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/gate"
)

// gitScope is the commands that get the Git grant from a profile.
type gitScope uint8

const (
	noCommand gitScope = iota
	// plainGit are those that an approval could give it to.
	plainGit
	everyCommand
)

const profileGit = "the profile's gitWrite"

// profileGitScope keeps the grant to plain Git commands for a model or a client.
func (r *Runner) profileGitScope(from caller) gitScope {
	switch {
	case r.Config.Profile.GitWrite != config.PermitAllow || r.Config.Policy.Draft != "":
		return noCommand
	case from.client || r.Surface != audit.SurfaceRun && r.Surface != audit.SurfacePrompt:
		return plainGit
	case !grantsEveryCommandGit(r.Config):
		r.WarnOnce(profileGit + " covers only plain git commands, since any other could go round a git_metadata rule that denies, or one of managed policy")
		return plainGit
	}
	return everyCommand
}

func grantsEveryCommandGit(settings *config.Config) bool {
	return settings.Profile.GitWrite == config.PermitAllow && !gate.ManagedLimitsGit(settings.Rules) && !gate.DeniesSomeGit(settings.Rules)
}
