package gitview

import (
	"path/filepath"
	"slices"
	"strings"
)

// call is one call of git.
type call struct {
	// program is the real git, and name what it was called by.
	program, name string
	global        []string
	subcommand    string
	rest          []string
}

func parseCall(program string, args []string) call {
	c := call{program: program, name: args[0]}
	if subcommand, dashed := strings.CutPrefix(filepath.Base(c.name), "git-"); dashed {
		c.name, c.subcommand, c.rest = "git", subcommand, args[1:]
		return c
	}
	end := 1
	for ; end < len(args) && strings.HasPrefix(args[end], "-"); end++ {
		if oneOf(args[end], "-h --help -v --version") {
			end = len(args)
		} else if oneOf(args[end], "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix") {
			end++
		}
	}
	if c.global = args[1:min(end, len(args))]; end < len(args) {
		c.subcommand, c.rest = args[end], args[end+1:]
	}
	return c
}

func (c call) argv() []string {
	args := append([]string{c.name}, c.global...)
	if c.subcommand != "" {
		args = append(args, c.subcommand)
	}
	return append(args, c.rest...)
}

func (c call) withSetting(key, value string) call {
	c.global = slices.Concat(c.global, []string{"-c", key + "=" + value})
	return c
}

func oneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

func (c call) is(subcommands string) bool { return oneOf(c.subcommand, subcommands) }

// valued lists the subcommand's options whose value may be the next argument.
func (c call) valued() string {
	switch c.subcommand {
	case "checkout", "switch":
		return "-b -B -c -C --create --force-create --orphan --conflict --pathspec-from-file"
	case "restore":
		return "-s --source --conflict --pathspec-from-file"
	case "merge", "pull":
		return "-m --message -F --file -s --strategy -X --strategy-option --into-name --cleanup --depth"
	case "rebase":
		return "--onto -x --exec -s --strategy -X --strategy-option -C --whitespace --empty"
	case "cherry-pick", "revert":
		return "-m --mainline --strategy -X --strategy-option --cleanup"
	case "stash":
		return "-m --message --pathspec-from-file"
	case "clean":
		return "-e --exclude"
	case "am", "apply":
		return "-p -C --directory --exclude --include --whitespace"
	}
	return ""
}

// arguments are a subcommand's, sorted.
type arguments struct {
	options map[string]string
	// operands come before a "--", and paths after it.
	operands, paths []string
}

func (c call) parse() arguments {
	a, valued := arguments{options: map[string]string{}}, c.valued()
	for i := 0; i < len(c.rest); i++ {
		option := func(name, value string, attached bool) {
			if !attached && oneOf(name, valued) && i+1 < len(c.rest) {
				i++
				value = c.rest[i]
			}
			a.options[name] = value
		}
		switch arg := c.rest[i]; {
		case arg == "--":
			a.paths = c.rest[i+1:]
			return a
		case strings.HasPrefix(arg, "--"):
			option(strings.Cut(arg, "="))
		case len(arg) > 1 && arg[0] == '-':
			for at := 1; at < len(arg); at++ {
				name := "-" + arg[at:at+1]
				if option(name, arg[at+1:], at+1 < len(arg)); oneOf(name, valued) {
					break
				}
			}
		default:
			a.operands = append(a.operands, arg)
		}
	}
	return a
}

func (c call) has(names string) bool { return c.parse().has(names) }

func (a arguments) has(names string) bool {
	_, found := a.value(names)
	return found
}

// value finds any of the options. Like Git, it takes a long one by its beginning.
func (a arguments) value(names string) (string, bool) {
	for name := range strings.FieldsSeq(names) {
		for given, value := range a.options {
			if given == name || len(given) > len("--x") && strings.HasPrefix(name, given) && !oneOf(given, "--force --merge --keep --stat") {
				return value, true
			}
		}
	}
	return "", false
}

// operand is the one at index, or else fallback.
func (a arguments) operand(index int, fallback string) string {
	switch {
	case index >= len(a.operands):
		return fallback
	case a.operands[index] == "-":
		return "@{-1}"
	}
	return a.operands[index]
}
