package gate

import (
	"path/filepath"
	"strings"

	"zuno/pkg/internal/run/gate/winshell"
	"zuno/pkg/policy"
)

// The limits on a command. Those on arguments are above what Linux passes to a
// program by default, so that the gate refuses nothing that could have run.
const (
	MaxScriptBytes   = 1 << 20
	MaxArgumentBytes = 4 << 20 // all together
	MaxArguments     = 1 << 18
)

func (c Command) validate() error {
	size := 0
	for i, arg := range c.Args {
		if strings.Contains(arg, "\x00") {
			return invalid("argument %d holds a NUL", i).Hint("no program can be given one; send binary data through standard input")
		}
		size += len(arg)
	}
	switch {
	case len(c.Args) > 0 && c.Script != "":
		return invalid("there are both arguments and a script").Hint("give one or the other")
	case len(c.Args) > 0 && c.Args[0] == "":
		return invalid("the command's name is empty").Hint("if it comes from a shell variable, check that the variable is set")
	case len(c.Args) > MaxArguments || size > MaxArgumentBytes:
		return invalid("%d arguments of %d bytes are over the limit of %d, or %d bytes", len(c.Args), size, MaxArguments, MaxArgumentBytes).
			Hint("pass them through a file or xargs")
	case len(c.Script) > MaxScriptBytes:
		return invalid("the script has %d bytes, and the limit is %d", len(c.Script), MaxScriptBytes).Hint("save it in a file, and run that")
	case strings.Contains(c.Script, "\x00"):
		return invalid("the script holds a NUL").Hint(`write it as printf '\0'`)
	case !filepath.IsAbs(c.Dir) && (!c.Windows || !winshell.HasDrive(c.Dir)) || strings.Contains(c.Dir, "\x00"):
		return invalid("the starting directory %q is not an absolute path", c.Dir).Hint("give its full path")
	}
	return nil
}

func invalid(format string, args ...any) *policy.Error {
	return policy.Errorf(policy.InvalidCommand, format, args...)
}
