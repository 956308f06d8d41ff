package probe

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/version"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// zuno gets its reports from `zuno-probe --settings-from VERSION`, which reads
// [Settings] on stdin, prints a reply, and exits 0 whatever it found. These two
// arguments are the same in every version, so that a mismatch can be explained.
const settingsFlag = "--settings-from"

// Settings are the part of a configuration that a report depends on.
type Settings struct {
	Policy policy.Policy
	// RootsAreFinal is the policy's, whose own JSON leaves it out.
	RootsAreFinal bool
	OnUnavailable decide.OnUnavailable
	// Request is the chosen agent's, unless Refusal says why there is none.
	Request decide.Request
	Refusal *policy.Error
}

// SettingsOf picks them out of c.
func SettingsOf(c config.Config) Settings {
	request, refusal := c.Request(c.Agent)
	if refusal == nil && c.Policy.Confined() { // zuno-probe is not given the values
		refusal = proxy.CheckSecrets(c.Policy)
	}
	return Settings{c.Policy, c.Policy.RootsAreFinal, c.OnUnavailable, request, policy.AsError(refusal)}
}

// reply is a report, and the fields that its own JSON leaves out.
type reply struct {
	Report   Report
	Failure  *policy.Error
	Warnings []string
}

// Fetch has the zuno-probe beside this program report on c.
func Fetch(ctx context.Context, c config.Config) (Report, error) {
	dir, err := paths.ProgramDir()
	if err != nil {
		return Report{}, err
	}
	path := filepath.Join(dir, "zuno-probe")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	var stdin, stdout, stderr bytes.Buffer
	if err := encode(&stdin, SettingsOf(c)); err != nil {
		return Report{}, err
	}
	helper := exec.CommandContext(ctx, path, settingsFlag, version.Required())
	helper.Stdin, helper.Stdout, helper.Stderr = &stdin, &stdout, &stderr
	// Other processes of this user can read its environment, so it gets no more
	// than an unconfined command would.
	helper.Env, _ = secret.Scrub(os.Environ(), policy.Policy{Mode: policy.DangerFullAccess, DropEnv: c.Policy.DropEnv, Secrets: c.Policy.Secrets})
	if err := helper.Start(); err != nil {
		return Report{}, client.HelperError(path, err)
	}
	// ECHILD is no fault: as a container's PID 1, Zuno reaps everything.
	if err := helper.Wait(); err != nil && !errors.Is(err, syscall.ECHILD) {
		return Report{}, client.HelperError(path, &client.EarlyExit{Output: cmp.Or(stderr.String(), err.Error())})
	}
	answer, err := decode[reply](&stdout)
	if err != nil || len(answer.Report.Checks) == 0 {
		return Report{}, client.HelperError(path, &client.EarlyExit{Output: cmp.Or(stderr.String(), "it printed no report")})
	}
	answer.Report.Failure, answer.Report.Warnings = answer.Failure, answer.Warnings
	return answer.Report, nil
}

// Invoked reports whether args came from [Fetch].
func Invoked(args []string) bool { return len(args) == 2 && args[0] == settingsFlag }

// Answer is zuno-probe's end of [Fetch].
func Answer(args []string, stdin io.Reader, stdout io.Writer) error {
	if caller := args[1]; caller != version.Any && caller != version.String() {
		return policy.Errorf(policy.HelperFailed, "this helper is version %s, but its caller is %s", version.String(), caller).
			Hint("install all four programs from one build")
	}
	settings, err := decode[Settings](stdin)
	if err != nil {
		return policy.Errorf(policy.HelperFailed, "cannot read the caller's settings: %v", err).Hint("use `zuno debug sandbox`")
	}
	report := Run(settings)
	return encode(stdout, reply{report, report.Failure, report.Warnings})
}
