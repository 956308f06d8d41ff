package gate

import (
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/text/shellparse"
)

func (r *reader) parameter(part *shellparse.Part) []string {
	values, index := r.Get(part.Text), r.expandWhole(part.Index)
	if _, assigned := r.Assigned(part.Text); assigned || len(r.Get(trace.ArgsVariable)) > 0 && strings.Trim(part.Text, "123456789*") == "" {
		r.Guessed = true
	}
	if part.Text != "@" && part.Text != "*" && index != "@" && index != "*" {
		if index != "" && index != "0" {
			values, r.SideEffects = []string{argv.Unknown}, true
		}
		values = values[:min(len(values), 1)]
	}
	operand := ""
	if len(part.Words) > 0 {
		operand = r.expandWhole(part.Words[0])
	}
	value := ""
	if len(values) > 0 {
		value = values[0]
	}
	missing := len(values) == 0 || value == "" && strings.HasPrefix(part.Op, ":")
	switch op := strings.TrimPrefix(part.Op, ":"); {
	case part.Op == "":
		if value == "" && r.testing {
			r.Set(part.Text, argv.Unknown) // what follows the test is taken to be guarded by it
		}
	case op == "-" || op == "=":
		if missing {
			if values = []string{operand}; op == "=" {
				r.Assign(part.Text, operand)
			}
		}
	case op == "+":
		if !missing && argv.Known(value) {
			values = []string{operand}
		}
	case op == "?":
		if missing { // the shell stops here
			values = []string{argv.Unknown}
			r.Set(part.Text, argv.Unknown)
		}
	case argv.OneOf(part.Op, "% %% # ##"):
		values = []string{trim(value, part.Op, operand)}
	default:
		values, r.SideEffects = []string{argv.Unknown}, true
	}
	if len(values) == 0 && part.Text != "@" && index != "@" {
		return []string{""}
	}
	return values
}

func trim(value, op, affix string) string {
	switch {
	case !argv.Known(value+affix) || strings.ContainsAny(affix, "*?["):
		return argv.Unknown
	case op[0] == '%':
		return strings.TrimSuffix(value, affix)
	default:
		return strings.TrimPrefix(value, affix)
	}
}

func (r *reader) tilde(marked string) string {
	if of, ok := strings.CutPrefix(marked, "of=~"); ok { // bash expands what looks like an assignment
		return "of=" + r.tilde("~"+of)
	}
	if !strings.HasPrefix(marked, "~") {
		return marked
	}
	end := strings.IndexByte(marked+"/", '/')
	var dir string
	switch user := marked[1:end]; {
	case strings.Contains(user, `\`):
		return marked
	case user == "":
		if dir = r.Value("HOME"); dir == "" {
			dir = r.Home
		}
	case user == "+":
		dir = r.Dir()
	case user == "-":
		dir = r.Value("OLDPWD")
	default:
		dir = r.Paths.HomeOf(user)
	}
	if !r.Spend(len(dir)) {
		dir = argv.Unknown
	}
	return quoted(dir) + marked[end:]
}
