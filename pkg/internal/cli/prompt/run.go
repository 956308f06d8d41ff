package prompt

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"zuno/pkg/internal/cli/prompt/carry"
	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/attach"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// shell is what an agent's lines have left behind.
type shell struct {
	carry.State
	confined bool
}

func (s *session) run(line string, parsed shellparse.List, options box.Options) {
	request, channel, err := requestFor(line)
	if err != nil {
		s.fail(err)
		return
	}
	last := s.shells[s.agent]
	given := &runner.ShellState{Carried: last.Carried, Confined: last.confined, Secrets: s.secrets}
	request.Dir, request.Env, request.Shell = s.dir, append(request.Env, "PWD="+s.dir, "OLDPWD="+s.previousDir), given
	request.Explain = options.Explain
	request.Options, request.Agent, request.Conversation = attach.Stdio(request.Options), s.agent, s.conversation
	result, err := s.series.Run(func() (foreground.Command, error) {
		prepared, err := s.runner.Prepare(context.Background(), request)
		if err == nil {
			s.outcome = prepared.Outcome
			channel.send(s.stateFor(last, given), carry.Line{LastStatus: s.exitCode, PreviousDir: s.previousDir, Defines: s.definitions(parsed)})
		}
		return attach.Command{Prepared: prepared.Prepared}, err
	})
	report := channel.close()
	s.input.afterCommand(result)
	if len(result.Denials) > 0 {
		s.refused = result.Denials
	}
	if s.exitCode = result.ExitCode; err != nil {
		s.fail(err)
		if policy.AsError(err).Code == policy.InvalidPath && s.dir != s.workspace {
			s.moveTo(s.workspace)
			notice.Warn(os.Stderr, "the working directory is now "+s.dir)
		}
		return
	}
	if isDirectory(report.Dir) {
		s.moveTo(report.Dir)
	}
	if isDirectory(report.PreviousDir) {
		s.previousDir = report.PreviousDir
	}
	if !given.ForGit {
		s.keep(report, line)
	}
	// A fatal error, a signal or a sourced file ends the shell too, but only the user ends the prompt.
	signalled := s.exitCode > policy.ExitSignal && s.exitCode <= policy.ExitSignal+64
	s.leaving = report.Ready && !report.Ended && !signalled && callsExit(parsed)
}

// explain is not the default, since it takes the terminal away from stderr.
func (s *session) explain(line string) error {
	if line == "" {
		return policy.Errorf(policy.UsageError, "/explain takes a command").Hint("for example: /explain make install")
	}
	parsed, _ := shellparse.Parse(line) // the shell reports a fault
	s.noteTypedSecrets(parsed)
	s.run(line, parsed, box.Options{Explain: true})
	return nil
}

// stateFor returns the part of last that the runner has left in given.
func (s *session) stateFor(last shell, given *runner.ShellState) carry.State {
	switch {
	case given.ForGit:
		return last.ForGit(given.Carried)
	case last.confined && s.outcome.Kind != decide.Confined:
		s.runner.WarnOnce("what was set in the sandbox does not reach a command that runs without one")
		return carry.State{}
	}
	return last.State
}

// maxWarnings keeps a sourced file with many arrays from filling the screen.
const maxWarnings = 3

func (s *session) keep(report carry.Report, line string) {
	notice.Warn(os.Stderr, report.Warnings[:min(len(report.Warnings), maxWarnings)]...)
	switch {
	case report.State != nil:
		s.shells[s.agent] = shell{*report.State, s.outcome.Kind == decide.Confined}
		for name, v := range report.State.Variables {
			// A name that the user did not type could be a command's way to blank out the log.
			if strings.Contains(line, name) {
				s.noteSecret(name, v.Value)
			}
		}
	case report.Started && !report.Ready && s.exitCode < policy.ExitSignal:
		delete(s.shells, s.agent)
		notice.Warn(os.Stderr, "the shell refused what earlier lines had set, so that is forgotten and the line was not run")
	}
}

// definitions is for a shell that cannot list its functions.
func (s *session) definitions(parsed shellparse.List) map[string]*shellparse.Command {
	if name := filepath.Base(runner.Shell()); name == "bash" || name == "zsh" {
		return nil
	}
	return carry.Definitions(parsed, func(path string) string {
		text, _ := s.runner.Peek(s.agent, s.absolute(path)) // the shell reports a missing file
		return string(text)
	})
}

// absolute is a typed path as the shell would take it.
func (s *session) absolute(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		path = s.variable("HOME") + path[1:]
	}
	if filepath.IsAbs(path) {
		return path
	}
	return s.dir + string(filepath.Separator) + path
}

func (s *session) variable(name string) string {
	if v, ok := s.shells[s.agent].Variables[name]; ok {
		return v.Value
	}
	return os.Getenv(name)
}

const maxPath = 4096

func isDirectory(path string) bool {
	return filepath.IsAbs(path) && len(path) < maxPath && !strings.ContainsRune(path, 0)
}

func (s *session) moveTo(dir string) {
	if dir != s.dir {
		s.previousDir, s.dir = s.dir, dir
	}
}

func isExit(c *shellparse.Command) bool {
	if c.Kind != shellparse.Simple || len(c.Words) == 0 {
		return false
	}
	name, _ := c.Words[0].Literal()
	return name == "exit" || name == "logout"
}

func callsExit(line shellparse.List) (found bool) {
	shellparse.Walk(line, func(c *shellparse.Command) bool {
		found = found || isExit(c)
		return true
	})
	return found
}

// exitAtOnce takes a line that is nothing but exit, which then needs no shell or approval.
func (s *session) exitAtOnce(line shellparse.List) bool {
	if len(line) != 1 || len(line[0].Commands) != 1 || line[0].Next != shellparse.Then || !isExit(line[0].Commands[0]) {
		return false
	}
	words := line[0].Commands[0].Words
	if len(words) > 1 {
		text, literal := words[1].Literal()
		if !literal {
			return false
		}
		code, err := strconv.Atoi(text)
		if err != nil || len(words) > 2 {
			s.fail(policy.Errorf(policy.UsageError, "exit takes one number, or none").Hint("enter `exit 0`, for example"))
			return true
		}
		s.exitCode = code & 0xff
	}
	s.leaving = true
	return true
}
