package gate

import (
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// A wrapper is a program that runs the command in its operands.
type wrapper struct {
	names  string
	valued string // the options that take a value
	// harmless lists the options with which it changes nothing itself. It is ""
	// for a wrapper that a read-only agent may never use.
	harmless   string
	skip       int    // operands before the command
	inert      string // the options with which it runs nothing
	dirOptions string // the options that name a directory to start in
	script     string // the options whose value is a script
	// assigns means that NAME=VALUE operands may come first.
	assigns bool
	// joins means that the operands are joined into a script.
	joins bool
	// inShell means that the command runs in the calling shell.
	inShell bool
}

var wrappers = [...]wrapper{
	{
		names: "sudo", inert: "-l -e -v -V --list --edit", dirOptions: "-D --chdir", assigns: true,
		valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir --chroot --role --type --close-from",
	},
	{names: "doas pkexec run0", valued: "-u -C --user"},
	{names: "gosu su-exec chroot chrt taskset setarch", valued: "--userspec --groups", skip: 1},
	{
		names: "env", valued: "-u -C -S -a -P --unset --chdir --split-string --argv0", harmless: "-i -u -0",
		dirOptions: "-C --chdir", assigns: true,
	},
	{names: "command", harmless: "-p -v -V", inert: "-v -V", inShell: true},
	{names: "builtin noglob nocorrect", inShell: true},
	{names: "exec", valued: "-a"},
	{names: "nice", valued: "-n --adjustment", harmless: "-n"},
	{names: "ionice", valued: "-c -n --class --classdata", inert: "-p -P"},
	{names: "timeout gtimeout", valued: "-s -k --signal --kill-after", harmless: "-s -k --signal --kill-after --foreground", skip: 1},
	{names: "time", valued: "-f -o --format --output", harmless: "-p -v -f"},
	{names: "stdbuf", valued: "-i -o -e --input --output --error", harmless: "-i -o -e"},
	{names: "nohup setsid busybox toybox unbuffer fakeroot eatmydata caffeinate chronic prlimit setpriv valgrind linux32 linux64"},
	{names: "flock", valued: "-w -E -c --timeout --conflict-exit-code --command", skip: 1, script: "-c --command"},
	{names: "strace ltrace", valued: "-e -o -p -s -u -E -P"},
	{names: "unshare nsenter", valued: "-t -S -G -R --target --setuid --setgid"},
	{names: "systemd-run", valued: "-u -p -E --unit --property --uid --gid --setenv"},
	{names: "watch", valued: "-n --interval", joins: true},
}

func wrapperFor(program string) *wrapper {
	for i := range wrappers {
		if w := &wrappers[i]; strings.Contains(w.names, program) && argv.OneOf(program, w.names) {
			return w
		}
	}
	return nil
}

func (r *reader) unwrap(w *wrapper, a argv.Arguments, in trace.Input) string {
	if a.Has(w.inert) {
		if w.inShell { // command -v
			return a.Operand(0) + "\n"
		}
		return argv.Unknown
	}
	if !w.inShell {
		defer r.Undo(r.Mark())
	}
	if dir, ok := a.Value(w.dirOptions); ok {
		r.Chdir(dir)
	}
	command := a.Operands[min(w.skip, len(a.Operands)):]
	if text, ok := a.Value("-S --split-string"); ok && w.names == "env" {
		script := "env " + strings.ReplaceAll(text.Text, `\_`, " ")
		for _, arg := range command {
			script += " '" + strings.ReplaceAll(arg.Text, "'", `'\''`) + "'"
			if !r.Spend(len(script)) {
				script += argv.Unknown
				break
			}
		}
		return r.nested(script, in)
	}
	for w.assigns && len(command) > 0 {
		name, value, ok := strings.Cut(command[0].Text, "=")
		if !argv.Known(name) { // as in env $(cat .env) COMMAND
			r.MaySetAny()
		}
		if ok {
			r.Export(name, value)
		} else if name != "-" {
			break
		}
		command = command[1:]
	}
	switch script, ok := a.Value(w.script); {
	case ok:
		return r.nested(script.Text, in)
	case len(command) > 1 && argv.OneOf(command[0].Text, w.script):
		return r.nested(command[1].Text, in)
	case w.joins:
		return r.nested(argv.Joined(command), in)
	case len(command) == 0 && (a.Has("-s -i") && w.harmless == "" || w.skip > 0):
		r.source("/dev/stdin", in) // it starts a shell
	}
	if len(command) == 0 {
		return argv.Unknown
	}
	return r.run(command, in)
}
