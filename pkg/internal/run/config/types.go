package config

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/sys/glob"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// Kind is the shape of a setting's values.
type Kind uint8

// The kinds.
const (
	KindChoice    Kind = iota // one of a fixed list of names
	KindPaths                 // a list of paths
	KindNames                 // a list of names or globs
	KindDomains               // a list of hosts
	KindSecrets               // a list of variables' names, each with a host
	KindPorts                 // a list of ports
	KindDuration              // a length of time
	KindSize                  // a number of bytes
	KindCount                 // a whole number
	KindRules                 // patterns, each with an action
	KindDelegates             // a list of programs, each with its hash
	KindLines                 // the lines of a script
	KindText                  // a string
	KindInteger               // a positive JSON integer, or the setting's None
)

// IsList reports whether a setting of this kind holds any number of items.
func (k Kind) IsList() bool {
	return k == KindPaths || k == KindNames || k == KindDomains || k == KindSecrets || k == KindPorts || k == KindRules || k == KindDelegates || k == KindLines
}

// TakesNumbers reports whether a file may give a JSON number in place of a string.
func (k Kind) TakesNumbers() bool {
	return k == KindPorts || k == KindDuration || k == KindSize || k == KindCount
}

// Value is a checked value. The setting's [Kind] says which field holds it.
type Value struct {
	Choice    uint8 // an index into the setting's choices
	Items     []string
	Duration  time.Duration
	Number    int64            // a size or a count
	Rules     decide.RuleLayer // Items spells them too, for reports
	Delegates []Delegate       // as does this
	Text      string           // safe to show

	Secret string // what Text hides; never to be shown
	// Unbound are the variables of the secrets that were left out of Items.
	Unbound []string
}

// Type ties a kind of value to a field of [Config].
type Type interface {
	Kind() Kind
	// Choices lists the values of a [KindChoice], the default first.
	Choices() []string

	// Parse reads a scalar, or one item of a list.
	Parse(text string, from Origin) (Value, error)
	// store sets a scalar, or adds to a list.
	store(*Config, Value)
}

type choice[C policy.Choice] func(*Config) *C

func (choice[C]) Kind() Kind                     { return KindChoice }
func (choice[C]) Choices() []string              { return C(0).Names() }
func (field choice[C]) store(c *Config, v Value) { *field(c) = C(v.Choice) }

func (field choice[C]) Parse(text string, from Origin) (Value, error) {
	i, err := flags.Choose(from.Name, text, field.Choices())
	return Value{Choice: uint8(i)}, err
}

// agentMode has no field of its own: [Config.Request] reads the assignments.
type agentMode struct{ choice[policy.Mode] }

func (agentMode) store(*Config, Value) {}

type duration func(*Config) *time.Duration

func (duration) Kind() Kind                     { return KindDuration }
func (duration) Choices() []string              { return nil }
func (field duration) store(c *Config, v Value) { *field(c) = v.Duration }

func (duration) Parse(text string, from Origin) (Value, error) {
	length, err := flags.Duration(from.Name, text)
	return Value{Duration: length}, err
}

type nameGlobs func(*Config) *[]string

func (nameGlobs) Kind() Kind                     { return KindNames }
func (nameGlobs) Choices() []string              { return nil }
func (field nameGlobs) store(c *Config, v Value) { *field(c) = append(*field(c), v.Items...) }

func (nameGlobs) Parse(text string, from Origin) (Value, error) {
	if name, _, assigns := strings.Cut(text, "="); assigns { // what follows may be a secret
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s takes a name, but %s has a value", from.Name, flags.Quote(name)).
			Hint("set the variable in Zuno's own environment, and give only its name here")
	}
	if _, err := path.Match(text, ""); err != nil || text == "" || strings.Contains(text, ",") {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s", from.Name, flags.Quote(text)).
			Hint("give one name or glob at a time, such as NPM_TOKEN or 'AWS_*'")
	}
	return Value{Items: []string{text}}, nil
}

type pathList func(*Config) *[]string

func (pathList) Kind() Kind                     { return KindPaths }
func (pathList) Choices() []string              { return nil }
func (field pathList) store(c *Config, v Value) { *field(c) = append(*field(c), v.Items...) }

func (pathList) Parse(text string, from Origin) (Value, error) {
	expanded, err := ExpandPath(text, from)
	return Value{Items: []string{expanded}}, err
}

// globList is a list of paths that may be globs.
type globList struct{ pathList }

func (l globList) Parse(text string, from Origin) (Value, error) {
	if from.Source == SourceFlag && glob.Is(text) {
		text = glob.Anchor(text) // before the current directory gives it a slash
	}
	return l.pathList.Parse(text, from)
}

// ExpandPath expands "~", and counts a flag's path from the current directory.
// Other relative paths stay so, since a policy counts them from the workspace.
//
// Nothing is cleaned: "link/.." is not ".", and the sandbox must see the link.
func ExpandPath(text string, from Origin) (string, error) {
	switch {
	case text == "":
		return "", policy.Errorf(policy.InvalidConfig, "%s has an empty path", from.Name).
			Hint("give a path; if it comes from a shell variable, check that the variable is set")
	case strings.ContainsRune(text, 0):
		return "", policy.Errorf(policy.InvalidConfig, "%s has a path with a NUL in it", from.Name).Hint("remove the NUL")
	case text == "~" || text[0] == '~' && os.IsPathSeparator(text[1]):
		home := paths.Home()
		if home == "" {
			return "", policy.Errorf(policy.InvalidPath, "%s has %s, but there is no home directory", from.Name, flags.Quote(text)).
				Hint("set HOME, or give an absolute path")
		}
		return joinUncleaned(home, text[min(len(text), len("~/")):]), nil
	case from.Source == SourceFlag && !filepath.IsAbs(text):
		dir, err := paths.CurrentDir()
		return joinUncleaned(dir, text), err
	default:
		return text, nil
	}
}

func joinUncleaned(dir, relative string) string {
	if relative == "" {
		return dir
	}
	const separator = string(filepath.Separator)
	return strings.TrimSuffix(dir, separator) + separator + relative
}
