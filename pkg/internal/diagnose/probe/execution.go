package probe

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/confine/selftest"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

const (
	trivialProgram  = "/usr/bin/true"
	selfTestTimeout = 30 * time.Second
)

// target is a host directory that this user can write to, and that the policy
// does not grant.
type target struct {
	dir     string
	control selftest.Outcome // of the same write, unconfined
}

// prepare builds a sandbox that leaves nothing behind.
func prepare(p policy.Policy, o box.Options, args ...string) (*box.Prepared, error) {
	planned, err := new(plan.Planner).Plan(p, plan.Command{Args: args})
	if err != nil {
		return nil, err
	}
	o.SelfTest, o.Timeout = true, selfTestTimeout
	pending, err := box.Begin(planned, o)
	if err != nil {
		return nil, err
	}
	return pending.Ready()
}

// selfTest runs the trivial command, and then has the sandbox refuse things.
func selfTest(p policy.Policy, workspace string, trivial *box.Prepared) (string, error) {
	if err := succeed(trivialProgram, trivial); err != nil {
		return "", err
	}
	targets := forbiddenTargets(p, workspace)
	family, familyName := selftest.ForbiddenFamily(p.EffectiveNetwork())
	outcomes, err := attemptInside(p, family, targets)
	if err != nil {
		return "", err
	}
	verdict, err := judge(familyName, targets, outcomes)
	return trivialProgram + " ran; " + verdict, err
}

func forbiddenTargets(p policy.Policy, workspace string) []target {
	var granted []string
	if p.Mode == policy.WorkspaceWrite {
		for _, root := range append([]string{workspace}, p.WritableRoots...) {
			if !filepath.IsAbs(root) {
				root = workspace + string(filepath.Separator) + root
			}
			if resolved, err := filepath.EvalSymlinks(root); err == nil {
				granted = append(granted, resolved)
			}
		}
	}
	var targets []target
	for _, candidate := range []string{workspace, filepath.Dir(workspace), paths.Home(), "/var", "/tmp", "/var/tmp", "/dev/shm"} {
		dir, err := filepath.EvalSymlinks(candidate)
		if err != nil || !filepath.IsAbs(dir) ||
			slices.ContainsFunc(granted, func(root string) bool { return paths.Within(dir, root) }) ||
			slices.ContainsFunc(targets, func(t target) bool { return t.dir == dir }) {
			continue
		}
		if control := selftest.TryWrite(dir); control.Errno == 0 {
			targets = append(targets, target{dir, control})
		}
	}
	return targets
}

// attemptInside returns the outcome of the socket, and then of each write.
func attemptInside(p policy.Policy, family int, targets []target) ([]selftest.Outcome, error) {
	programDir, err := paths.ProgramDir()
	if err != nil {
		return nil, err
	}
	// The sandbox may not show the programs' directory, but Landlock lets stdin be read.
	helper, err := os.Open(filepath.Join(cmp.Or(p.HelperDir, programDir), "zuno-shell"))
	if err != nil {
		return nil, policy.Errorf(policy.HelperFailed, "%v", err).Hint("install Zuno's four programs, readable, in one directory")
	}
	defer helper.Close()

	var dirs []string
	for _, t := range targets {
		dirs = append(dirs, t.dir)
	}
	var output strings.Builder
	prepared, err := prepare(p, box.Options{Stdin: helper, Stdout: &output}, append([]string{selftest.Program(helper.Name())}, selftest.Args(family, dirs)...)...)
	if err != nil {
		return nil, err
	}
	if err := succeed("zuno-shell's self-test", prepared); err != nil {
		return nil, err
	}
	outcomes, err := selftest.ParseOutcomes(output.String())
	if err != nil || len(outcomes) != 1+len(targets) {
		return nil, policy.Errorf(policy.HelperFailed, "zuno-shell's self-test printed %.200q", output.String()).
			Hint("install Zuno's four programs from the same release")
	}
	return outcomes, nil
}

func succeed(what string, prepared *box.Prepared) error {
	var failure *policy.Error
	switch result, err := prepared.Run(context.Background()); {
	case err != nil:
		failure = policy.Errorf(policy.ProbeFailed, "%s did not run in the sandbox: %v", what, err)
	case result.TimedOut:
		failure = policy.Errorf(policy.ProbeFailed, "%s did not end within %v in the sandbox", what, selfTestTimeout)
	case result.ExitCode != 0:
		failure = policy.Errorf(policy.ProbeFailed, "%s exited %d in the sandbox", what, result.ExitCode)
	default:
		return nil
	}
	return failure.Hint("check that it runs outside the sandbox, and that no hidden path covers it or its libraries")
}

// judge accepts only a refusal: an attempt that failed otherwise shows nothing.
func judge(family string, targets []target, outcomes []selftest.Outcome) (string, error) {
	unrefused := func(attempt string, errno syscall.Errno) error {
		end := "succeeded"
		if errno != 0 {
			end = fmt.Sprintf("failed with %q, which is no refusal", errno.Error())
		}
		return policy.Errorf(policy.ProbeFailed, "in the sandbox, %s %s", attempt, end).
			Hint("do not rely on the sandbox on this host, and report this output as a bug")
	}
	if errno := outcomes[0].Errno; errno != syscall.EPERM {
		return "", unrefused("creating an "+family+" socket", errno)
	}
	verdicts := []string{"an " + family + " socket was refused"}
	for i, t := range targets {
		inside := outcomes[1+i]
		found := inside.Inode != 0
		switch {
		case inside.Errno == syscall.EROFS || inside.Errno == syscall.EACCES || inside.Errno == syscall.EPERM:
			verdicts = append(verdicts, "a write to "+t.dir+" was refused")
		case inside.Errno == syscall.ENOENT || found && (inside.Device != t.control.Device || inside.Inode != t.control.Inode):
			verdicts = append(verdicts, "the host's "+t.dir+" is out of sight")
		default:
			return "", unrefused("a write to the host's "+t.dir, inside.Errno)
		}
	}
	if len(targets) == 0 {
		verdicts = append(verdicts, "no write was tried: none of the usual directories takes one even unconfined")
	}
	return strings.Join(verdicts, "; "), nil
}
