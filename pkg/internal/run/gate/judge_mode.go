package gate

import (
	"os"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

func (j *judgement) applyMode() error {
	confined, readOnly := j.Outcome.Kind == decide.Confined, j.Outcome.Mode == policy.ReadOnly
	askAbout := func(reason Reason, why string) {
		text := j.command.spelling()
		j.ask(reason, j.command.Dir+"\x00"+text, "%s: %s", why, argv.Quote(text))
	}
	if readOnly && !confined && !j.onlyReads() {
		const why = "the agent is read-only, no sandbox holds it to that, and the command is not known to be read-only"
		if j.Outcome.Permission == decide.AllowAll { // which never asks, and cannot widen an agent
			return policy.Errorf(policy.PermissionDenied, why).Hint(readOnlyHint)
		}
		askAbout(ReasonNotReadOnly, why)
	}
	if j.Client {
		if why := j.whyDestructive(); why != "" {
			askAbout(ReasonDestructive, why)
		}
		if !confined {
			askAbout(ReasonUnconfined, "the command would run without a sandbox")
		}
	}
	if j.Outcome.Permission == decide.Strict {
		askAbout(ReasonStrict, "strict mode asks before every command")
	}
	return nil
}

func (j *judgement) whyDestructive() string {
	switch destruction := j.firstDestruction(); {
	case destruction != "":
		return argv.Quote(destruction) + " destroys data"
	case j.Incomplete != "":
		return j.Incomplete + ", so it may destroy data"
	}
	temporary, _ := trace.Getenv(j.command.Env, "TMPDIR")
	for _, file := range j.Overwritten {
		if !argv.Known(file) || paths.Within(file, j.Workspace) || paths.Within(file, "/tmp") || paths.Within(file, temporary) {
			continue
		}
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			return "a redirection overwrites " + argv.Quote(file) + ", outside the workspace"
		}
	}
	return ""
}
