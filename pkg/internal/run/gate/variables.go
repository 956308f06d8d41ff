package gate

import (
	"strings"

	"zuno/pkg/internal/text/shellparse"
)

func (r *reader) expandDeclaration(word shellparse.Word) string {
	text := r.expandWhole(word)
	if name, value, ok := strings.Cut(text, "=~"); ok && !word[0].Quoted && strings.Contains(word[0].Text, "=~") {
		return name + "=" + unmark(r.tilde("~"+escape(value, special)), false).text
	}
	return text
}

func (r *reader) assignment(a shellparse.Assign, exported bool) {
	var value []string
	if len(a.Value) == 1 && a.Value[0].Kind == shellparse.Array {
		value = patterns(r.expand(a.Value[0].Words...))
	} else {
		value = []string{r.expandWhole(a.Value)}
	}
	if r.expandWhole(a.Index); len(a.Index) > 0 || a.Append {
		value, r.sideEffects = []string{unknown}, true
	}
	if exported {
		r.export(a.Name, strings.Join(value, " "))
	} else {
		r.assign(a.Name, value...)
	}
}

// assign sets a shell variable. Programs see it only if it was exported
// already, which is taken to be so for a name in capitals.
func (r *reader) assign(name string, value ...string) {
	if _, inherited := getenv(r.env, name); (inherited || name != strings.ToLower(name)) && !isCosmetic(name) {
		r.sideEffects = true
	}
	if among(name, "PATH path PATHEXT COMSPEC BASH_ENV ENV ZDOTDIR BASH_CMDS BASH_ALIASES") || strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") {
		r.redirected = true
	}
	r.set(name, value...)
}

func (r *reader) export(name, value string) {
	r.sideEffects = r.sideEffects || !isCosmetic(name)
	r.mention(field{text: value})
	r.assign(name, value)
}

func isCosmetic(variable string) bool {
	return strings.HasPrefix(variable, "LC_") || among(variable, "LANG TZ NO_COLOR COLUMNS IFS")
}

// setVariables follows the builtins that assign.
func (r *reader) setVariables(name string, args []field, in input) {
	switch name {
	case "export", "local", "declare", "typeset", "readonly":
		for _, arg := range scanLeading(args, "").operands {
			if variable, value, ok := strings.Cut(arg.text, "="); ok {
				r.export(variable, value)
			}
		}
	case "unset":
		for _, arg := range scanLeading(args, "").operands {
			r.assign(arg.text)
		}
	case "read", "mapfile", "readarray", "getopts", "let":
		a := scanLeading(args, "-d -n -N -p -t -u -i")
		value := unknown
		if line, _, _ := strings.Cut(in.text, "\n"); in.fed && name == "read" && len(a.operands) == 1 {
			value = patterns([]field{listed(line)})[0]
		}
		for _, arg := range a.operands {
			variable, _, _ := strings.Cut(arg.text, "=")
			r.assign(variable, value)
		}
	case "printf":
		if variable, ok := scanLeading(args, "-v").value("-v"); ok {
			r.assign(variable.text, unknown)
		}
	case "set":
		a := scanLeading(args, "-o")
		if option, _ := a.value("-o"); a.has("-u") || option.text == "nounset" {
			r.opaque = true // an unset variable ends the script
		}
		if len(a.operands) > 0 && !strings.HasPrefix(a.operand(0), "+") {
			r.set(argsVariable, patterns(a.operands)...)
		}
	case "shift":
		if old := r.get(argsVariable); len(args) == 0 && len(old) > 1 {
			r.set(argsVariable, old[1:]...)
		} else {
			r.set(argsVariable, unknown)
		}
	}
}
