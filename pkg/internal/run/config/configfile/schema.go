package configfile

import (
	"encoding/json"
	"fmt"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/policy"
)

// JSONSchema is as much of JSON Schema as the settings need.
type JSONSchema struct {
	Dialect              string                 `json:"$schema,omitempty"`
	Ref                  string                 `json:"$ref,omitempty"`
	Title                string                 `json:"title,omitempty"`
	Description          string                 `json:"description,omitempty"`
	Type                 string                 `json:"type,omitempty"`
	Enum                 []string               `json:"enum,omitempty"`
	Const                json.RawMessage        `json:"const,omitempty"`
	Default              string                 `json:"default,omitempty"`
	Pattern              string                 `json:"pattern,omitempty"`
	MinLength            int                    `json:"minLength,omitempty"`
	Minimum              *int                   `json:"minimum,omitempty"`
	AnyOf                []*JSONSchema          `json:"anyOf,omitempty"`
	Items                *JSONSchema            `json:"items,omitempty"`
	Required             []string               `json:"required,omitempty"`
	Properties           map[string]*JSONSchema `json:"properties,omitempty"`
	PatternProperties    map[string]*JSONSchema `json:"patternProperties,omitempty"`
	AdditionalProperties *bool                  `json:"additionalProperties,omitempty"`

	// These two are extensions, by which editors accept what Zuno does.
	AllowComments       bool `json:"allowComments,omitempty"`
	AllowTrailingCommas bool `json:"allowTrailingCommas,omitempty"`
}

// Schema returns the schema of a trusted config file.
func Schema() *JSONSchema {
	root := sectionSchema("", topLevel)
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "Zuno configuration"
	root.AllowComments, root.AllowTrailingCommas = true, true
	root.Properties[schemaKey] = &JSONSchema{Type: "string", Description: "where an editor finds this schema"}

	plan := sectionSchema("agent."+config.AnyName+".", topLevel)
	plan.Properties["mode"].Enum = []string{policy.ReadOnly.String()}
	root.Properties["agent"].Properties[config.AgentPlan] = plan
	root.Properties[string(profiles)] = namedSections(profiles, namePattern(), "sets of settings for --profile; not for a project file")
	root.Properties[string(workspaces)] = namedSections(workspaces, `^(~$|~[/\\]|/|[A-Za-z]:|\\\\)`, "settings for the workspace at each path; not for a project file")
	return root
}

func namePattern() string {
	return fmt.Sprintf("^[%s]{1,%d}$", config.NameCharacters, config.LongestName)
}

// namedSections describes an object whose members each hold what the top level may.
func namedSections(kind sectionKind, names, description string) *JSONSchema {
	section := sectionSchema("", kind)
	for _, key := range keysBelow("", workspaces) {
		section.Properties[key] = &JSONSchema{Ref: "#/properties/" + key}
	}
	return &JSONSchema{Type: "object", Description: description, PatternProperties: map[string]*JSONSchema{names: section}, AdditionalProperties: new(false)}
}

func sectionSchema(prefix string, in sectionKind) *JSONSchema {
	object := &JSONSchema{Type: "object", Properties: map[string]*JSONSchema{}, AdditionalProperties: new(false)}
	for _, part := range keysBelow(prefix, in) {
		var child *JSONSchema
		if setting, ok := config.Lookup(prefix + part); ok {
			child = valueSchema(setting)
		} else {
			child = sectionSchema(prefix+part+".", in)
		}
		switch {
		case prefix == config.ModelsPrefix:
			object.PatternProperties = map[string]*JSONSchema{fmt.Sprintf("^.{1,%d}$", config.LongestModelName): child}
		case part == config.AnyName:
			object.PatternProperties = map[string]*JSONSchema{namePattern(): child}
		default:
			object.Properties[part] = child
		}
	}
	return object
}

func valueSchema(setting *config.Setting) *JSONSchema {
	s := &JSONSchema{Description: setting.Help + [...]string{
		config.ProjectMayNotSet: "; not for a project file",
		config.ProjectMayNarrow: "; a project file may only narrow this",
		config.ProjectMayAdd:    "; every layer adds to this",
	}[setting.Project]}
	switch setting.Type.Kind() {
	case config.KindChoice:
		if s.Type, s.Enum = "string", setting.Type.Choices(); setting.Flag != "" {
			s.Default = s.Enum[0]
		}
	case config.KindText:
		s.Type = "string"
	case config.KindInteger:
		s.AnyOf = []*JSONSchema{{Type: "integer", Minimum: new(1)}}
		if setting.None != "" {
			s.AnyOf = append(s.AnyOf, &JSONSchema{Const: json.RawMessage(setting.None)})
		}
	case config.KindPaths:
		s.Type, s.Items = "array", &JSONSchema{Type: "string", MinLength: 1}
	case config.KindLines:
		s.Type, s.Items = "array", &JSONSchema{Type: "string"}
	case config.KindNames:
		s.Type, s.Items = "array", &JSONSchema{Type: "string", Pattern: "^[^=,]+$"}
	case config.KindDomains:
		s.Type, s.Items = "array", &JSONSchema{Type: "string", Pattern: `^(\*\.)?[\[\]A-Za-z0-9_.:-]+$`}
	case config.KindSecrets:
		s.Type, s.Items = "array", &JSONSchema{Type: "string", Pattern: `^[A-Za-z_][A-Za-z0-9_]*@[\[\]A-Za-z0-9_.:-]+$`}
	case config.KindPorts:
		s.Type, s.Items = "array", &JSONSchema{AnyOf: []*JSONSchema{{Type: "string", Pattern: "^[0-9]+(:[0-9]+)?$"}, {Type: "integer", Minimum: new(1)}}}
	case config.KindDelegates:
		s.Type, s.Items = "array", &JSONSchema{
			Type: "object", Required: []string{"path", "sha256"}, AdditionalProperties: new(false),
			Properties: map[string]*JSONSchema{"path": {Type: "string", MinLength: 1}, "sha256": {Type: "string", Pattern: "^[0-9A-Fa-f]{64}$"}},
		}
	case config.KindRules:
		s.Type, s.AdditionalProperties = "object", new(false)
		s.PatternProperties = map[string]*JSONSchema{".": {Type: "string", Enum: setting.Type.Choices()}}
	case config.KindSize:
		s.AnyOf = []*JSONSchema{{Type: "string", Pattern: "^[0-9]+[KMGTkmgt]?$"}, {Type: "integer", Minimum: new(0)}}
	case config.KindCount:
		s.AnyOf = []*JSONSchema{{Type: "string", Pattern: "^[0-9]+$"}, {Type: "integer", Minimum: new(0)}}
	case config.KindDuration:
		s.AnyOf = []*JSONSchema{
			{Type: "string", Pattern: `^([0-9.]+|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`},
			{Type: "number", Minimum: new(0)},
		}
	}
	return s
}
