package gate

import (
	"slices"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/text/shellparse"
)

// PlainCall returns the words of a command that is exactly one call of a
// program, with nothing for a shell to do but remove quotes. Otherwise it is nil.
func PlainCall(c Command) []string {
	if c.Script == "" || c.validate() != nil {
		return c.Args
	}
	if c.Syntax == Sh {
		list := shellparse.Readings(c.Script)[0].List
		if len(list) != 1 || list[0].Next == shellparse.Background || list[0].Negated {
			return nil
		}
	}
	found := read(c, nil)
	if !found.Plain || found.Incomplete != "" || len(found.Calls) != 1 ||
		slices.ContainsFunc(found.Calls[0].Args, func(f argv.Field) bool { return f.Computed || c.Syntax == Sh && f.Pattern != "" }) {
		return nil
	}
	return argv.Texts(found.Calls[0].Args)
}
