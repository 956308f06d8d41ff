package config

import (
	"strings"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// Source is a kind of layer. A greater one overrides a lesser.
type Source uint8

// The sources. All but SourceProject are trusted.
const (
	SourceDefault Source = iota
	SourceGlobal
	SourceProject
	SourceNamedFile // the file in ZUNO_CONFIG
	SourceContent   // the JSON in ZUNO_CONFIG_CONTENT
	SourceProfile   // the chosen profile, wherever it is defined
	SourceVariable
	SourceFlag
	SourceManaged
)

// Names implements [policy.Choice].
func (Source) Names() []string {
	return []string{"default", "global", "project", FileVariable, ContentVariable, "profile", "variable", "flag", "managed"}
}
func (s Source) String() string { return policy.Name(s) }

// MarshalText spells s by name.
func (s Source) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// The variables that bring a layer of their own.
const (
	FileVariable    = "ZUNO_CONFIG"
	ContentVariable = "ZUNO_CONFIG_CONTENT"
)

// Origin says where an assignment was made.
type Origin struct {
	Source Source
	Name   string // the flag, variable or key
	Place  string // for a key, FILE:LINE:COLUMN
	// Section is profile.NAME or workspaces.PATH for a key inside one, and otherwise "".
	Section string
	// BuiltIn marks the keys of Zuno's own profiles.
	BuiltIn bool
}

// level orders assignments. A section counts as just above the rest of its source.
func (o Origin) level() int {
	if o.Section != "" {
		return 2*int(o.Source) + 1
	}
	return 2 * int(o.Source)
}

// String names the assignment for a message.
func (o Origin) String() string {
	if o.Place == "" {
		return o.Name
	}
	return o.Name + " (" + o.Place + ")"
}

// Assignment gives a setting a value.
type Assignment struct {
	Setting *Setting
	Entry   string // the name that matched [AnyName], if the key has that part
	Value   Value
	Origin  Origin
}

// Key is the setting's key, with the entry's name filled in.
func (a Assignment) Key() string { return WithEntry(a.Setting.Key, a.Entry) }

// Layer holds the assignments of one source, in order.
type Layer []Assignment

func (l Layer) assign(setting *Setting, text string, from Origin) (Layer, error) {
	value, err := setting.Type.Parse(text, from)
	if err != nil {
		return nil, err
	}
	return append(l, Assignment{Setting: setting, Value: value, Origin: from}), nil
}

// Defaults gives every setting its zero value, which is the safe one, and
// defines the built-in agents.
func Defaults() Layer {
	from := Origin{Source: SourceDefault, Name: "the default"}
	layer := make(Layer, 0, len(table)+1)
	for setting := range CommandLineSettings {
		layer = append(layer, Assignment{Setting: setting, Origin: from})
	}
	agent := settingFor(KeyAgentMode)
	return append(layer,
		Assignment{agent, AgentBuild, Value{Choice: uint8(policy.DangerFullAccess)}, from},
		Assignment{agent, AgentPlan, Value{Choice: uint8(policy.ReadOnly)}, from})
}

// FromVariables reads the settings' variables through getenv. An empty one is
// unset. Lists are comma-separated, and space around a value is dropped.
func FromVariables(getenv func(string) string) (layer Layer, err error) {
	for setting := range CommandLineSettings {
		texts := []string{getenv(setting.Variable)}
		if texts[0] != "" && setting.Type.Kind().IsList() {
			texts = strings.Split(texts[0], ",")
		}
		for _, text := range texts {
			if text = strings.TrimSpace(text); text == "" {
				continue
			}
			if layer, err = layer.assign(setting, text, Origin{Source: SourceVariable, Name: setting.Variable}); err != nil {
				return nil, err
			}
		}
	}
	return layer, nil
}

// FromFlags reads the flags that are settings, and passes over the others.
func FromFlags(line flags.Line) (layer Layer, err error) {
	for _, given := range line.Given {
		for setting := range CommandLineSettings {
			if given.Name != setting.Flag && given.Name != setting.Alias {
				continue
			}
			if layer, err = layer.assign(setting, given.Value, Origin{Source: SourceFlag, Name: given.Name}); err != nil {
				return nil, err
			}
		}
	}
	return layer, nil
}

// File is a place where Zuno looks for a config file.
type File struct {
	Source Source     `json:"layer"`
	Path   string     `json:"path"`
	Status FileStatus `json:"status"`
}

// FileStatus says what became of a [File].
type FileStatus string

// The statuses.
const (
	StatusAbsent  FileStatus = "absent"
	StatusRead    FileStatus = "read"
	StatusForeign FileStatus = "skipped: another user owns it"
	StatusTrusted FileStatus = "skipped: a trusted layer reads it"
	StatusInvalid FileStatus = "invalid"
)
