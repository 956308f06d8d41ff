// Package winshell reads cmd and PowerShell for the gate, and knows the paths and
// the destructive programs of Windows. It works on every system.
//
// A [Reader] cuts a script into simple commands and hands each to the gate. The
// gate hands back, through [Reader.Call], those that Windows may treat in its own way.
package winshell

import (
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// Reader adds what it finds to the state that it shares with the gate.
type Reader struct {
	*trace.State
	// Run reads one simple command, and returns what that prints.
	Run func(args []argv.Field, in trace.Input) string
}

// Start switches a new state to Windows' paths, with dir as the starting directory.
func (r *Reader) Start(dir string) {
	r.Windows, r.Paths = true, &windowsPaths
	r.Set(trace.DirVariable, r.Abs(dir))
	r.Home = r.Paths.RootHome
	if profile, ok := r.getenv("USERPROFILE"); ok {
		r.Home = r.Abs(profile)
	}
	if _, ok := trace.Getenv(r.Env, "HOME"); !ok { // Git's shell supplies it
		r.Set("HOME", r.Home)
	}
}

// Script reads text in the syntax of cmd or PowerShell.
func (r *Reader) Script(syntax trace.Syntax, text string) {
	if syntax == trace.Cmd {
		r.cmdScript(text)
	} else {
		r.powerShellScript(text)
	}
}

func (r *Reader) nested(syntax trace.Syntax, text string) {
	if r.Guessed || !argv.Known(text) {
		r.MarkIncomplete(trace.ComputedScript)
	}
	if !r.Spend(len(text)) {
		r.MarkIncomplete("it is too involved to follow")
		return
	}
	r.Script(syntax, text)
}

// Call reads what is particular to Windows and its shells. It reports
// false for a program that is the same everywhere. Index is the call's place in Calls.
func (r *Reader) Call(index int, program string, args []argv.Field, in trace.Input) (out string, done bool) {
	switch program {
	case "cmd":
		r.Calls[index].OnlyWraps = r.cmd(args, in)
	case "powershell", "pwsh":
		r.Calls[index].OnlyWraps = r.powerShell(args, in)
	case "forfiles", "runas", "wsl":
		r.MarkIncomplete("the command that " + program + " runs is not read")
	default:
		if r.harm(program, args, in) {
			break
		}
		if r.Syntax == trace.Sh {
			return "", false
		}
		return r.builtin(program, args, in)
	}
	return argv.Unknown, true
}

// Arg is a word whose wildcards are live even in quotes, since each
// program expands its own.
func Arg(text string) argv.Field {
	f := argv.Field{Text: text}
	if strings.ContainsAny(text, "*?") {
		f.Pattern = text
	}
	return f
}

func (r *Reader) redirectTo(target argv.Field, writes bool) {
	r.CheckHidden(target)
	if writes && target.Text != "" && !argv.OneOf(strings.ToLower(target.Text), "nul nul: con") {
		r.SideEffects = true
		r.CheckWrite("a redirection", target)
		r.Overwritten = append(r.Overwritten, r.HostPath(r.Abs(target.Text)))
	}
}
