package runner

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/sys/winexec"
)

// Request is a command for an agent to run.
type Request struct {
	Program Program
	// Dir is absolute, or counts from the workspace. If empty, it is the current
	// directory if that is in the workspace, and otherwise the workspace.
	Dir string
	// Env holds only what differs from this process's environment.
	Env []string
	// Environ, unless it is nil, takes the place of this process's environment.
	Environ []string
	// Warn, if set, is told of removed variables in place of the Runner's.
	Warn func(string)
	box.Options

	// Agent names the agent whose limits apply. If empty, it is the configured one.
	Agent string
	// Client means that a model or an API client wrote the command.
	Client bool
	// Model means that the client is Zuno's own agent.
	Model bool
	// Conversation is who to ask for approval, or nil.
	Conversation *Conversation

	// Shell, if set, is the state that the Program's Wrap gives the shell.
	Shell *ShellState

	// GitWrite grants this command write access to Git's metadata.
	GitWrite bool
	// Redact removes credentials from the output. For a client it is always on.
	Redact bool

	// service is set by [Runner.PrepareService].
	service bool
}

func (r Request) caller() caller {
	return caller{agent: r.Agent, client: r.Client, model: r.Model, conversation: r.Conversation}
}

// Program is what to run: an [Argv] or a [Script].
type Program interface{ spell() spelling }

// spelling is a program in each of the forms that it is read in. They are made
// together, so they cannot disagree.
type spelling struct {
	// args are what starts, and logged is what the audit log shows.
	args, logged []string
	// script, if set, is all that the shell in args[0] runs. The gates then read it in place of args.
	script string
}

// Argv is a program and its arguments.
type Argv []string

func (a Argv) spell() spelling { return spelling{args: a, logged: a} }

// Script is text for [Shell] to run.
type Script struct {
	Text string
	// Shell, if set, is another process's [Shell].
	Shell string
	// Login and Errexit are -l and -e, and Params are $0, $1 and so on. Only a
	// POSIX shell takes them.
	Login, Errexit bool
	Params         []string
	// Wrap, if set, makes the argv in place of [ScriptArgs]. Around the text it may
	// put only Zuno's own code, which the gates and the log do not see.
	Wrap func(shell, text string) []string
}

func (s Script) spell() spelling {
	shell := s.Shell
	if shell == "" {
		shell = Shell()
	}
	var options []string
	if s.Login {
		options = append(options, "-l")
	}
	if s.Errexit {
		options = append(options, "-e")
	}
	var args []string
	switch params := s.Params; {
	case s.Wrap != nil:
		args = append(s.Wrap(shell, s.Text), params...)
	case len(s.Text) > maxArgument && len(s.Text) <= gate.MaxScriptBytes && gate.SyntaxOf(shell) == gate.Sh:
		if len(params) == 0 {
			params = []string{shell}
		}
		args = append(longScriptArgs(shell, s.Text, params[0]), params[1:]...)
	default:
		args = append(ScriptArgs(shell, s.Text), params...)
	}
	args = slices.Insert(args, 1, options...)
	// The text alone would not show a profile or the parameters.
	if s.Login || len(s.Params) > 0 || s.Text == "" {
		return Argv(args).spell()
	}
	return spelling{args: args, logged: slices.Concat([]string{shell}, options, []string{"-c", s.Text}), script: s.Text}
}

// ScriptArgs is the argv that runs text in a shell.
func ScriptArgs(shell, text string) []string {
	switch gate.SyntaxOf(shell) {
	case gate.Cmd:
		return append([]string{shell}, winexec.CmdArgs(text)...)
	case gate.PowerShell:
		return append([]string{shell}, winexec.PowerShellArgs(text)...)
	default:
		return []string{shell, "-c", "--", text}
	}
}

// maxArgument is the most that Linux passes as one argument.
const maxArgument = 128<<10 - 1

// Pieces cuts text into arguments, for a shell to join. No character is split.
func Pieces(text string) (pieces []string) {
	for len(text) > maxArgument {
		end := maxArgument
		for end > maxArgument-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return append(pieces, text)
}

// longScriptArgs is [ScriptArgs] for text that is too long for one argument, with
// name as $0. The shell joins the pieces and drops them from its parameters.
// That takes no file, descriptor or variable, and leaves the lines' numbers alone.
func longScriptArgs(shell, text, name string) []string {
	pieces := Pieces(text)
	var joined strings.Builder
	for i := range pieces {
		joined.WriteString("${" + strconv.Itoa(i+1) + "}")
	}
	joiner := `eval "shift ` + strconv.Itoa(len(pieces)) + ";" + joined.String() + `"`
	return append([]string{shell, "-c", "--", joiner, name}, pieces...)
}
