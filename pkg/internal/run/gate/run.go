package gate

import (
	"path"
	"slices"
	"strings"
)

const (
	computedName   = "a command's name is computed"
	computedScript = "a script in it is computed"
)

// run reads one simple command, and whatever that would run in turn.
func (r *reader) run(args []field, in input) string {
	if len(args) == 0 {
		return ""
	}
	if r.nesting >= maxNesting {
		r.suspect("it nests too deeply to follow")
		r.salvage(joined(args))
		return unknown
	}
	r.nesting++
	defer func() { r.nesting-- }()

	c, index := call{args: args, dir: r.dir(), disguised: r.redirected, syntax: r.syntax, windows: r.windows || r.syntax != Sh}, len(r.calls)
	r.calls = append(r.calls, c)
	if name := args[0]; !known(name.text) || name.pattern != "" || strings.HasPrefix(name.text, "=") {
		r.suspect(computedName) // zsh looks =NAME up on PATH
		r.runUnnamed(args[1:], in)
		return unknown
	} else if name.computed {
		r.suspect(computedName)
	}
	program, rest := c.program(), args[1:]
	if c.windows {
		if out, done := r.runOnWindows(index, program, rest, in); done {
			return out
		}
	}
	// Only a builtin's script is sure to stay in this shell.
	defer func(was bool) { r.bash = was }(r.bash)
	r.bash = program == "bash" || r.bash && among(program, "eval . source trap alias")
	if w := wrapperFor(program); w != nil {
		a := scanLeading(rest, w.valued)
		r.calls[index].transparent = w.harmless != "" && a.only(w.harmless)
		return r.unwrap(w, a, in)
	}
	switch program {
	case "sh", "bash", "dash", "zsh", "ksh", "ash", "mksh", "rbash", "fish", "csh", "tcsh":
		out, seen := r.shell(rest, in)
		r.calls[index].transparent = seen
		return out
	case "su", "runuser", "script", "sg":
		r.switchUser(program, rest, in)
	case "xargs", "parallel":
		r.calls[index].transparent = program == "xargs"
		r.xargs(rest, in)
	case "find":
		return r.find(rest)
	default:
		r.harm(program, rest)
		r.builtin(program, rest, in)
		return r.printed(program, rest, in)
	}
	return unknown
}

// runUnnamed reads the arguments of an unknown program, which may be a wrapper or rm.
func (r *reader) runUnnamed(args []field, in input) {
	if a := scanAll(args, ""); a.has("-r -R --recursive") && a.has("-f --force") {
		r.harm("rm", args)
	}
	r.run(args, in)
}

// apart reads a command in a process of its own.
func (r *reader) apart(args []field, in input) {
	defer r.undo(len(r.trail))
	r.run(args, in)
}

// shell reads a call of a shell, and reports whether all that it runs was seen.
func (r *reader) shell(args []field, in input) (out string, seen bool) {
	args = slices.Clone(args)
	for i := 0; i < len(args) && (i == 0 || args[i-1].text != "-c"); i++ {
		if rest, ok := strings.CutPrefix(args[i].text, "+"); ok {
			args[i].text = "-" + rest
		}
	}
	a := scanLeading(args, "-o -O --rcfile --init-file")
	if a.operand(0) == "-" {
		a.operands = a.operands[1:]
	}
	defer r.undo(len(r.trail))
	switch {
	case a.has("-c --command"):
		if len(a.operands) == 0 {
			return unknown, false
		}
		r.set("0", a.operand(1))
		r.set(argsVariable, patterns(a.operands[min(2, len(a.operands)):])...)
		return r.nested(a.operand(0), in), a.only("-c -l -e -u -x -o --login --norc --noprofile")
	case a.has("-n --version --help"):
	case len(a.operands) == 0 || a.has("-s"):
		r.set(argsVariable, patterns(a.operands)...)
		r.source("/dev/stdin", in)
	case !known(a.operand(0)): // it may be -c
		r.suspect(computedScript)
	default:
		r.source(a.operand(0), in)
	}
	return unknown, false
}

// patterns turns fields into the values of variables.
func patterns(fields []field) []string {
	values := texts(fields)
	for i, f := range fields {
		if f.pattern != "" {
			values[i] = globbed + f.pattern
		}
	}
	return values
}

// source reads a script from a file, if the command itself supplies its text.
// Any other file is a program like the rest, and is not opened.
func (r *reader) source(file string, in input) {
	switch {
	case file == substitutedFile:
		r.nested(r.substituted, input{})
	case in.fed && among(file, "/dev/stdin /dev/fd/0 /proc/self/fd/0"):
		r.nested(in.text, input{})
	}
}

func (r *reader) switchUser(program string, args []field, in input) {
	defer r.undo(len(r.trail))
	a := scanAll(args, "-c --command --session-command -s --shell -g --group -G -u --user -w")
	switch script, ok := a.value("-c --command --session-command"); {
	case ok:
		r.nested(script.text, in)
	case program == "sg":
		r.nested(a.operand(1), in)
	case a.has("-u --user"):
		r.run(scanLeading(args, "-u --user -g --group -G").operands, in)
	default:
		r.source("/dev/stdin", in)
	}
}

func (r *reader) xargs(args []field, in input) {
	a := scanLeading(args, "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs --max-chars --jobs")
	if i := slices.IndexFunc(a.operands, func(f field) bool { return f.text == ":::" }); i >= 0 {
		a.operands, in = a.operands[:i], input{strings.Join(texts(a.operands[i+1:]), "\n"), true}
	}
	if !in.fed || a.has("-a --arg-file") || !r.afford(len(in.text)) {
		in.text = unknown
	}
	placeholder, replaces := a.value("-I -J -i --replace")
	separators := "\x00\n"
	if delimiter, ok := a.value("-d --delimiter"); ok {
		separators += unescape(delimiter.text)
	} else if !replaces && !a.has("-0 --null") {
		separators += " \t"
	}
	var items []field
	for item := range strings.FieldsFuncSeq(in.text, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
		items = append(items, listed(strings.Trim(item, `"'`)))
	}
	if !replaces {
		if len(a.operands) > 0 {
			r.apart(slices.Concat(a.operands, items), input{})
		}
		return
	}
	if placeholder.text == "" {
		placeholder.text = "{}"
	}
	r.runForEach(a.operands, placeholder.text, items)
}

// runForEach reads template once for each item, which takes the placeholder's place.
func (r *reader) runForEach(template []field, placeholder string, items []field) {
	text := joined(template)
	cost := len(items) * (len(text) + stepCost)
	for _, item := range items {
		cost += len(item.text) * len(text) / len(placeholder)
	}
	if len(items) == 0 || !r.afford(cost) {
		items = []field{unknownField()}
	}
	for _, item := range items {
		args := slices.Clone(template)
		for i, arg := range args {
			if strings.Contains(arg.text, placeholder) {
				args[i] = listed(strings.ReplaceAll(arg.text, placeholder, item.text))
			}
		}
		r.apart(args, input{})
	}
}

// builtin follows the commands that change the shell's own state.
func (r *reader) builtin(name string, args []field, in input) {
	switch name {
	case "cd", "pushd", "chdir":
		switch a := scanLeading(args, ""); {
		case len(a.operands) == 0:
			r.chdir(field{text: r.text("HOME")})
		case a.operand(0) == "-":
			r.chdir(field{text: r.text("OLDPWD")})
		default:
			r.chdir(a.operands[0])
		}
	case "popd":
		r.chdir(unknownField())
	case "eval":
		r.nested(strings.TrimPrefix(joined(args), "-- "), in)
	case ".", "source":
		r.source(scanLeading(args, "").operand(0), in)
		r.opaque = true
	case "trap":
		if a := scanLeading(args, ""); len(a.operands) > 1 {
			r.later(func() { r.nested(a.operand(0), input{}) })
		}
	case "alias":
		for _, arg := range args {
			if _, text, ok := strings.Cut(arg.text, "="); ok {
				r.redirected = true
				r.later(func() { r.nested(text+` "$@"`, input{}) })
			}
		}
	case "hash", "enable":
		if scanLeading(args, "").has("-p -f") {
			r.suspect(computedName)
		}
	case "return", "exit":
		r.exits++
	default:
		r.setVariables(name, args, in)
	}
}

func (r *reader) chdir(to field) {
	const longestPath = 4096
	dir := r.resolve(to.text)
	if to.pattern != "" || len(dir) > longestPath {
		dir = unknown
	}
	r.set("OLDPWD", r.dir())
	r.set(dirVariable, dir)
}

// resolve makes a path absolute and clean, or unknown. It follows no links.
func (r *reader) resolve(file string) string {
	if r.windows {
		file = r.fromWindows(file)
	}
	return resolveIn(r.dir(), file)
}

func resolveIn(dir, file string) string {
	if !path.IsAbs(file) {
		file = dir + "/" + file
	}
	if !known(file) {
		return unknown
	}
	return path.Clean(file)
}
