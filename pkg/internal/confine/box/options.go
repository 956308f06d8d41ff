package box

import (
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// Options are how a command is connected to its caller. They change nothing of
// what runs. The public sandbox.Command documents each field.
type Options struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	ExtraFiles     []*os.File
	Timeout, Grace time.Duration
	Foreground     bool
	Explain        bool
	// ExplainFailure is Explain for a command that fails, and for no other.
	ExplainFailure bool
	// Written, if set, is the argv without the code that Zuno put around it. Explanations go by it.
	Written []string
	// Announce, if set, is told of the first refusal of the network, if the command runs on after it.
	Announce func(policy.Denial)
	// NamedPipes passes on the inherited pipes that the arguments name. A warm sandbox ignores it.
	NamedPipes bool
	OnDenial   func(policy.Denial)
	OnSecret   func(variable, target string)
	// Reconsider can allow a domain while the command runs.
	Reconsider proxy.Reconsider
	// SetUp holds lines for /bin/sh, which runs them in the sandbox and then becomes the
	// command. Without a sandbox they are not run.
	SetUp []string
	// Caller is set for a command that another process asked for.
	Caller *Caller
	// SelfTest is as in layout.Command. A warm sandbox ignores it.
	SelfTest bool
}

// Caller is what a command takes from a process other than this one.
type Caller struct {
	Heritage wire.Heritage
	// Terminal, if set, becomes the command's controlling terminal. Only Linux can do that.
	Terminal *os.File
	// PipeNumbers are the rising numbers at which the command gets the ExtraFiles.
	PipeNumbers []int
}

const maxExtraFiles = 32

func validate(p plan.Plan, o Options) error {
	invalid := func(detail, hint string) error {
		return policy.Errorf(policy.InvalidCommand, "%s", detail).Hint("%s", hint)
	}
	hasNUL := func(text string) bool { return strings.IndexByte(text, 0) >= 0 }
	switch args := p.Args(); {
	case len(args) == 0:
		return invalid("there is no program to run", "put its name first in the arguments")
	case slices.ContainsFunc(args, hasNUL) || slices.ContainsFunc(p.Env(), hasNUL) || hasNUL(p.Dir()):
		return invalid("an argument, variable or directory holds a NUL byte", "pass binary data on stdin")
	case len(o.ExtraFiles) > maxExtraFiles || slices.ContainsFunc(o.ExtraFiles, isNotChannel):
		return invalid("an extra file is not a pipe or socket, or there are too many", "pass at most 32, and give other files by path")
	case o.Timeout < 0 || o.Grace < 0:
		return invalid("a timeout or grace is negative", "use zero for the default")
	}
	return nil
}

func isNotChannel(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0
}

// files returns those of the streams that are files.
func (o *Options) files() (files [3]*os.File) {
	files[0], _ = o.Stdin.(*os.File)
	files[1], _ = o.Stdout.(*os.File)
	files[2], _ = o.Stderr.(*os.File)
	return files
}
