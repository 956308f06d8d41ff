package trace

import (
	"cmp"
	"fmt"

	"zuno/pkg/internal/run/gate/argv"
)

// Findings are what reading a command turned up.
type Findings struct {
	Calls        []Call
	Destructions []Destruction
	// Each of these describes the first of its kind, or is "".
	Catastrophe string
	Incomplete  string // why there may be commands that are not in Calls
	HiddenPath  string
	// Overwritten are the paths that redirections truncate.
	Overwritten []string
	// SideEffects means that the shell itself may write or run something.
	SideEffects bool
	// Plain means simple commands and literal words, and nothing else but a message for Git.
	Plain bool
}

// A Destruction is a program that destroys data, with its arguments.
type Destruction struct {
	Program string
	Args    []argv.Field
	// Call is the index of the call that it was found in, or -1.
	Call int
}

// A Call is one simple command. A wrapper and what it wraps are one call each.
type Call struct {
	Args []argv.Field
	// Program is the base name, which is all that tells what a command does.
	Program string
	Dir     string
	// Shadowed means that the script changed what the name may stand for.
	Shadowed bool
	// OnlyWraps marks a wrapper or shell that does nothing but run other calls.
	OnlyWraps bool
	Syntax    Syntax
	// Windows means that letter case and an extension such as .exe do not count.
	Windows bool
	// PrintsMessage marks the cat in git commit -m "$(cat <<'EOF' ... EOF)".
	PrintsMessage bool
}

// Common reasons for [State.MarkIncomplete].
const (
	ComputedName   = "a command's name is computed"
	ComputedScript = "a script in it is computed"
)

// MarkIncomplete records why the command may run more than the calls found.
func (s *State) MarkIncomplete(why string) { s.Incomplete = cmp.Or(s.Incomplete, why) }

// Refuse records a catastrophe.
func (s *State) Refuse(format string, args ...any) {
	if s.Catastrophe == "" {
		s.Catastrophe = fmt.Sprintf(format, args...)
	}
}

// MarkDestructive records a call that destroys data.
func (s *State) MarkDestructive(program string, args []argv.Field) {
	s.Destructions = append(s.Destructions, Destruction{program, args, s.Current})
}

// CheckWipe refuses an operation that would take a critical directory.
func (s *State) CheckWipe(program, verb string, how Reach, targets ...argv.Field) {
	for _, target := range targets {
		if what := s.criticalDir(target, how); what != "" {
			s.Refuse("%s would %s %s", program, verb, what)
		}
	}
}

// CheckWrite refuses a write to a block device.
func (s *State) CheckWrite(program string, targets ...argv.Field) {
	for _, target := range targets {
		if s.IsDisk(target) {
			s.Refuse("%s would write to the block device %s", program, argv.Quote(target.Text))
		}
	}
}
