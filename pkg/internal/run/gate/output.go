package gate

import (
	"path"
	"strconv"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
)

// printed returns what a command writes to its output, where its arguments
// alone say so. That matters when a shell, xargs or a substitution reads it.
func (r *reader) printed(program string, args []argv.Field, in trace.Input) string {
	out := r.output(program, args, in)
	if !r.Spend(len(out)) {
		return argv.Unknown
	}
	return out
}

func (r *reader) output(program string, args []argv.Field, in trace.Input) string {
	switch program {
	case "echo":
		for len(args) > 0 && argv.IsOption(args[0].Text) && strings.Trim(args[0].Text[1:], "neE") == "" {
			args = args[1:]
		}
		return unescape(argv.Joined(args)) + "\n"
	case "printf":
		return r.printf(argv.Texts(argv.ScanLeading(args, "").Operands))
	case "mktemp": // one new file, whose exact name makes no difference
		if a := argv.Scan(args, "--suffix"); len(a.Operands) == 0 && a.Only("-q --suffix") {
			return "/tmp/tmp.XXXXXXXXXX\n"
		}
	case "pwd":
		return r.Dir() + "\n"
	case "cd", ":", "true", "set", "export":
		return ""
	case "cat", "tee", "sort", "uniq":
		if in.Fed && (program == "tee" || len(args) == 0 || argv.Joined(args) == "-") {
			return in.Text
		}
	case "which":
		return argv.Joined(args) + "\n"
	case "realpath", "readlink":
		if a := argv.Scan(args, ""); len(a.Operands) == 1 && a.Only("-f -e -m") {
			return r.Abs(a.Operand(0)) + "\n"
		}
	case "dirname":
		if len(args) == 1 && argv.Known(args[0].Text) {
			return path.Dir(path.Clean(args[0].Text)) + "\n"
		}
	case "ls":
		if a := argv.Scan(args, ""); len(a.Operands) == 0 && a.Only("-1 -a -A") {
			return "*\n"
		} else if a.Has("-d") && a.Only("-1 -d") {
			return strings.Join(argv.Texts(a.Operands), "\n") + "\n"
		}
	}
	return argv.Unknown
}

// printf follows formats whose only conversions are %s, %b and %%.
func (r *reader) printf(args []string) string {
	if len(args) == 0 {
		return ""
	}
	var out strings.Builder
	format, args := unescape(args[0]), args[1:]
	for r.Spend(len(format) + 1) {
		before := len(args)
		for i := 0; i < len(format); i++ {
			if format[i] != '%' || i+1 == len(format) {
				out.WriteByte(format[i])
				continue
			}
			switch i++; {
			case format[i] == '%':
				out.WriteByte('%')
			case format[i] != 's' && format[i] != 'b':
				return out.String() + argv.Unknown
			case len(args) > 0:
				out.WriteString(unescape(args[0]))
				args = args[1:]
			}
		}
		if len(args) == 0 || len(args) == before {
			return out.String()
		}
	}
	return argv.Unknown
}

// unescape decodes the backslash escapes of echo and printf.
func unescape(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, `\`)
		if !found {
			return out.String() + text
		}
		out.WriteString(before)
		if c, _, tail, err := strconv.UnquoteChar(text[len(before):], 0); err == nil {
			out.WriteRune(c)
			text = tail
		} else if tail, ok := strings.CutPrefix(after, "0"); ok {
			out.WriteByte(0)
			text = tail
		} else {
			out.WriteByte('\\')
			text = after
		}
	}
}
