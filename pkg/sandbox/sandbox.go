package sandbox

import (
	"context"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/policy"
)

// Sandbox is a warm sandbox: it is built once, and then starts each command at
// about the cost of a plain fork. It is safe for concurrent use.
//
// Its commands share /tmp, the loopback network and background processes. Each
// has its own stdio, environment, timeout and cancellation.
type Sandbox struct {
	warm    *box.Warm
	planner plan.Planner
}

// Open builds a sandbox for many commands. The caller must close it.
//
// It stays as tight as a fresh one. A path that the host replaces is covered again.
// Where that will not do, or the sandbox has died, the next command gets a new one,
// and is told so in [Result.Warnings].
func Open(p policy.Policy) (*Sandbox, error) { return open(p, box.Open) }

// OpenOnTerminal is [Open] for an interactive program: a Foreground command can
// use this process's terminal, as a member of the same job.
func OpenOnTerminal(p policy.Policy) (*Sandbox, error) { return open(p, box.OpenOnTerminal) }

func open(p policy.Policy, build func(policy.Policy) (*box.Warm, error)) (*Sandbox, error) {
	if p.GitWrite {
		return nil, policy.Errorf(policy.InvalidPolicy, "Git's metadata is writable for one command only").Hint("use Prepare for that command")
	}
	warm, err := build(p)
	if err != nil {
		return nil, err
	}
	return &Sandbox{warm: warm}, nil
}

// inner makes a zero Sandbox a closed one.
func (s *Sandbox) inner() *box.Warm {
	if s.warm == nil {
		return new(box.Warm)
	}
	return s.warm
}

// Prepare makes a command ready to start in s. What it leaves running goes on
// until s is closed, unless the command is cancelled or times out.
func (s *Sandbox) Prepare(c Command) (*PreparedCommand, error) {
	warm := s.inner()
	return prepare(&s.planner, warm.Policy(), c, warm.Begin)
}

// Run prepares a command and runs it.
func (s *Sandbox) Run(ctx context.Context, c Command) (Result, error) {
	prepared, err := s.Prepare(c)
	if err != nil {
		return Result{ExitCode: policy.AsError(err).Code.ExitCode()}, err
	}
	return prepared.Run(ctx)
}

// Close ends every process in s, and returns when they are gone. Commands that
// were still running get an error. It returns what the tripwires found last.
func (s *Sandbox) Close() (warnings []string) { return s.inner().Close() }
