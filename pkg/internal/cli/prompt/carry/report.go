package carry

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/text/shellparse"
)

// MaxReport is the most that is read of a report.
const MaxReport = 1 << 20

// The fields of a report, each of which ends in a NUL.
const (
	firstVariables = iota
	firstExports
	readyMark
	endMark
	dirField
	previousDirField
	umaskField
	lastVariables
	lastExports
	aliasField
	functionField
	fieldCount
)

// Report is what a line's shell wrote.
type Report struct {
	// Started means that the shell ran, Ready that it took the state, and Ended that it came to the end of the line.
	Started, Ready, Ended bool
	Dir, PreviousDir      string
	// State is nil if the report is not whole.
	State *State
	// Warnings say what is not carried over.
	Warnings []string
}

// Read parses the report of a shell that was given s.
func (s State) Read(text string, line Line) (r Report) {
	fields := strings.SplitN(text, "\x00", fieldCount+1)
	r.Started, r.Ready = len(fields) > readyMark, len(fields) > endMark
	if len(fields) > umaskField {
		r.Ended, r.Dir, r.PreviousDir = fields[endMark] == "ended", fields[dirField], fields[previousDirField]
	}
	if len(fields) <= fieldCount {
		if len(text) >= MaxReport {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the shell's variables and functions came to over %d KiB, so this line's changes to them are forgotten", MaxReport>>10))
		}
		return r
	}
	r.State = &State{listing: fields[functionField]}
	if mask := strings.TrimSpace(fields[umaskField]); len(mask) <= len("0777") && strings.Trim(mask, "01234567") == "" {
		r.State.Umask = mask
	}
	r.readVariables(fields)
	r.readAliases(fields[aliasField])
	switch listing := r.State.listing; {
	case strings.HasPrefix(listing, "zuno_types is"):
		r.keepFunctions(listing, s.Functions, line.Defines)
	case listing == s.listing:
		r.State.Functions = s.Functions
	default:
		r.readFunctions(listing)
	}
	return r
}

func (r *Report) drop(kind, name, why string) {
	r.Warnings = append(r.Warnings, fmt.Sprintf("the %s %.60s lasts for that line only: %s", kind, name, why))
}

// shellsOwn are the variables that a shell keeps up by itself, or that make it run code unasked.
const shellsOwn = "_ PWD OLDPWD SHLVL RANDOM SRANDOM SECONDS LINENO PPID EPOCHSECONDS EPOCHREALTIME PIPESTATUS FUNCNAME DIRSTACK HISTCMD GROUPS " +
	"OPTIND SHELLOPTS COLUMNS LINES UID EUID GID EGID USERNAME ARGC ERRNO TTYIDLE TRY_BLOCK_ERROR TRY_BLOCK_INTERRUPT NULLCMD READNULLCMD " +
	"PROMPT PROMPT2 PROMPT3 PROMPT4 prompt zsh_eval_context"

// zshArrays mirror a variable in capitals, or are zsh's own.
const zshArrays = "path fpath cdpath manpath mailpath module_path fignore psvar argv pipestatus"

func isShellsOwn(name string, zsh bool) bool {
	return argv.OneOf(name, shellsOwn) || zsh && (name == "status" || argv.OneOf(name, zshArrays)) ||
		strings.HasPrefix(name, "zuno_") || strings.HasPrefix(name, "ZSH_") || strings.HasPrefix(name, "BASH") && name != "BASH_ENV"
}

// readVariables keeps what differs from the start, since Zuno sets the rest anew for each line.
func (r *Report) readVariables(fields []string) {
	before, wasExported := variables(fields[firstVariables]), variables(fields[firstExports])
	after, isExported := variables(fields[lastVariables]), variables(fields[lastExports])
	zsh := before["ZSH_VERSION"] != ""
	r.State.Variables = map[string]gate.Variable{}
	for name := range before {
		if after[name] == "" && !isShellsOwn(name, zsh) {
			r.State.Variables[name] = gate.Variable{Unset: true}
		}
	}
	for name, entry := range after {
		exported := isExported[name] != ""
		if entry == before[name] && exported == (wasExported[name] != "") || isShellsOwn(name, zsh) {
			continue
		}
		if value, ok := literal(entry[1:]); ok {
			r.State.Variables[name] = gate.Variable{Value: value, Exported: exported}
		} else {
			r.drop("variable", name, "it is an array")
		}
	}
}

// variables maps each name in a listing to "=" and its value as written.
func variables(listing string) map[string]string {
	found := make(map[string]string, strings.Count(listing, "\n"))
	for _, entry := range entries(listing) {
		if at := strings.IndexByte(entry, '='); at > 0 {
			if name := entry[strings.LastIndexByte(entry[:at], ' ')+1 : at]; isName(name, "") {
				found[name] = entry[at:]
			}
		}
	}
	return found
}

func (r *Report) readAliases(listing string) {
	r.State.Aliases = map[string]string{}
	for _, entry := range entries(listing) {
		name, written, _ := strings.Cut(strings.TrimPrefix(entry, "alias "), "=")
		if text, ok := literal(written); ok && isName(name, callable) && !isReserved(name) && !argv.OneOf(name, keywords) {
			r.State.Aliases[name] = text
		} else {
			r.drop("alias", name, unseen)
		}
	}
}

const (
	// callable are the other characters that the name of a function or alias may have.
	callable = "-.:+@"
	keywords = "if then elif else fi for in do done while until case esac select function time coproc"
	unseen   = "the gates could not tell when it runs"
)

// readFunctions takes the definitions in a listing by bash or zsh.
func (r *Report) readFunctions(listing string) {
	r.State.Functions = map[string]*shellparse.Command{}
	for failures := 0; listing != "" && failures < 100; failures++ {
		list, err := shellparse.Parse(listing)
		fault := len(listing)
		if syntax, ok := err.(*shellparse.SyntaxError); ok { //nolint:errorlint // Parse wraps nothing
			fault = syntax.Offset
			whole := strings.LastIndex(listing[:fault], "\n}\n") + 1
			whole += min(whole, len("}\n"))
			name, _, _ := strings.Cut(listing[whole:], " ")
			r.drop("function", name, "the gates cannot read it")
			if list, err = shellparse.Parse(listing[:whole]); err != nil {
				list = nil
			}
		}
		for _, pipeline := range list {
			if len(pipeline.Commands) == 1 && pipeline.Commands[0].Kind == shellparse.Function {
				r.addFunction(pipeline.Commands[0])
			}
		}
		_, listing, _ = strings.Cut(listing[fault:], "\n}\n")
	}
}

// keepFunctions is for a shell that can only say whether a name is a function.
func (r *Report) keepFunctions(types string, old, defined map[string]*shellparse.Command) {
	r.State.Functions = map[string]*shellparse.Command{}
	all := map[string]*shellparse.Command{}
	maps.Copy(all, old)
	maps.Copy(all, defined)
	for line := range strings.Lines(types) {
		name, kind, _ := strings.Cut(strings.TrimSpace(line), " ")
		if function, known := all[name]; known && strings.HasSuffix(kind, " function") {
			if function == nil {
				r.drop("function", name, "this shell cannot say which of its definitions holds")
			} else {
				r.addFunction(function)
			}
		}
	}
}

func (r *Report) addFunction(function *shellparse.Command) {
	switch name := function.Name; {
	case strings.HasPrefix(name, "zuno_") || name == "logout":
	case isReserved(name) || !isName(name, callable):
		r.drop("function", name, unseen)
	default:
		r.State.Functions[name] = function
	}
}

// Definitions finds the functions that a line may define, itself or in a file that it
// sources by name. One with several definitions is nil.
func Definitions(line shellparse.List, read func(path string) string) map[string]*shellparse.Command {
	found := map[string]*shellparse.Command{}
	var sourced []string
	visit := func(c *shellparse.Command) bool {
		if c.Kind == shellparse.Function && isName(c.Name, "") {
			if _, twice := found[c.Name]; twice {
				found[c.Name] = nil
			} else {
				found[c.Name] = c
			}
		} else if c.Kind == shellparse.Simple && len(c.Words) > 1 {
			program, _ := c.Words[0].Literal()
			if path, ok := c.Words[1].Literal(); ok && argv.OneOf(program, ". source") {
				sourced = append(sourced, path)
			}
		}
		return true
	}
	shellparse.Walk(line, visit)
	for _, path := range slices.Compact(slices.Clone(sourced)) {
		if text := read(path); len(text) <= MaxReport {
			list, _ := shellparse.Parse(text) // a shell runs what comes before a fault
			shellparse.Walk(list, visit)
		}
	}
	return found
}

// entries splits a listing at the newlines that are not quoted.
func entries(listing string) (all []string) {
	var quote byte // '$' stands for $'
	start := 0
	for i := 0; i < len(listing); i++ {
		switch c := listing[i]; {
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
			if c == quote && c != '$' || quote == '$' && c == '\'' {
				quote = 0
			}
		case c == '$' && strings.HasPrefix(listing[i+1:], "'"):
			quote = '$'
			i++
		case c == '\'' || c == '"':
			quote = c
		case c == '\n':
			all, start = append(all, listing[start:i]), i+1
		}
	}
	return all
}

// literal returns a value that a shell has quoted.
func literal(written string) (string, bool) {
	list, err := shellparse.Parse("v=" + written)
	if err != nil || len(list) != 1 || len(list[0].Commands) != 1 || len(list[0].Commands[0].Assigns) != 1 {
		return "", false
	}
	value, ok := list[0].Commands[0].Assigns[0].Value.Literal()
	return value, ok && !strings.Contains(value, "\x00")
}

func isName(name, others string) bool {
	for i, c := range []byte(name) {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') && (i == 0 && c != '.' || strings.IndexByte(others, c) < 0) {
			return false
		}
	}
	return name != ""
}
