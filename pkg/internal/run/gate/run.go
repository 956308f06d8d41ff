package gate

import (
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/run/gate/winshell"
)

// run reads one simple command, and whatever that would run in turn.
func (r *reader) run(args []argv.Field, in trace.Input) string {
	if len(args) == 0 {
		return ""
	}
	if r.Nesting >= trace.MaxNesting {
		r.MarkIncomplete("it nests too deeply to follow")
		r.scanUnparsed(argv.Joined(args))
		return argv.Unknown
	}
	r.Nesting++
	defer func() { r.Nesting-- }()

	c, index := trace.Call{Args: args, Dir: r.Dir(), Shadowed: r.Shadowed, Syntax: r.Syntax, Windows: r.Windows || r.Syntax != Sh}, len(r.Calls)
	if c.Program = path.Base(args[0].Text); c.Windows {
		c.Program = winshell.ProgramName(args[0].Text, c.Syntax)
	}
	defer func(outer int) { r.Current = outer }(r.Current)
	r.Calls, r.Current = append(r.Calls, c), index
	if name := args[0]; !argv.Known(name.Text) || name.Pattern != "" || strings.HasPrefix(name.Text, "=") {
		r.MarkIncomplete(trace.ComputedName) // zsh looks =NAME up on PATH
		r.runUnnamed(args[1:], in)
		return argv.Unknown
	} else if name.Computed {
		r.MarkIncomplete(trace.ComputedName)
	}
	program, rest := c.Program, args[1:]
	if c.Windows {
		if out, done := r.windowsShells.Call(index, program, rest, in); done {
			return out
		}
	}
	// Only a builtin's script is sure to stay in this shell.
	defer func(was bool) { r.bash = was }(r.bash)
	r.bash = program == "bash" || r.bash && argv.OneOf(program, "eval . source trap alias")
	if w := wrapperFor(program); w != nil {
		a := argv.ScanLeading(rest, w.valued)
		r.Calls[index].OnlyWraps = w.harmless != "" && a.Only(w.harmless)
		return r.unwrap(w, a, in)
	}
	switch program {
	case "sh", "bash", "dash", "zsh", "ksh", "ash", "mksh", "rbash", "fish", "csh", "tcsh":
		out, seen := r.shell(rest, in)
		r.Calls[index].OnlyWraps = seen
		return out
	case "su", "runuser", "script", "sg":
		r.switchUser(program, rest, in)
	case "xargs", "parallel":
		r.Calls[index].OnlyWraps = program == "xargs"
		r.xargs(rest, in)
	case "find":
		return r.find(rest)
	default:
		r.harm(program, rest)
		r.builtin(program, rest, in)
		return r.printed(program, rest, in)
	}
	return argv.Unknown
}

// runUnnamed reads the arguments of an unknown program, which may be a wrapper or rm.
func (r *reader) runUnnamed(args []argv.Field, in trace.Input) {
	if a := argv.Scan(args, ""); a.Has("-r -R --recursive") && a.Has("-f --force") {
		r.harm("rm", args)
	}
	r.run(args, in)
}

// runInChild reads a command in a process of its own.
func (r *reader) runInChild(args []argv.Field, in trace.Input) {
	defer r.Undo(r.Mark())
	r.run(args, in)
}

// shell reads a call of a shell, and reports whether all that it runs was seen.
func (r *reader) shell(args []argv.Field, in trace.Input) (out string, seen bool) {
	args = slices.Clone(args)
	for i := 0; i < len(args) && (i == 0 || args[i-1].Text != "-c"); i++ {
		if rest, ok := strings.CutPrefix(args[i].Text, "+"); ok {
			args[i].Text = "-" + rest
		}
	}
	a := argv.ScanLeading(args, "-o -O --rcfile --init-file")
	if a.Operand(0) == "-" {
		a.Operands = a.Operands[1:]
	}
	defer r.Undo(r.Mark())
	switch {
	case a.Has("-c --command"):
		if len(a.Operands) == 0 {
			return argv.Unknown, false
		}
		r.Set("0", a.Operand(1))
		r.Set(trace.ArgsVariable, asValues(a.Operands[min(2, len(a.Operands)):])...)
		return r.nested(a.Operand(0), in), a.Only("-c -l -e -u -x -o --login --norc --noprofile")
	case a.Has("-n --version --help"):
	case len(a.Operands) == 0 || a.Has("-s"):
		r.Set(trace.ArgsVariable, asValues(a.Operands)...)
		r.source("/dev/stdin", in)
	case !argv.Known(a.Operand(0)): // it may be -c
		r.MarkIncomplete(trace.ComputedScript)
	default:
		r.source(a.Operand(0), in)
	}
	return argv.Unknown, false
}

// asValues turns fields into the values of variables.
func asValues(fields []argv.Field) []string {
	values := argv.Texts(fields)
	for i, f := range fields {
		if f.Pattern != "" {
			values[i] = argv.GlobMark + f.Pattern
		}
	}
	return values
}

// source reads a script from a file, if the command itself supplies its text.
// Any other file is a program like the rest, and is not opened.
func (r *reader) source(file string, in trace.Input) {
	switch {
	case file == substitutedFile:
		r.nested(r.substituted, trace.Input{})
	case in.Fed && argv.OneOf(file, "/dev/stdin /dev/fd/0 /proc/self/fd/0"):
		r.nested(in.Text, trace.Input{})
	}
}

func (r *reader) switchUser(program string, args []argv.Field, in trace.Input) {
	defer r.Undo(r.Mark())
	a := argv.Scan(args, "-c --command --session-command -s --shell -g --group -G -u --user -w")
	switch script, ok := a.Value("-c --command --session-command"); {
	case ok:
		r.nested(script.Text, in)
	case program == "sg":
		r.nested(a.Operand(1), in)
	case a.Has("-u --user"):
		r.run(argv.ScanLeading(args, "-u --user -g --group -G").Operands, in)
	default:
		r.source("/dev/stdin", in)
	}
}
