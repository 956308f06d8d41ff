// Package gate decides whether a command may start. It never runs anything and
// never widens the sandbox: it is a seat belt, and the sandbox is the boundary.
//
// [Judge] reads a command as a shell would, as far as that is possible without
// running it, and lists the simple commands in it, including those behind
// wrappers, "sh -c" and eval. It reads cmd and PowerShell too, less fully, and
// which system's paths apply is data in the [Command]. It then refuses what is
// catastrophic, applies the permission rules and mode, and says whether Git's
// metadata may be written.
//
// The judge files make verdicts, and reader.go is where reading starts. Below
// this package, argv holds arguments, trace the shell's state and the findings,
// and winshell all that is particular to Windows.
package gate

import (
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/run/gate/winshell"
	"zuno/pkg/policy"
)

// Command is what would run. Exactly one of Args and Script is set.
type Command struct {
	Args   []string
	Script string
	Dir    string   // absolute starting directory
	Env    []string // the command's own, for HOME, PATH, TMPDIR and GIT_*
	// FinalEnv, if set, returns Env with the variables that the sandbox adds. It is
	// slow, so it is called only for a variable that Env leaves unset or empty.
	FinalEnv func() []string
	// Overrides are the entries of Env that the command's author chose.
	Overrides []string
	// Carried is what the shell is given before Script.
	Carried Carried
	// Bash means that Script runs in bash. Otherwise it is also read as dash would.
	Bash bool
	// Syntax is the language of Script.
	Syntax Syntax
	// Windows means that paths and the names of programs are read as Windows does.
	Windows bool
}

// Syntax is the language of a script.
type Syntax = trace.Syntax

// The syntaxes.
const (
	Sh         = trace.Sh
	Cmd        = trace.Cmd
	PowerShell = trace.PowerShell
)

// SyntaxOf returns the language of the shell with this name or path.
func SyntaxOf(shell string) Syntax { return winshell.SyntaxOf(shell) }

// Situation is everything else that a verdict depends on.
type Situation struct {
	Rules     decide.Rules
	Outcome   decide.Outcome
	Workspace string
	// Hidden is set only for unconfined runs other than danger-full-access. It
	// is given clean absolute paths, whose links are not resolved.
	Hidden func(path string) bool
	// Client means that a model or an API client wrote the command, not the operator.
	Client bool
	// Auto is --auto, and GitWrite is --allow-git-write.
	Auto, GitWrite bool
}

// Verdict is the answer for a command that was not refused.
type Verdict struct {
	// Questions must each be approved, or the command does not run.
	Questions []Question `json:"questions,omitempty"`
	Git       GitGrant   `json:"git"`
	// MovesRemoteBranches means a push or fetch, which without the grant can succeed
	// and leave the remote-tracking branches behind.
	MovesRemoteBranches bool `json:"-"`
	// AllowedBy is for the audit log: a rule and its layer, "allow_all",
	// "--auto", "--allow-git-write", or "".
	AllowedBy string `json:"allowedBy,omitempty"`
}

// Question is something that a person must approve.
type Question struct {
	Reason Reason `json:"reason"`
	// Text is one line for a person.
	Text string `json:"text"`
	// Key is what an "always" answer remembers, for this conversation.
	Key string `json:"-"`
}

// Reason says why a question is asked.
type Reason uint8

// The reasons.
const (
	ReasonRule        Reason = iota // an ask rule matched
	ReasonDestructive               // a client's command destroys data, or may
	ReasonUnconfined                // a client's command would run without a sandbox
	ReasonStrict                    // the permission mode is strict
	ReasonNotReadOnly               // only the gate holds a read-only agent to its contract
	ReasonGit                       // a git_metadata ask rule matched
)

// Names implements [policy.Choice].
func (Reason) Names() []string {
	return []string{"rule", "destructive", "unconfined", "strict", "not_read_only", "git_metadata"}
}
func (r Reason) String() string { return policy.Name(r) }

// MarshalText spells r by name.
func (r Reason) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// GitGrant says whether a confined command may write Git's metadata.
type GitGrant uint8

// The grants.
const (
	GitNone    GitGrant = iota // it has no need to
	GitAllowed                 // it may, once the verdict's questions are approved
	GitOffered                 // it qualifies: ask if somebody is there, else run without the grant
	GitWanted                  // it would, but does not qualify: only for the hint after a failure
)

// Names implements [policy.Choice].
func (GitGrant) Names() []string  { return []string{"none", "allowed", "offered", "wanted"} }
func (g GitGrant) String() string { return policy.Name(g) }

// MarshalText spells g by name.
func (g GitGrant) MarshalText() ([]byte, error) { return []byte(g.String()), nil }

// FileAccess is what a file tool does.
type FileAccess uint8

// The accesses.
const (
	FileRead FileAccess = iota
	FileEdit
)
