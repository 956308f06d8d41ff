package gate

import (
	"maps"
	"strconv"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/text/shellparse"
)

// Carried is what earlier lines of a prompt left in the shell. A function or an
// alias is judged where it is called.
type Carried struct {
	// Variables are those that differ from the environment.
	Variables map[string]Variable
	Functions map[string]*shellparse.Command
	Aliases   map[string]string
}

// Variable is the state of a shell variable.
type Variable struct {
	Value           string
	Exported, Unset bool
}

// ForGit returns the part of c that cannot change what Git runs.
func (c Carried) ForGit() Carried {
	kept := maps.Clone(c.Variables)
	maps.DeleteFunc(kept, func(name string, _ Variable) bool { return !argv.OneOf(name, gitIdentity) })
	return Carried{Variables: kept}
}

func (r *reader) carry(c Carried) {
	r.functions, r.aliases = maps.Clone(c.Functions), maps.Clone(c.Aliases)
	for name, v := range c.Variables {
		if v.Unset {
			r.Assign(name)
			continue
		}
		r.Assign(name, v.Value)
		if v.Exported {
			r.checkStartUp(name)
			r.SideEffects = r.SideEffects || !trace.IsCosmetic(name)
			// The grant would drop it, and Git might then work on another repository.
			r.Plain = r.Plain && !argv.OneOf(name, gitVariables)
		}
	}
}

// expandAlias reads what a command stands for, if its first word is an alias. The
// caller reads the name as well, since the line may have removed the alias.
func (r *reader) expandAlias(first shellparse.Word, args []argv.Field, in trace.Input) bool {
	name, _ := first.Literal()
	text, found := r.aliases[name]
	if !found || len(first) != 1 || first[0].Quoted {
		return false
	}
	defer func(original string) { r.aliases[name] = original }(text)
	r.Plain = false
	if len(args) > 0 && strings.TrimRight(text, " \t") != text && r.aliases[args[0].Text] != "" {
		text, args = text+r.aliases[args[0].Text], args[1:] // a last blank expands the next word too
		r.MarkIncomplete("one alias leads to another")
	}
	delete(r.aliases, name)
	outer := r.Get(trace.ArgsVariable)
	r.Set(trace.ArgsVariable, asValues(args)...)
	words := []string{text}
	for i, arg := range args {
		if argv.Known(arg.Text) && arg.Pattern == "" && !arg.Computed {
			words = append(words, shellparse.Quote(arg.Text))
		} else {
			words = append(words, `"${`+strconv.Itoa(i+1)+`}"`)
		}
	}
	r.nested(strings.Join(words, " "), in)
	r.Set(trace.ArgsVariable, outer...)
	return true
}
