package gate

import (
	"path"
	"strconv"
	"strings"
)

// printed returns what a command writes to its output, where its arguments
// alone say so. That matters when a shell, xargs or a substitution reads it.
func (r *reader) printed(program string, args []field, in input) string {
	out := r.output(program, args, in)
	if !r.afford(len(out)) {
		return unknown
	}
	return out
}

func (r *reader) output(program string, args []field, in input) string {
	switch program {
	case "echo":
		for len(args) > 0 && isOption(args[0].text) && strings.Trim(args[0].text[1:], "neE") == "" {
			args = args[1:]
		}
		return unescape(joined(args)) + "\n"
	case "printf":
		return r.printf(texts(scanLeading(args, "").operands))
	case "pwd":
		return r.dir() + "\n"
	case "cd", ":", "true", "set", "export":
		return ""
	case "cat", "tee", "sort", "uniq":
		if in.fed && (program == "tee" || len(args) == 0 || joined(args) == "-") {
			return in.text
		}
	case "which":
		return joined(args) + "\n"
	case "realpath", "readlink":
		if a := scanAll(args, ""); len(a.operands) == 1 && a.only("-f -e -m") {
			return r.resolve(a.operand(0)) + "\n"
		}
	case "dirname":
		if len(args) == 1 && known(args[0].text) {
			return path.Dir(path.Clean(args[0].text)) + "\n"
		}
	case "ls":
		if a := scanAll(args, ""); len(a.operands) == 0 && a.only("-1 -a -A") {
			return "*\n"
		} else if a.has("-d") && a.only("-1 -d") {
			return strings.Join(texts(a.operands), "\n") + "\n"
		}
	}
	return unknown
}

// printf follows formats whose only conversions are %s, %b and %%.
func (r *reader) printf(args []string) string {
	if len(args) == 0 {
		return ""
	}
	var out strings.Builder
	format, args := unescape(args[0]), args[1:]
	for r.afford(len(format) + 1) {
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
				return out.String() + unknown
			case len(args) > 0:
				out.WriteString(unescape(args[0]))
				args = args[1:]
			}
		}
		if len(args) == 0 || len(args) == before {
			return out.String()
		}
	}
	return unknown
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
