// Package trace holds what is known while a command is followed without running
// it: the shell's variables and directory, and the findings so far. The readers
// of sh, cmd and PowerShell share one [State], since each can start the others.
package trace

import (
	"path"
	"path/filepath"

	"zuno/pkg/internal/sys/paths"
)

// Syntax is the language of a script.
type Syntax uint8

// The syntaxes.
const (
	Sh Syntax = iota
	Cmd
	PowerShell
)

// Following variables, loops, functions and nested scripts draws on a
// budget, counted in bytes, so that reading stays linear in the command.
// What the budget does not cover is unknown.
const (
	baseBudget    = 256 << 10
	budgetPerByte = 4
	StepCost      = 16
	// MaxNesting bounds wrappers, shells and function calls within each other.
	MaxNesting = 32
)

// Input is a command's standard input.
type Input struct {
	Text string
	// Fed means that the command itself supplies it, by a pipe or a here-document.
	Fed bool
}

// State is the shell's state at one point in a command, and the findings up to there.
type State struct {
	Findings
	Scope
	// Paths describes the system that the command is for.
	Paths *PathTable
	Home  string
	// Syntax is that of the script being read.
	Syntax Syntax
	// Windows means that the command is for Windows, whatever its syntax.
	Windows bool
	// Current is the index of the call being read, or -1.
	Current int
	// Nesting counts the wrappers, shells and brackets around what is being read.
	Nesting int
	// Shadowed is set once the script has changed what names stand for, as by setting PATH.
	Shadowed bool
	// Guessed is set once a variable that the script set has been expanded.
	Guessed bool

	hidden func(string) bool
	budget int
}

// New returns the state at the start of a command of size bytes, on a Unix
// system. Hidden may be nil.
func New(dir string, env []string, size int, hidden func(path string) bool) *State {
	s := &State{Current: -1, Paths: &unixPaths, hidden: hidden, budget: baseBudget + budgetPerByte*size}
	s.Plain = true
	s.Scope = Scope{Env: env, values: map[string][]string{DirVariable: {filepath.ToSlash(dir)}, ArgsVariable: nil}}
	if s.Home, _ = Getenv(env, "HOME"); !path.IsAbs(s.Home) {
		s.Home = filepath.ToSlash(paths.Home())
	}
	s.Home = path.Clean(s.Home)
	return s
}

// Spend takes cost from the budget, or reports false if too little is left.
func (s *State) Spend(cost int) bool {
	if cost > s.budget {
		return false
	}
	s.budget -= cost
	return true
}

// UseSyntax reads in another syntax until the function that it returns is called.
func (s *State) UseSyntax(syntax Syntax) func() {
	was := s.Syntax
	s.Syntax = syntax
	return func() { s.Syntax = was }
}
