// Package flags reads the command lines of Zuno's programs.
//
// A flag is "--name", "--name VALUE" or "--name=VALUE", and one-letter
// switches may share a dash, as in "-lc". Flags end at "--" or at the first
// other word. What follows is never looked at, so a command keeps its own flags.
//
// Every error is a [*policy.Error] with a hint.
package flags

import (
	"slices"
	"strings"

	"zuno/pkg/policy"
)

// The switches that every [Syntax] accepts.
const (
	Help      = "--help"
	ShortHelp = "-h"
	Version   = "--version"
)

// Flag describes one flag.
type Flag struct {
	Name    string   // with its dashes
	Value   string   // what help calls the value; "" makes the flag a switch; PATH and DIR complete as such
	Help    string   // one line
	Choices []string // the values to list in help, the default first
}

// Syntax describes the command line of a program or subcommand.
type Syntax struct {
	Command string // as the user types it, such as "zuno run"
	Usage   string // what help prints above the flags
	Flags   []Flag
}

// Given is one use of a flag.
type Given struct{ Name, Value string }

// Line is a parsed command line.
type Line struct {
	Given    []Given  // in order
	Operands []string // the arguments after the flags, unchanged
	Dashes   bool     // whether "--" ended the flags
}

// Last returns the value that the flag was last given.
func (l Line) Last(name string) (value string, ok bool) {
	for _, given := range slices.Backward(l.Given) {
		if given.Name == name {
			return given.Value, true
		}
	}
	return "", false
}

// Has reports whether the flag was given.
func (l Line) Has(name string) bool {
	_, ok := l.Last(name)
	return ok
}

// Parse splits args into flags and operands. It does not judge values.
func (s Syntax) Parse(args []string) (Line, error) {
	var line Line
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' {
		word := args[0]
		args = args[1:]
		if word == "--" {
			line.Dashes = true
			break
		}
		if word[1] != '-' {
			for _, letter := range word[1:] {
				flag, ok := s.find("-" + string(letter))
				if !ok {
					return Line{}, s.unknown(word)
				}
				line.Given = append(line.Given, Given{Name: flag.Name})
			}
			continue
		}

		name, value, attached := strings.Cut(word, "=")
		flag, ok := s.find(name)
		switch {
		case !ok:
			return Line{}, s.unknown(word)
		case flag.Value == "" && attached:
			return Line{}, policy.Errorf(policy.InvalidConfig, "%s takes no value", name).Hint("write %s alone", name)
		case flag.Value != "" && !attached:
			// A forgotten value must not swallow the next flag, which may be a restriction.
			if len(args) == 0 || strings.HasPrefix(args[0], "--") {
				return Line{}, policy.Errorf(policy.InvalidConfig, "%s needs a value", name).
					Hint("write %[1]s %[2]s, or %[1]s=%[2]s if the value starts with --", name, flag.Value)
			}
			value, args = args[0], args[1:]
		}
		line.Given = append(line.Given, Given{name, value})
	}
	line.Operands = args
	return line, nil
}

func (s Syntax) find(name string) (Flag, bool) {
	if i := slices.IndexFunc(s.Flags, func(f Flag) bool { return f.Name == name }); i >= 0 {
		return s.Flags[i], true
	}
	return Flag{Name: name}, name == Help || name == ShortHelp || name == Version
}

func (s Syntax) unknown(word string) error {
	name, _, _ := strings.Cut(word, "=")
	err := policy.Errorf(policy.InvalidConfig, "%s has no flag %s", s.Command, Quote(name))
	names := []string{Help, Version}
	for _, flag := range s.Flags {
		names = append(names, flag.Name)
	}
	return Suggest(err, name, names).Hint("`%s --help` lists the flags", s.Command)
}

// NeedCommand is the error for a line with no operands, and otherwise nil.
func (s Syntax) NeedCommand(line Line) error {
	if len(line.Operands) > 0 {
		return nil
	}
	return policy.Errorf(policy.UsageError, "no command to run").Hint("give one after the flags: %s -- ls -l", s.Command)
}

// NeedNoOperands is the error for a line with operands, and otherwise nil.
func (s Syntax) NeedNoOperands(line Line) error {
	if len(line.Operands) == 0 {
		return nil
	}
	return policy.Errorf(policy.UsageError, "%s takes only flags, but got %s", s.Command, Quote(line.Operands[0])).
		Hint("`%s --help` lists them", s.Command)
}
