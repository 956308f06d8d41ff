package seatbelt

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/selftest"
	"zuno/pkg/internal/confine/trust"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

const (
	launcherPath = "/usr/bin/sandbox-exec"
	probeTimeout = 30 * time.Second
	// scratchParent is closed to every sandbox, so none sees another's files.
	scratchParent = "/private/tmp"
)

// Inspect checks that only root could have put sandbox-exec there. It returns
// what it saw even of one that fails.
func Inspect() (*trust.Launcher, error) {
	path, err := filepath.EvalSymlinks(launcherPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, policy.Errorf(policy.UnsupportedPlatform, "this macOS has no %s", launcherPath).Hint("run Zuno in a Linux virtual machine")
	}
	var launcher *trust.Launcher
	if err == nil {
		launcher, err = trust.Describe(path)
	}
	if err != nil {
		return nil, policy.Errorf(policy.UntrustedLauncher, "cannot examine %s: %v", launcherPath, err).Hint("reinstall macOS")
	}
	return launcher, launcher.Verdict("macOS")
}

// Discover tries a fixed profile, in which a repository has had no say.
func Discover() error {
	launcher, err := Inspect()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, launcher.Path, "-p", "(version 1) (allow default)", "/usr/bin/true")
	cmd.Env, cmd.Dir = []string{}, "/"
	if output, err := cmd.CombinedOutput(); err != nil {
		return classify(strings.TrimSpace(string(output) + err.Error()))
	}
	return nil
}

// Inside reports whether this process is in a Seatbelt sandbox.
func Inside() bool {
	err := Discover()
	return err != nil && policy.AsError(err).Code == policy.DeploymentCapabilityUnavailable
}

// Pending is a sandbox that has not yet been told what its commands may see.
type Pending struct {
	launcher string
	policy   policy.Policy
	options  client.Options

	// Set by Configure.
	own   Own
	guard *client.PendingGuard
}

// Begin makes the checks that need no layout, and starts nothing.
func Begin(p policy.Policy, options client.Options) (*Pending, error) {
	if err := Supports(p); err != nil {
		return nil, err
	}
	launcher, err := Inspect()
	if err != nil {
		return nil, err
	}
	return &Pending{launcher: launcher.Path, policy: p, options: options}, nil
}

// Abandon does nothing, since nothing has started.
func (*Pending) Abandon() {}

// Configure starts zuno-guard, which stays outside, where no command can stop or
// read it. Unless it fails, Finish must follow.
func (p *Pending) Configure(l *layout.Layout, _ [3]*os.File) error {
	scratch, err := os.MkdirTemp(scratchParent, "zuno-")
	if err != nil {
		return diagnose(err)
	}
	p.own = Own{Scratch: scratch, Helper: l.Locate(p.options.Helpers, "zuno-shell").Path}
	if p.policy.Proxied() {
		p.own.ProxyPort = p.options.Listen[0]
	}
	if p.guard, err = p.start(l, p.own); err != nil {
		_ = os.RemoveAll(scratch)
	}
	return err
}

// Finish returns once the profile has passed the self-test.
func (p *Pending) Finish() (client.Supervisor, error) {
	supervisor, err := p.guard.Finish()
	if err != nil {
		_ = os.RemoveAll(p.own.Scratch) // from here on, the supervisor does this
		return nil, err
	}
	if err := selfTest(supervisor, p.policy.EffectiveNetwork(), p.own); err != nil {
		supervisor.Close()
		return nil, diagnose(err)
	}
	return supervisor, nil
}

func (p *Pending) start(l *layout.Layout, own Own) (*client.PendingGuard, error) {
	if _, err := os.Stat(own.Helper); err != nil {
		return nil, client.HelperError(own.Helper, err)
	}
	if err := l.MakeTemp(own.Temp()); err != nil {
		return nil, err
	}
	profile, err := Compile(p.policy, l, own)
	if err != nil {
		return nil, err
	}
	p.options.Launcher, p.options.Scratch = slices.Concat([]string{p.launcher}, profile.Args(), []string{own.Helper}), own.Scratch
	guard, err := client.StartGuard(p.options)
	if err != nil {
		return nil, diagnose(err)
	}
	return guard, nil
}

// diagnose prefers a fault of the host to its symptom.
func diagnose(symptom error) error {
	if err := Discover(); err != nil {
		return err
	}
	return symptom
}

// selfTest takes the very path that commands do. Its write is to the scratch
// directory, where Zuno has just written.
func selfTest(supervisor client.Supervisor, network policy.Network, own Own) error {
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	defer reader.Close()
	family, _ := selftest.ForbiddenFamily(network)
	request := &wire.Start{Args: append([]string{own.Helper}, selftest.Args(family, []string{own.Scratch})...), Dir: "/", Timeout: probeTimeout}
	events, err := supervisor.Start(request, []*os.File{reader, writer, writer})
	if err = errors.Join(err, writer.Close()); err != nil {
		return err
	}
	output, _ := io.ReadAll(reader) // less than the whole fails
	if failed, ok := (<-events).(*wire.Failed); ok {
		output = append(output, failed.Err.Error()...)
	}
	return judge(string(output))
}
