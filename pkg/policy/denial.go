package policy

// Denial is something that the sandbox refused a command.
type Denial struct {
	// Operation and Target read as a phrase, such as "write to" "/etc/hosts".
	Operation string `json:"operation"`
	Target    string `json:"target"`
	// Remedy is the narrowest way to allow it, or why there is none.
	Remedy string `json:"remedy"`
	// Likely means that this was inferred, not seen.
	Likely bool `json:"likely,omitempty"`
	// Allow is Remedy for programs. It is zero if no flag is known to help. A
	// command can sway it by what it prints or tries, so show it before granting it.
	Allow Allowance `json:"allow,omitzero"`
}

// Allowance is the flag of `zuno run` that lifts a refusal.
type Allowance struct {
	// Flag is such as "--write". Value is not quoted, and is "" for a switch.
	Flag  string `json:"flag"`
	Value string `json:"value,omitempty"`
	// Sandbox, if not "", is the value that --sandbox needs as well.
	Sandbox string `json:"sandbox,omitempty"`
}

// Args returns the words to add to a command line, or none for the zero value.
func (a Allowance) Args() (args []string) {
	if a.Sandbox != "" {
		args = append(args, "--sandbox", a.Sandbox)
	}
	for _, word := range [...]string{a.Flag, a.Value} {
		if word != "" {
			args = append(args, word)
		}
	}
	return args
}

// GitRemedy is how to allow a write to Git's metadata.
const GitRemedy = "allow it for one command with --allow-git-write"

func (d Denial) String() string {
	refused := "the sandbox refused to "
	if d.Likely {
		refused = "the sandbox likely refused to "
	}
	return refused + d.Operation + " " + d.Target + ": " + d.Remedy
}
