// Package prompt is Zuno's interactive prompt: it reads lines and runs each as a
// shell script under the current agent, keeping the shell's state.
package prompt

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/cli/prompt/editor"
	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/model/agent"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/internal/text/shellparse"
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
	leaving                     bool

	// shells has each agent's state, so that one agent's commands do not steer another's.
	shells map[string]shell
	// secrets are the NAME=VALUE entries that the user has set.
	secrets []string
	// refused is what the last command that was refused anything was refused.
	refused []policy.Denial
}

// Run reads commands until the input ends, and returns the last exit code.
func Run(commands *runner.Runner) (int, error) {
	s := &session{runner: commands, agent: commands.Config.Agent, shells: map[string]shell{}}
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
	for !s.leaving {
		line, err := s.input.command(s.label(), s.complete)
		switch {
		case errors.Is(err, io.EOF):
			s.leaving = true
		case errors.Is(err, editor.ErrInterrupted):
		case errors.Is(err, editor.ErrTooLong):
			s.fail(policy.Errorf(policy.InvalidCommand, "%v, so it was not run", err).Hint("put a long command in a script file"))
		case err != nil:
			return 0, err
		default:
			s.enter(line)
		}
	}
	return s.exitCode, nil
}

// enter acts on what was typed or pasted.
func (s *session) enter(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if s.input.history.lostSecret(text) {
		s.fail(policy.Errorf(policy.InvalidCommand, "this line was saved without its secret, so it was not run").Hint("put the secret in place of %s", redact.Marker))
		return
	}
	parsed, _ := shellparse.Parse(text) // the shell reports a fault
	s.noteTypedSecrets(parsed)
	s.input.remember(text, func() string { return s.runner.RedactWith(s.secrets, text) })
	for isDirective(text) && !s.leaving {
		line, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
		if strings.Fields(line)[0] == askDirective {
			line, rest = text, ""
		}
		s.runDirective(line)
		text = rest
		parsed, _ = shellparse.Parse(text)
	}
	if !s.leaving && strings.TrimSpace(text) != "" && !s.exitAtOnce(parsed) {
		s.run(text, parsed, box.Options{})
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
