package bwrap

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/policy"
)

const probeTimeout = 5 * time.Second

// diagnose explains a sandbox that never became ready. What bwrap said of a
// real policy quotes paths that a repository chose, so only a probe with a
// fixed policy may declare the host unable to confine.
func diagnose(launcher, helper string, network policy.Network, exit *client.EarlyExit) error {
	if err := probe(launcher, network); err != nil {
		return err
	}
	if strings.HasPrefix(exit.Output, "bwrap: ") && !strings.HasPrefix(exit.Output, "bwrap: execvp") {
		return policy.Errorf(policy.HelperFailed, "this host can confine, but this sandbox could not be built: %v", exit).
			Hint("check the path or limit that the message names, then try again")
	}
	return client.HelperError(helper, exit)
}

// Discover returns the launcher's version, once a fixed sandbox has worked.
func Discover(network policy.Network) (string, error) {
	launcher, err := Inspect()
	if err != nil {
		return "", err
	}
	version, _ := runLauncher(launcher.Path, "--version") // the probe finds any fault
	return version, probe(launcher.Path, network)
}

// TryOutsideMounts makes the mounts that every sandbox has, in one that runs no
// command. Its error says what this host gives up.
func TryOutsideMounts(helpers string) error {
	p, err := Begin(policy.NetworkAllow, client.Options{Helpers: helpers})
	if err != nil {
		return fmt.Errorf("there is no sandbox to mount in: %s", policy.AsError(err).Detail)
	}
	_, err = p.mountFromOutside(&layout.Layout{}, nil, func() {})
	if err != nil {
		return fmt.Errorf("%w, so bwrap does: each start is slower, and a policy can have at most %d mounts", err, maxArgumentMounts)
	}
	p.Abandon()
	return nil
}

func probe(launcher string, network policy.Network) error {
	output, err := runLauncher(launcher, slices.Concat(namespaces(network), mountArguments([]layout.Mount{{Kind: mount.Temporary, Target: "/tmp"}}, false), []string{launcher, "--version"})...)
	if err == nil {
		return nil
	}
	if err := CheckKernel(KernelRelease()); err != nil {
		return err
	}
	facts := FailedProbe{Output: output, ZeroLimit: ZeroLimit(network)}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		facts.Filtered = exit.Sys().(syscall.WaitStatus).Signal() == syscall.SIGSYS || exit.ExitCode() == policy.ExitSignal+int(syscall.SIGSYS)
	}
	if output == "" {
		facts.Output = err.Error()
	}
	return facts.Classify()
}

func runLauncher(launcher string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, launcher, args...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = []string{}, "/", &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
	// A bwrap that fails just after it forks leaves its child waiting for ever, with the pipe.
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	if err != nil && cmd.Process != nil {
		_ = cmd.Cancel() // there is usually nothing left
	}
	return strings.TrimSpace(string(output)), err
}

// ZeroLimit names a sysctl that forbids a namespace which a sandbox with this
// network needs, or is "".
func ZeroLimit(network policy.Network) string {
	kinds := []string{"user", "mnt", "pid", "uts", "ipc"}
	if network != policy.NetworkAllow {
		kinds = append(kinds, "net")
	}
	for _, kind := range kinds {
		name := "max_" + kind + "_namespaces"
		if limit, _ := os.ReadFile("/proc/sys/user/" + name); string(limit) == "0\n" {
			return "user." + name
		}
	}
	return ""
}

// KernelRelease is what `uname -r` prints.
func KernelRelease() string {
	var system unix.Utsname
	_ = unix.Uname(&system) // it fails only on a bad address
	return unix.ByteSliceToString(system.Release[:])
}
