// Package shell is the zuno-shell program.
package shell

import (
	"context"
	"os"
	"slices"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/confine/selftest"
	"zuno/pkg/internal/confine/tripwire"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/proc/pid1"
	"zuno/pkg/internal/proc/supervisor"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/run/attach"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

const usage = `Usage: zuno-shell [flags] -- COMMAND [ARG...]

Run one command in a sandbox, or exit 125 without running it. The flags are the
whole policy: no config file or ZUNO_SANDBOX_ variable is read. Unlike
"zuno run", it applies no permission rules and writes no audit record.`

// Main runs the program, and exits.
func Main() {
	args := os.Args[1:]
	if pid1.Invoked(args) {
		os.Exit(pid1.Main(args))
	}
	if supervisor.IsLeader(args) {
		os.Exit(supervisor.Lead(args))
	}
	if tripwire.Invoked(args) {
		os.Exit(tripwire.Main())
	}
	if selftest.Invoked(args) {
		os.Exit(selftest.Main(args))
	}
	if len(args) == 3 && args[0] == wire.TunnelFlag {
		if err := proxy.Tunnel(context.Background(), args[1], args[2], os.Stdin, os.Stdout); err != nil {
			os.Exit(notice.Fail(os.Stderr, policy.Errorf(policy.IOError, "no tunnel to %s: %w", args[1], err).Hint("check that the server is up, and that --allow-domain names it with its port")))
		}
		os.Exit(0)
	}
	syntax := flags.Syntax{Command: "zuno-shell", Usage: usage, Flags: confinedFlags()}
	os.Exit(syntax.Run(args, os.Stdout, os.Stderr, func(line flags.Line) (int, error) {
		if err := client.CheckHeadroom(); err != nil {
			return 0, err
		}
		settings, err := config.LoadFlags(line)
		if err != nil {
			return 0, err
		}
		if !settings.Policy.Confined() {
			return 0, policy.Errorf(policy.InvalidPolicy, "zuno-shell runs commands only in a sandbox").
				Hint("use `zuno run --sandbox %s` to run one without", policy.DangerFullAccess)
		}
		if len(settings.Policy.Secrets) > 0 {
			return 0, policy.Errorf(policy.UnsupportedPolicy, "zuno-shell has no TLS, so it cannot keep a secret for a command").
				Hint("use `zuno run %s`", config.SecretFlag)
		}
		if err := syntax.NeedCommand(line); err != nil {
			return 0, err
		}
		return run(settings.Policy, line.Operands)
	}))
}

func run(p policy.Policy, args []string) (int, error) {
	client.ExpectOneCommand()
	planned, err := new(plan.Planner).Plan(p, plan.Command{Args: args})
	if err != nil {
		return 0, err
	}
	pending, err := box.Begin(planned, attach.Stdio(box.Options{}))
	if err != nil {
		return 0, err
	}
	job := foreground.CatchSignals() // while the sandbox starts
	prepared, err := pending.Ready()
	if err != nil {
		return 0, err
	}
	return job.Run(attach.Command{Prepared: prepared}), nil
}

// confinedFlags keeps help from offering what this program refuses.
func confinedFlags() []flags.Flag {
	list := config.PolicyFlags()
	for i := range list {
		if list[i].Name == config.SecretFlag {
			list[i].Help = "refused here: use zuno run"
		}
		list[i].Choices = slices.DeleteFunc(list[i].Choices, func(name string) bool { return name == policy.DangerFullAccess.String() })
	}
	return list
}
