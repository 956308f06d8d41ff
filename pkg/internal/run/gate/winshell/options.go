package winshell

import (
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
)

// isSwitch reports whether text is like /s, /s/q or /a:h, and not like /c/Users.
// Git's shell needs the slash doubled.
func isSwitch(text string) bool {
	rest, ok := strings.CutPrefix(text, "/")
	for name := range strings.SplitSeq(strings.TrimPrefix(rest, "/"), "/") {
		ok = ok && (len(name) == 1 && name != "*" && name != "." || len(name) > 1 && name[1] == ':')
	}
	return ok
}

// hasSwitch reports whether an argument has one of the names after a slash.
func hasSwitch(args []argv.Field, names string) bool {
	return slices.ContainsFunc(args, func(f argv.Field) bool {
		return strings.HasPrefix(f.Text, "/") && slices.ContainsFunc(strings.Split(strings.ToLower(f.Text), "/"), func(s string) bool { return argv.OneOf(s, names) })
	})
}

// isParameter reports whether text is, or abbreviates, one of a cmdlet's parameters.
func isParameter(text, names string) bool {
	name, value, _ := strings.Cut(strings.ToLower(text), ":")
	return argv.IsOption(name) && value != "$false" && slices.ContainsFunc(strings.Fields(names), func(full string) bool {
		return strings.HasPrefix(full, name) && (full != "-filter" || name != "-f") // which is more often -Force
	})
}

func hasParameter(args []argv.Field, names string) bool {
	return slices.ContainsFunc(args, func(f argv.Field) bool { return isParameter(f.Text, names) })
}

// operandsOf drops switches, parameters, and the values of the parameters in skipped.
func operandsOf(args []argv.Field, skipped string) (operands []argv.Field) {
	for i := 0; i < len(args); i++ {
		switch text := args[i].Text; {
		case isSwitch(text):
		case !argv.IsOption(text):
			operands = append(operands, args[i])
		case isParameter(text, "-path -literalpath") && strings.Contains(text, ":"):
			_, value, _ := strings.Cut(text, ":")
			operands = append(operands, Arg(value))
		case isParameter(text, skipped) && !strings.Contains(text, ":"):
			i++
		}
	}
	return operands
}
