package gate

import (
	"cmp"
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/text/shellparse"
)

func (r *reader) subshell(list shellparse.List, in trace.Input) string {
	defer r.Undo(r.Mark())
	return r.list(list, in)
}

// conditional reads code that may not run.
func (r *reader) conditional(read func()) {
	mark := r.Mark()
	r.guards++
	read()
	r.guards--
	r.Forget(mark)
}

func (r *reader) list(list shellparse.List, in trace.Input) string {
	var out strings.Builder
	before := shellparse.Then
	for _, pipeline := range list {
		switch before {
		case shellparse.Or:
			r.conditional(func() { r.pipeline(pipeline, in) })
			out.WriteString(argv.Unknown)
		case shellparse.And: // taken to run, since success is the usual case
			r.guards++
			out.WriteString(r.pipeline(pipeline, in))
			r.guards--
		default:
			out.WriteString(r.pipeline(pipeline, in))
		}
		before = pipeline.Next
	}
	return out.String()
}

func (r *reader) pipeline(p shellparse.Pipeline, in trace.Input) (out string) {
	if len(p.Commands) == 1 && p.Next != shellparse.Background {
		return r.command(p.Commands[0], in)
	}
	r.forks++
	for _, command := range p.Commands {
		mark := r.Mark()
		out = r.command(command, in)
		in = trace.Input{Text: out, Fed: true}
		r.Undo(mark)
	}
	r.forks--
	return out
}

func (r *reader) command(c *shellparse.Command, in trace.Input) string {
	if c.Kind != shellparse.Simple || len(c.Assigns)+len(c.Redirects) > 0 {
		r.Plain = false
	}
	for _, redirect := range c.Redirects {
		in = r.redirect(redirect, in)
	}
	switch c.Kind {
	case shellparse.Simple:
		return r.simple(c, in)
	case shellparse.Group:
		return r.list(slices.Concat(c.Bodies...), in) // an unfinished command may have no body
	case shellparse.Coproc:
		r.Set(cmp.Or(c.Name, "COPROC"), argv.Unknown)
		r.Set(cmp.Or(c.Name, "COPROC")+"_PID", argv.Unknown)
		fallthrough
	case shellparse.Subshell:
		return r.subshell(slices.Concat(c.Bodies...), in)
	case shellparse.Function:
		r.define(c)
		return ""
	case shellparse.For:
		r.loop(c, in)
	case shellparse.While, shellparse.Until, shellparse.If:
		r.branches(c, in)
	case shellparse.Case, shellparse.Test, shellparse.Calculation:
		r.SideEffects = r.SideEffects || c.Kind == shellparse.Test // [[ a -eq b ]] is arithmetic
		r.CheckHidden(r.expandTest(c.Words)...)
		for _, body := range c.Bodies {
			r.conditional(func() { r.list(body, in) })
		}
	}
	return argv.Unknown
}

func (r *reader) expandTest(words []shellparse.Word) []argv.Field {
	defer func(was bool) { r.testing = was }(r.testing)
	r.testing = true
	return r.expand(words...)
}

func (r *reader) branches(c *shellparse.Command, in trace.Input) {
	for i, body := range c.Bodies {
		switch {
		case i == 0:
			r.list(body, in)
		case c.Kind == shellparse.While && isEndless(c.Bodies[0]):
			mark := r.Mark()
			r.endless++
			r.list(body, in)
			r.endless--
			r.Forget(mark)
		default:
			r.conditional(func() { r.list(body, in) })
		}
	}
}

func isEndless(condition shellparse.List) bool {
	return len(condition) == 1 && len(condition[0].Commands) == 1 && argv.OneOf(condition[0].Commands[0].Source, ": true")
}

// loop reads a for loop's body once for each value.
func (r *reader) loop(c *shellparse.Command, in trace.Input) {
	values := r.expand(c.Words...)
	r.CheckHidden(values...)
	if len(values) == 0 || !r.Spend((len(values)-1)*len(c.Source)) {
		values = []argv.Field{argv.UnknownField()}
	}
	r.conditional(func() {
		for _, value := range asValues(values) {
			r.Assign(c.Name, value)
			for _, body := range c.Bodies {
				r.list(body, in)
			}
		}
	})
}

func (r *reader) redirect(redirect *shellparse.Redirect, in trace.Input) trace.Input {
	if name, ok := strings.CutPrefix(redirect.Descriptor, "{"); ok { // the shell picks a number
		r.Assign(strings.TrimSuffix(name, "}"), argv.Unknown)
	}
	if redirect.Op == shellparse.HereDoc || redirect.Op == shellparse.HereString {
		return trace.Input{Text: r.expandWhole(redirect.Target) + "\n", Fed: true}
	}
	for _, target := range r.expand(redirect.Target) {
		r.CheckHidden(target)
		switch {
		case redirect.Op == shellparse.Read && target.Text == substitutedFile:
			in = trace.Input{Text: r.substituted, Fed: true}
		case redirect.Op == shellparse.Read:
			in = trace.Input{Text: argv.Unknown, Fed: strings.HasPrefix(target.Text, "/dev/tcp/")}
		case redirect.Op == shellparse.DupRead:
			in = trace.Input{Text: argv.Unknown, Fed: true}
		case redirect.Op == shellparse.DupWrite && strings.Trim(target.Text, "0123456789-") == "":
		case argv.OneOf(target.Text, "/dev/null /dev/stdout /dev/stderr /dev/tty"):
		default:
			r.SideEffects = true
			if r.CheckWrite("a redirection", target); redirect.Op == shellparse.Write {
				r.Overwritten = append(r.Overwritten, r.HostPath(r.Abs(target.Text)))
			}
		}
	}
	return in
}

func (r *reader) simple(c *shellparse.Command, in trace.Input) string {
	var args []argv.Field
	name, plain := "", !slices.ContainsFunc(c.Words, func(w shellparse.Word) bool { _, ok := w.Literal(); return !ok })
	if len(c.Words) > 0 {
		name, _ = c.Words[0].Literal()
	}
	switch {
	case argv.OneOf(name, "[ test [["):
		args = r.expandTest(c.Words)
	case argv.OneOf(name, declarers):
		for _, word := range c.Words {
			args = append(args, r.expandDeclaration(word)...)
		}
	default:
		args, plain = r.expandCall(c.Words)
	}
	if !plain {
		r.Plain = false
		if _, literal := c.Words[0].Literal(); !literal {
			r.MarkIncomplete(trace.ComputedName) // even if it came to nothing here
		}
	}
	if r.Plain && !r.bash && hasBraceExpansion(c.Words, args) {
		r.Plain = false // dash has none
	}
	r.CheckHidden(args...)
	mark, redirected := r.Mark(), r.Shadowed
	for _, assign := range c.Assigns {
		r.assignment(assign, len(args) > 0)
	}
	if len(args) == 0 {
		return ""
	}
	if len(c.Assigns) > 0 && name != "eval" {
		// The assignments are for this command alone, but what it sets stays, as in IFS= read x.
		defer func(assigned int, shadowed bool) {
			r.UndoBetween(mark, assigned)
			r.Shadowed = redirected || r.Shadowed && !shadowed
		}(r.Mark(), r.Shadowed)
	}
	aliased := r.expandAlias(c.Words[0], args[1:], in)
	out := r.run(args, in)
	if aliased {
		out = argv.Unknown
	}
	if body := r.functions[args[0].Text]; body != nil {
		r.Plain = false
		r.invoke(body, asValues(args[1:]), in)
		return argv.Unknown
	}
	return out
}
