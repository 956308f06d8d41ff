package trace

import (
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
)

// The directory and the arguments are kept as variables that no script can name.
const (
	DirVariable  = "."
	ArgsVariable = "@"
)

// Scope is what is known about the shell's variables. A value is a list, for
// the sake of arrays, and nil means unset.
type Scope struct {
	Env []string
	// FinalEnv, if set, has the last word on a variable that Env leaves unset or empty.
	FinalEnv func() []string
	values   map[string][]string
	// changes records each change, so that a subshell is undone without a copy.
	changes []change
	// Opaque means that a variable not seen to be set may be set all the same.
	Opaque bool
}

type change struct {
	variable string
	old      []string
	wasSet   bool
}

// Getenv returns the last value that env gives name.
func Getenv(env []string, name string) (string, bool) {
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

// Get returns a variable's items, or nil if it is unset.
func (s *Scope) Get(name string) []string {
	if name == "*" {
		name = ArgsVariable
	}
	if value, ok := s.values[name]; ok {
		return value
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 {
		args := s.values[ArgsVariable]
		if n <= len(args) {
			return args[n-1 : n]
		}
		if len(args) > 0 && !argv.Known(args[len(args)-1]) {
			return []string{argv.Unknown}
		}
		return nil
	}
	if name == "PWD" {
		return s.values[DirVariable]
	}
	if name == "IFS" {
		return []string{" \t\n"}
	}
	value, ok := Getenv(s.Env, name)
	isShells := argv.OneOf(name, shellVariables) || strings.HasPrefix(name, "BASH") || strings.HasPrefix(name, "ZSH")
	if value == "" && s.FinalEnv != nil && (ok || !s.Opaque && !isShells) {
		value, ok = Getenv(s.FinalEnv(), name)
	}
	if ok {
		return []string{value}
	}
	if s.Opaque || isShells {
		return []string{argv.Unknown}
	}
	return nil
}

// Value returns a variable's items as one text.
func (s *Scope) Value(name string) string { return strings.Join(s.Get(name), " ") }

// Dir is the current directory.
func (s *Scope) Dir() string { return s.Value(DirVariable) }

// Set changes a variable, and records no finding.
func (s *Scope) Set(name string, value ...string) {
	old, wasSet := s.values[name]
	s.changes = append(s.changes, change{name, old, wasSet})
	s.values[name] = value
}

// Undo takes back the changes made since mark.
func (s *Scope) Undo(mark int) {
	for _, c := range slices.Backward(s.changes[mark:]) {
		if s.values[c.variable] = c.old; !c.wasSet {
			delete(s.values, c.variable)
		}
	}
	s.changes = s.changes[:mark]
}

// UndoBetween takes back the changes made from one mark to another, and keeps
// the later ones to other variables.
func (s *Scope) UndoBetween(from, to int) {
	kept := map[string][]string{}
	for _, c := range s.changes[to:] {
		kept[c.variable] = s.values[c.variable]
	}
	for _, c := range s.changes[from:to] {
		delete(kept, c.variable)
	}
	s.Undo(from)
	for name, value := range kept {
		s.Set(name, value...)
	}
}

// MaySetAny follows code that is not seen, such as a sourced file. What is unset
// or empty may now have a value. Other values stay, as the likeliest.
func (s *State) MaySetAny() {
	if s.Opaque = true; !s.Spend(len(s.values)) {
		return
	}
	for name, value := range s.values {
		if name != ArgsVariable && (len(value) == 0 || len(value) == 1 && value[0] == "") {
			s.Set(name, argv.Unknown)
		}
	}
}

// Forget makes unknown what changed since mark, in code that may not have run.
func (s *Scope) Forget(mark int) {
	value := []string{argv.Unknown}
	for _, c := range s.changes[mark:] {
		s.values[c.variable] = value
	}
}

// Assigned returns a variable's value if the script itself set or unset it.
func (s *Scope) Assigned(name string) ([]string, bool) {
	value, ok := s.values[name]
	return value, ok
}

// Mark names the present state of the variables, for [Scope.Undo] and [Scope.Forget].
func (s *Scope) Mark() int { return len(s.changes) }

// Deferred reads code that runs at another time, when variables have other values.
func (s *Scope) Deferred(read func()) {
	now := *s
	*s = Scope{Env: now.Env, FinalEnv: now.FinalEnv, Opaque: true, values: map[string][]string{DirVariable: {argv.Unknown}, ArgsVariable: {argv.Unknown}}}
	read()
	*s = now
}

// Assign sets a shell variable. Programs see it only if it was exported
// already, which is taken to be so for a name in capitals.
func (s *State) Assign(name string, value ...string) {
	if _, inherited := Getenv(s.Env, name); (inherited || name != strings.ToLower(name)) && !IsCosmetic(name) {
		s.SideEffects = true
	}
	if argv.OneOf(name, "PATH path PATHEXT COMSPEC BASH_ENV ENV ZDOTDIR BASH_CMDS BASH_ALIASES") || strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") {
		s.Shadowed = true
	}
	s.Set(name, value...)
}

// Export sets a variable that programs see.
func (s *State) Export(name, value string) {
	s.SideEffects = s.SideEffects || !IsCosmetic(name)
	s.CheckHidden(argv.Field{Text: value})
	s.Assign(name, value)
}

// IsCosmetic reports whether a variable changes only how output looks.
func IsCosmetic(variable string) bool {
	return strings.HasPrefix(variable, "LC_") || argv.OneOf(variable, "LANG TZ NO_COLOR COLUMNS IFS")
}
