package gate

import (
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/run/gate/winshell"
	"zuno/pkg/internal/text/shellparse"
)

// reader follows a command as a Unix shell would, and runs nothing.
type reader struct {
	*trace.State
	recursion
	windowsShells winshell.Reader

	// substituted is what the latest process substitution prints.
	substituted string
	// testing is set while the words of a test are expanded.
	testing bool
	// inUnparsed is set while text that did not parse is searched.
	inUnparsed bool
	// bash is set while the shell is known to be bash.
	bash bool
	// aliases are those that were carried, less any that is being expanded.
	aliases map[string]string
}

// read follows c to its end. Hidden may be nil.
func read(c Command, hidden func(string) bool) *trace.Findings {
	size := len(c.Script)
	for _, arg := range c.Args {
		size += len(arg)
	}
	r := &reader{State: trace.New(c.Dir, c.Env, size, hidden), bash: c.Bash}
	r.FinalEnv = c.FinalEnv
	r.windowsShells = winshell.Reader{State: r.State, Run: r.run}
	if c.Windows {
		r.windowsShells.Start(c.Dir)
	}
	for _, entry := range c.Overrides {
		r.override(entry)
	}
	r.carry(c.Carried)
	switch {
	case len(c.Args) > 0:
		r.readArgs(c.Args)
	case c.Syntax == Sh:
		r.script(c.Script, trace.Input{})
	default:
		r.windowsShells.Script(c.Syntax, c.Script)
	}
	return &r.Findings
}

// readArgs reads a command that no shell interprets.
func (r *reader) readArgs(words []string) {
	if r.Windows {
		r.Syntax = Cmd // for what a leading slash means
	}
	args := make([]argv.Field, len(words))
	for i, word := range words {
		if args[i].Text = word; r.Windows {
			args[i] = winshell.Arg(word)
		}
	}
	r.CheckHidden(args...)
	r.run(args, trace.Input{})
}

// script reads shell text, and returns what it prints, as the methods below do.
func (r *reader) script(text string, in trace.Input) string {
	defer r.UseSyntax(Sh)()
	readings := shellparse.Readings(text)
	if !r.bash && !r.inUnparsed {
		for _, other := range readings[1:] {
			r.asDash(other, in)
		}
	}
	out := r.list(readings[0].List, in)
	if err := readings[0].Err; err != nil {
		r.MarkIncomplete("the script cannot be parsed (" + err.Error() + ")")
		r.scanUnparsed(text)
		return argv.Unknown
	}
	return out
}

// asDash adds what dash would run, and leaves the shell's state as it was.
func (r *reader) asDash(reading shellparse.Reading, in trace.Input) {
	guessing, opaque, exits := r.Guessed, r.Opaque, r.exits
	r.subshell(reading.List, in)
	r.Guessed, r.Opaque, r.exits, r.Plain = guessing, opaque, exits, false
	if reading.Err != nil {
		r.MarkIncomplete("the script is for bash, and sh may read it otherwise (" + reading.Err.Error() + ")")
	}
}

// nested reads a script that is the argument or the input of a command.
func (r *reader) nested(text string, in trace.Input) string {
	if r.Guessed || !argv.Known(text) {
		r.MarkIncomplete(trace.ComputedScript)
	}
	if !argv.Known(text) {
		defer r.MaySetAny()
	}
	if !r.Spend(len(text)) {
		r.MarkIncomplete("it is too involved to follow")
		r.scanUnparsed(text)
		return argv.Unknown
	}
	return r.script(strings.ReplaceAll(text, "\x00", ""), in)
}

// scanUnparsed looks for catastrophes in text whose structure is not known. Quotes
// are dropped, and whatever follows an operator is taken to be a command.
func (r *reader) scanUnparsed(text string) {
	if r.inUnparsed {
		return
	}
	nesting := r.Nesting
	r.inUnparsed, r.Nesting = true, 0
	text = strings.NewReplacer(`"`, "", `'`, "", "\\\n", "", `\`, "").Replace(text)
	for piece := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune("\n;&|()`", c) }) {
		words := strings.Fields(piece)
		for len(words) > 0 && argv.OneOf(words[0], "{ } ! if then elif else fi while until do done esac eval") {
			words = words[1:]
		}
		r.script(strings.Join(words, " "), trace.Input{})
	}
	r.inUnparsed, r.Nesting = false, nesting
}
