// Package prompt is Zuno's interactive prompt: it reads lines and runs each as a
// shell script under the current agent, keeping the working directory.
package prompt

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/model/agent"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/attach"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

type session struct {
	runner       *runner.Runner
	input        *input
	series       *foreground.Series
	conversation *runner.Conversation // nil without a terminal
	chat         *agent.Chat          // nil until /ask
	agent        string
	outcome      decide.Outcome

	workspace, dir, previousDir string
	exitCode                    int
}

// Run reads commands until the input ends, and returns the last exit code.
func Run(commands *runner.Runner) (int, error) {
	s := &session{runner: commands, agent: commands.Config.Agent}
	var err error
	if s.outcome, err = firstOutcome(commands); err != nil {
		return 0, err
	}
	p := s.outcome.Apply(commands.Config.Policy)
	if p.Workspace, err = commands.Workspace(); err != nil {
		return 0, err
	}
	if s.workspace, err = sandbox.Check(p); err != nil {
		return 0, err
	}
	s.dir = plan.StartingDirUnder(p, s.workspace)
	s.input = newInput()
	if onTerminal() {
		s.conversation = &runner.Conversation{Ask: s.askApproval}
	}
	s.series = foreground.NewSeries(func() {
		s.input.restore()
		commands.Close()
	})
	for {
		line, err := s.input.read(s.label())
		switch {
		case errors.Is(err, io.EOF):
			return s.exitCode, nil
		case errors.Is(err, errInterrupted):
		case errors.Is(err, errTooLong):
			s.fail(policy.Errorf(policy.InvalidCommand, "%v, so it was not run", err).Hint("put a long command in a script file"))
		case err != nil:
			return 0, err
		case strings.TrimSpace(line) == "":
		case isDirective(line):
			if quit := s.runDirective(line); quit {
				return s.exitCode, nil
			}
		default:
			s.run(line)
		}
	}
}

func (s *session) label() string {
	authority := s.outcome.Mode.String() + " net:" + s.runner.Settings().Policy.NetworkLabel()
	if s.outcome.Kind != decide.Confined {
		authority = "UNCONFINED " + s.outcome.Mode.String() + " net:host"
	}
	return notice.Plain("zuno " + s.agent + " [" + authority + "] " + filepath.Base(s.dir) + "> ")
}

func (s *session) fail(err error) { s.exitCode = notice.Fail(os.Stderr, err) }

func (s *session) run(line string) {
	request, finalDir, err := requestFor(line)
	if err != nil {
		s.fail(err)
		return
	}
	request.Dir, request.Env = s.dir, append(request.Env, "PWD="+s.dir, "OLDPWD="+s.previousDir)
	request.Options, request.Agent, request.Conversation = attach.Stdio(request.Options), s.agent, s.conversation
	result, err := s.series.Run(func() (foreground.Command, error) {
		prepared, err := s.runner.Prepare(context.Background(), request)
		if err == nil {
			s.outcome = prepared.Outcome
		}
		return attach.Command{Prepared: prepared.Prepared}, err
	})
	dir := finalDir()
	s.input.afterCommand(result)
	if s.exitCode = result.ExitCode; err != nil {
		s.fail(err)
		if policy.AsError(err).Code == policy.InvalidPath && s.dir != s.workspace {
			s.moveTo(s.workspace)
			notice.Warn(os.Stderr, "the working directory is now "+s.dir)
		}
	} else if filepath.IsAbs(dir) && !strings.ContainsRune(dir, 0) {
		s.moveTo(dir)
	}
}

func (s *session) moveTo(dir string) {
	if dir != s.dir {
		s.previousDir, s.dir = s.dir, dir
	}
}
