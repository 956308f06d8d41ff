package gate

import (
	"slices"
	"strconv"
	"strings"
)

// The directory and the arguments are kept as variables that no script can name.
const (
	dirVariable  = "."
	argsVariable = "@"
)

// scope is what is known about the shell's variables. A value is a list, for
// the sake of arrays, and nil means unset.
type scope struct {
	env    []string
	values map[string][]string
	// trail records each change, so that a subshell is undone without a copy.
	trail []change
	// opaque means that a variable not seen to be set may be set all the same.
	opaque bool
}

type change struct {
	name   string
	old    []string
	wasSet bool
}

func getenv(env []string, name string) (string, bool) {
	for _, entry := range slices.Backward(env) {
		if len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name {
			return entry[len(name)+1:], true
		}
	}
	return "", false
}

// shellVariables are set by the shell itself.
const shellVariables = "0 $ ! ? - # _ RANDOM SRANDOM SECONDS LINENO PPID UID EUID GROUPS HOSTNAME HOSTTYPE OSTYPE MACHTYPE " +
	"REPLY OPTARG OPTIND MAPFILE PIPESTATUS FUNCNAME SHLVL EPOCHSECONDS EPOCHREALTIME DIRSTACK COPROC SHELL PATH"

func (s *scope) get(name string) []string {
	if name == "*" {
		name = argsVariable
	}
	if value, ok := s.values[name]; ok {
		return value
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		args := s.values[argsVariable]
		if n <= len(args) {
			return args[n-1 : n]
		}
		if len(args) > 0 && !known(args[len(args)-1]) {
			return []string{unknown}
		}
		return nil
	}
	if name == "PWD" {
		return s.values[dirVariable]
	}
	if name == "IFS" {
		return []string{" \t\n"}
	}
	if value, ok := getenv(s.env, name); ok {
		return []string{value}
	}
	if s.opaque || among(name, shellVariables) || strings.HasPrefix(name, "BASH") || strings.HasPrefix(name, "ZSH") {
		return []string{unknown}
	}
	return nil
}

func (s *scope) text(name string) string { return strings.Join(s.get(name), " ") }
func (s *scope) dir() string             { return s.text(dirVariable) }

func (s *scope) set(name string, value ...string) {
	old, wasSet := s.values[name]
	s.trail = append(s.trail, change{name, old, wasSet})
	s.values[name] = value
}

// undo takes back the changes made since the trail had this length.
func (s *scope) undo(mark int) {
	for _, c := range slices.Backward(s.trail[mark:]) {
		if s.values[c.name] = c.old; !c.wasSet {
			delete(s.values, c.name)
		}
	}
	s.trail = s.trail[:mark]
}

// blur makes unknown what changed since mark, in code that may not have run.
func (s *scope) blur(mark int) {
	value := []string{unknown}
	for _, c := range s.trail[mark:] {
		s.values[c.name] = value
	}
}
