package gate

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/shellparse"
)

// Following variables, loops, functions and nested scripts draws on an
// allowance, counted in bytes, so that reading stays linear in the command.
// What the allowance does not cover is unknown.
const (
	baseAllowance    = 256 << 10
	allowancePerByte = 4
	stepCost         = 16
	// maxNesting bounds wrappers, shells and function calls within each other.
	maxNesting = 32
)

// findings are what reading a command turned up.
type findings struct {
	calls []call
	// Each of these describes the first of its kind, or is "".
	catastrophe string
	destruction string
	doubt       string // why there may be commands that are not in calls
	hiddenPath  string
	// overwritten are the paths that redirections truncate.
	overwritten []string
	// sideEffects means that the shell itself may write or run something.
	sideEffects bool
	// plain means simple commands and literal words, and nothing else.
	plain bool
}

// A call is one simple command. A wrapper and what it wraps are one call each.
type call struct {
	args []field
	dir  string
	// disguised means that the script changed what the name may stand for.
	disguised bool
	// transparent marks a wrapper or shell that does nothing but run other calls.
	transparent bool
	syntax      Syntax
	// windows means that letter case and an extension such as .exe do not count.
	windows bool
}

// program is the base name, which is all that tells what a command does.
func (c call) program() string {
	switch name := c.args[0].text; {
	case c.syntax == PowerShell && !strings.Contains(name, "."):
		return cmdlet(windowsName(name))
	case c.windows:
		return windowsName(name)
	default:
		return path.Base(name)
	}
}

// reader follows a command as a shell would, and runs nothing.
type reader struct {
	findings
	scope
	recursion
	paths  *pathTable
	home   string
	hidden func(string) bool

	allowance, nesting int
	// substituted is what the latest process substitution prints.
	substituted string
	// redirected is set once PATH or the like has been assigned.
	redirected bool
	// testing is set while the words of a test are expanded.
	testing bool
	// guessing is set once a variable that the script set has been expanded.
	guessing bool
	// salvaging is set while text that did not parse is searched.
	salvaging bool
	// bash is set while the shell is known to be bash.
	bash bool
	// syntax is that of the script being read.
	syntax  Syntax
	windows bool
}

// input is a command's standard input.
type input struct {
	text string
	// fed means that the command itself supplies it, by a pipe or a here-document.
	fed bool
}

func read(c Command, hidden func(string) bool) *findings {
	r := &reader{paths: &unixPaths, hidden: hidden, allowance: baseAllowance + allowancePerByte*len(c.Script)}
	r.plain, r.bash = true, c.Bash
	r.scope = scope{env: c.Env, values: map[string][]string{dirVariable: {filepath.ToSlash(c.Dir)}, argsVariable: nil}}
	if r.home, _ = getenv(c.Env, "HOME"); !path.IsAbs(r.home) {
		r.home = filepath.ToSlash(paths.Home())
	}
	if r.home = path.Clean(r.home); c.Windows {
		r.startOnWindows(c)
	}
	for _, entry := range c.Overrides {
		r.override(entry)
	}
	if len(c.Args) == 0 {
		r.scriptIn(c.Syntax, c.Script)
		return &r.findings
	}
	if c.Windows {
		r.syntax = Cmd // for what a leading slash means
	}
	args := make([]field, len(c.Args))
	for i, arg := range c.Args {
		if args[i].text = arg; c.Windows {
			args[i] = windowsField(arg)
		}
		r.allowance += allowancePerByte * len(arg)
	}
	r.mention(args...)
	r.run(args, input{})
	return &r.findings
}

func (r *reader) afford(cost int) bool {
	if cost > r.allowance {
		return false
	}
	r.allowance -= cost
	return true
}

func (r *reader) suspect(why string) { r.doubt = cmp.Or(r.doubt, why) }

// script reads shell text, and returns what it prints, as the methods below do.
func (r *reader) script(text string, in input) string {
	defer r.speak(Sh)()
	readings := shellparse.Readings(text)
	if !r.bash && !r.salvaging {
		for _, other := range readings[1:] {
			r.asDash(other, in)
		}
	}
	out := r.list(readings[0].List, in)
	if err := readings[0].Err; err != nil {
		r.suspect("the script cannot be parsed (" + err.Error() + ")")
		r.salvage(text)
		return unknown
	}
	return out
}

// asDash adds what dash would run, and leaves the shell's state as it was.
func (r *reader) asDash(reading shellparse.Reading, in input) {
	guessing, opaque, exits := r.guessing, r.opaque, r.exits
	r.subshell(reading.List, in)
	r.guessing, r.opaque, r.exits, r.plain = guessing, opaque, exits, false
	if reading.Err != nil {
		r.suspect("the script is for bash, and sh may read it otherwise (" + reading.Err.Error() + ")")
	}
}

// nested reads a script that is the argument or the input of a command.
func (r *reader) nested(text string, in input) string {
	if r.guessing || !known(text) {
		r.suspect(computedScript)
	}
	if !known(text) {
		defer func() { r.opaque = true }()
	}
	if !r.afford(len(text)) {
		r.suspect("it is too involved to follow")
		r.salvage(text)
		return unknown
	}
	return r.script(strings.ReplaceAll(text, "\x00", ""), in)
}

// salvage looks for catastrophes in text whose structure is not known. Quotes
// are dropped, and whatever follows an operator is taken to be a command.
func (r *reader) salvage(text string) {
	if r.salvaging {
		return
	}
	nesting := r.nesting
	r.salvaging, r.nesting = true, 0
	text = strings.NewReplacer(`"`, "", `'`, "", "\\\n", "", `\`, "").Replace(text)
	for piece := range strings.FieldsFuncSeq(text, func(c rune) bool { return strings.ContainsRune("\n;&|()`", c) }) {
		words := strings.Fields(piece)
		for len(words) > 0 && among(words[0], "{ } ! if then elif else fi while until do done esac eval") {
			words = words[1:]
		}
		r.script(strings.Join(words, " "), input{})
	}
	r.salvaging, r.nesting = false, nesting
}

func (r *reader) subshell(list shellparse.List, in input) string {
	defer r.undo(len(r.trail))
	return r.list(list, in)
}

// maybe reads code that may not run.
func (r *reader) maybe(read func()) {
	mark := len(r.trail)
	r.guards++
	read()
	r.guards--
	r.blur(mark)
}

// later reads code that runs at another time, when variables have other values.
func (r *reader) later(read func()) {
	now := r.scope
	r.scope = scope{env: now.env, opaque: true, values: map[string][]string{dirVariable: {unknown}, argsVariable: {unknown}}}
	read()
	r.scope = now
}

func (r *reader) list(list shellparse.List, in input) string {
	var out strings.Builder
	before := shellparse.Then
	for _, pipeline := range list {
		switch before {
		case shellparse.Or:
			r.maybe(func() { r.pipeline(pipeline, in) })
			out.WriteString(unknown)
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

func (r *reader) pipeline(p shellparse.Pipeline, in input) (out string) {
	if len(p.Commands) == 1 && p.Next != shellparse.Background {
		return r.command(p.Commands[0], in)
	}
	r.forks++
	for _, command := range p.Commands {
		mark := len(r.trail)
		out = r.command(command, in)
		in = input{out, true}
		r.undo(mark)
	}
	r.forks--
	return out
}

func (r *reader) command(c *shellparse.Command, in input) string {
	if c.Kind != shellparse.Simple || len(c.Assigns)+len(c.Redirects) > 0 {
		r.plain = false
	}
	for _, redirect := range c.Redirects {
		in = r.redirect(redirect, in)
	}
	switch c.Kind {
	case shellparse.Simple:
		return r.simple(c, in)
	case shellparse.Group:
		return r.list(slices.Concat(c.Bodies...), in) // an unfinished command may have no body
	case shellparse.Subshell, shellparse.Coproc:
		return r.subshell(slices.Concat(c.Bodies...), in)
	case shellparse.Function:
		r.define(c)
		return ""
	case shellparse.For:
		r.loop(c, in)
	case shellparse.While, shellparse.Until, shellparse.If:
		r.branches(c, in)
	case shellparse.Case, shellparse.Test, shellparse.Calculation:
		r.sideEffects = r.sideEffects || c.Kind == shellparse.Test // [[ a -eq b ]] is arithmetic
		r.mention(r.expandTest(c.Words)...)
		for _, body := range c.Bodies {
			r.maybe(func() { r.list(body, in) })
		}
	}
	return unknown
}

func (r *reader) expandTest(words []shellparse.Word) []field {
	defer func(was bool) { r.testing = was }(r.testing)
	r.testing = true
	return r.expand(words...)
}

func (r *reader) branches(c *shellparse.Command, in input) {
	for i, body := range c.Bodies {
		switch {
		case i == 0:
			r.list(body, in)
		case c.Kind == shellparse.While && isEndless(c.Bodies[0]):
			mark := len(r.trail)
			r.endless++
			r.list(body, in)
			r.endless--
			r.blur(mark)
		default:
			r.maybe(func() { r.list(body, in) })
		}
	}
}

func isEndless(condition shellparse.List) bool {
	return len(condition) == 1 && len(condition[0].Commands) == 1 && among(condition[0].Commands[0].Source, ": true")
}

// loop reads a for loop's body once for each value.
func (r *reader) loop(c *shellparse.Command, in input) {
	values := r.expand(c.Words...)
	r.mention(values...)
	if len(values) == 0 || !r.afford((len(values)-1)*len(c.Source)) {
		values = []field{unknownField()}
	}
	r.maybe(func() {
		for _, value := range patterns(values) {
			r.assign(c.Name, value)
			for _, body := range c.Bodies {
				r.list(body, in)
			}
		}
	})
}

func (r *reader) redirect(redirect *shellparse.Redirect, in input) input {
	if redirect.Op == shellparse.HereDoc || redirect.Op == shellparse.HereString {
		return input{r.expandWhole(redirect.Target) + "\n", true}
	}
	for _, target := range r.expand(redirect.Target) {
		r.mention(target)
		switch {
		case redirect.Op == shellparse.Read && target.text == substitutedFile:
			in = input{r.substituted, true}
		case redirect.Op == shellparse.Read:
			in = input{unknown, strings.HasPrefix(target.text, "/dev/tcp/")}
		case redirect.Op == shellparse.DupRead:
			in = input{unknown, true}
		case redirect.Op == shellparse.DupWrite && strings.Trim(target.text, "0123456789-") == "":
		case among(target.text, "/dev/null /dev/stdout /dev/stderr /dev/tty"):
		default:
			r.sideEffects = true
			if r.writes("a redirection", target); redirect.Op == shellparse.Write {
				r.overwritten = append(r.overwritten, r.onHost(r.resolve(target.text)))
			}
		}
	}
	return in
}

func (r *reader) simple(c *shellparse.Command, in input) string {
	var args []field
	name := ""
	if len(c.Words) > 0 {
		name, _ = c.Words[0].Literal()
	}
	switch name {
	case "[", "test", "[[":
		args = r.expandTest(c.Words)
	case "export", "local", "declare", "typeset", "readonly":
		for _, word := range c.Words { // their assignments are not split
			args = append(args, field{text: r.expandDeclaration(word)})
		}
	default:
		args = r.expand(c.Words...)
	}
	if slices.ContainsFunc(c.Words, func(w shellparse.Word) bool { _, ok := w.Literal(); return !ok }) {
		r.plain = false
		if _, literal := c.Words[0].Literal(); !literal {
			r.suspect(computedName) // even if it came to nothing here
		}
	}
	if r.plain && !r.bash && hasBraceExpansion(c.Words, args) {
		r.plain = false // dash has none
	}
	r.mention(args...)
	mark, redirected := len(r.trail), r.redirected
	for _, assign := range c.Assigns {
		r.assignment(assign, len(args) > 0)
	}
	if len(args) == 0 {
		return ""
	}
	if len(c.Assigns) > 0 && name != "eval" {
		defer func() { r.undo(mark); r.redirected = redirected }()
	}
	out := r.run(args, in)
	if body := r.functions[args[0].text]; body != nil {
		r.invoke(body, patterns(args[1:]), in)
		return unknown
	}
	return out
}
