package runner

import (
	"slices"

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
	box.Options

	// Agent names the agent whose limits apply. If empty, it is the configured one.
	Agent string
	// Client means that a model or an API client wrote the command.
	Client bool
	// Model means that the client is Zuno's own agent.
	Model bool
	// Conversation is who to ask for approval, or nil.
	Conversation *Conversation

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
	// Login and Errexit are -l and -e, and Params are $0, $1 and so on. Only a
	// POSIX shell takes them.
	Login, Errexit bool
	Params         []string
	// Wrap, if set, makes the argv in place of [ScriptArgs]. Around the text it may
	// put only Zuno's own code, which the gates and the log do not see.
	Wrap func(shell, text string) []string
}

func (s Script) spell() spelling {
	shell := Shell()
	var options []string
	if s.Login {
		options = append(options, "-l")
	}
	if s.Errexit {
		options = append(options, "-e")
	}
	wrap := s.Wrap
	if wrap == nil {
		wrap = ScriptArgs
	}
	args := append(slices.Insert(wrap(shell, s.Text), 1, options...), s.Params...)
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
