package gate

import (
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// find reads a call of find. With a test that picks files by name, age or the
// like, it takes only some of a tree.
func (r *reader) find(args []argv.Field) string {
	for len(args) > 0 && argv.OneOf(args[0].Text, "-H -L -P -E -x -O1 -O2 -O3 --") {
		args = args[1:]
	}
	count := slices.IndexFunc(args, func(f argv.Field) bool { return argv.IsOption(f.Text) || argv.OneOf(f.Text, "( !") })
	if count < 0 {
		count = len(args)
	}
	roots, picks, deletes := args[:count], false, false
	if count == 0 {
		roots = []argv.Field{{Text: "."}}
	}
	found := func() (items []argv.Field) {
		if picks || !r.Spend(len(argv.Joined(roots))+trace.StepCost) {
			picks = true
			return []argv.Field{argv.UnknownField()}
		}
		for _, root := range roots {
			items = append(items, argv.Printed(root.Text+"/*"))
		}
		return items
	}
	for i := count; i < len(args); i++ {
		switch text := args[i].Text; text {
		case "-delete":
			r.CheckWipe("find -delete", "wipe", trace.WholeTree, found()...)
			deletes = true
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i++; i < len(args) && args[i].Text != ";" && (args[i].Text != "+" || args[i-1].Text != "{}"); {
				i++
			}
			r.runForEach(args[start:i], "{}", found())
			picks = picks || text == "-ok"
		case "-type":
			i++
			picks = picks || i < len(args) && !strings.ContainsAny(args[i].Text, "fd")
		case "-maxdepth", "-mindepth":
			i++
		case "-name", "-iname", "-path":
			negated := i > 0 && argv.OneOf(args[i-1].Text, "! -not")
			i++
			picks = picks || i < len(args) && args[i].Text != "*" && !negated
		default:
			picks = picks || !argv.OneOf(text, "-depth -xdev -mount -follow -noleaf -print -print0 -ls -true -a -and ! -not ( )")
		}
	}
	if deletes {
		r.MarkDestructive("find", args)
	}
	return strings.Join(argv.Texts(found()), "\n") + "\n"
}

func (r *reader) xargs(args []argv.Field, in trace.Input) {
	a := argv.ScanLeading(args, "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs --max-chars --jobs")
	if i := slices.IndexFunc(a.Operands, func(f argv.Field) bool { return f.Text == ":::" }); i >= 0 {
		a.Operands, in = a.Operands[:i], trace.Input{Text: strings.Join(argv.Texts(a.Operands[i+1:]), "\n"), Fed: true}
	}
	if !in.Fed || a.Has("-a --arg-file") || !r.Spend(len(in.Text)) {
		in.Text = argv.Unknown
	}
	placeholder, replaces := a.Value("-I -J -i --replace")
	separators := "\x00\n"
	if delimiter, ok := a.Value("-d --delimiter"); ok {
		separators += unescape(delimiter.Text)
	} else if !replaces && !a.Has("-0 --null") {
		separators += " \t"
	}
	var items []argv.Field
	for item := range strings.FieldsFuncSeq(in.Text, func(c rune) bool { return strings.ContainsRune(separators, c) }) {
		items = append(items, argv.Printed(strings.Trim(item, `"'`)))
	}
	if !replaces {
		if len(a.Operands) > 0 {
			r.runInChild(slices.Concat(a.Operands, items), trace.Input{})
		}
		return
	}
	if placeholder.Text == "" {
		placeholder.Text = "{}"
	}
	r.runForEach(a.Operands, placeholder.Text, items)
}

// runForEach reads template once for each item, which takes the placeholder's place.
func (r *reader) runForEach(template []argv.Field, placeholder string, items []argv.Field) {
	text := argv.Joined(template)
	cost := len(items) * (len(text) + trace.StepCost)
	for _, item := range items {
		cost += len(item.Text) * len(text) / len(placeholder)
	}
	if len(items) == 0 || !r.Spend(cost) {
		items = []argv.Field{argv.UnknownField()}
	}
	for _, item := range items {
		args := slices.Clone(template)
		for i, arg := range args {
			if strings.Contains(arg.Text, placeholder) {
				args[i] = argv.Printed(strings.ReplaceAll(arg.Text, placeholder, item.Text))
			}
		}
		r.runInChild(args, trace.Input{})
	}
}
