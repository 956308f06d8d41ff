// Package schema describes config files in JSON Schema, from the settings table.
// It is apart from package config so that zuno-shell links no JSON encoder.
package schema

import (
	"encoding/json"
	"fmt"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/policy"
)

// Schema is as much of JSON Schema as the settings need.
type Schema struct {
	Dialect              string             `json:"$schema,omitempty"`
	Title                string             `json:"title,omitempty"`
	Description          string             `json:"description,omitempty"`
	Type                 string             `json:"type,omitempty"`
	Enum                 []string           `json:"enum,omitempty"`
	Const                json.RawMessage    `json:"const,omitempty"`
	Default              string             `json:"default,omitempty"`
	Pattern              string             `json:"pattern,omitempty"`
	MinLength            int                `json:"minLength,omitempty"`
	Minimum              *int               `json:"minimum,omitempty"`
	AnyOf                []*Schema          `json:"anyOf,omitempty"`
	Items                *Schema            `json:"items,omitempty"`
	Required             []string           `json:"required,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	PatternProperties    map[string]*Schema `json:"patternProperties,omitempty"`
	AdditionalProperties *bool              `json:"additionalProperties,omitempty"`

	// These two are extensions, by which editors accept what Zuno does.
	AllowComments       bool `json:"allowComments,omitempty"`
	AllowTrailingCommas bool `json:"allowTrailingCommas,omitempty"`
}

// Generate returns the schema of a trusted config file.
func Generate() *Schema {
	root := section("")
	root.Dialect, root.Title = "http://json-schema.org/draft-07/schema#", "Zuno configuration"
	root.AllowComments, root.AllowTrailingCommas = true, true
	root.Properties[config.SchemaKey] = &Schema{Type: "string", Description: "where an editor finds this schema"}

	plan := section("agent." + config.AnyName + ".")
	plan.Properties["mode"].Enum = []string{policy.ReadOnly.String()}
	root.Properties["agent"].Properties[config.AgentPlan] = plan
	return root
}

func section(prefix string) *Schema {
	object := &Schema{Type: "object", Properties: map[string]*Schema{}, AdditionalProperties: new(false)}
	for _, part := range config.KeysBelow(prefix) {
		var child *Schema
		if setting, ok := config.Lookup(prefix + part); ok {
			child = value(setting)
		} else {
			child = section(prefix + part + ".")
		}
		switch {
		case prefix == config.ModelsPrefix:
			object.PatternProperties = map[string]*Schema{fmt.Sprintf("^.{1,%d}$", config.LongestModelName): child}
		case part == config.AnyName:
			object.PatternProperties = map[string]*Schema{fmt.Sprintf("^[%s]{1,%d}$", config.NameCharacters, config.LongestName): child}
		default:
			object.Properties[part] = child
		}
	}
	return object
}

func value(setting *config.Setting) *Schema {
	s := &Schema{Description: setting.Help + [...]string{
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
	case config.KindWhole:
		s.AnyOf = []*Schema{{Type: "integer", Minimum: new(1)}}
		if setting.None != "" {
			s.AnyOf = append(s.AnyOf, &Schema{Const: json.RawMessage(setting.None)})
		}
	case config.KindPaths:
		s.Type, s.Items = "array", &Schema{Type: "string", MinLength: 1}
	case config.KindNames:
		s.Type, s.Items = "array", &Schema{Type: "string", Pattern: "^[^=,]+$"}
	case config.KindDomains:
		s.Type, s.Items = "array", &Schema{Type: "string", Pattern: `^(\*\.)?[\[\]A-Za-z0-9_.:-]+$`}
	case config.KindPorts:
		s.Type, s.Items = "array", &Schema{AnyOf: []*Schema{{Type: "string", Pattern: "^[0-9]+(:[0-9]+)?$"}, {Type: "integer", Minimum: new(1)}}}
	case config.KindDelegates:
		s.Type, s.Items = "array", &Schema{
			Type: "object", Required: []string{"path", "sha256"}, AdditionalProperties: new(false),
			Properties: map[string]*Schema{"path": {Type: "string", MinLength: 1}, "sha256": {Type: "string", Pattern: "^[0-9A-Fa-f]{64}$"}},
		}
	case config.KindRules:
		s.Type, s.AdditionalProperties = "object", new(false)
		s.PatternProperties = map[string]*Schema{".": {Type: "string", Enum: setting.Type.Choices()}}
	case config.KindSize:
		s.AnyOf = []*Schema{{Type: "string", Pattern: "^[0-9]+[KMGTkmgt]?$"}, {Type: "integer", Minimum: new(0)}}
	case config.KindCount:
		s.AnyOf = []*Schema{{Type: "string", Pattern: "^[0-9]+$"}, {Type: "integer", Minimum: new(0)}}
	case config.KindDuration:
		s.AnyOf = []*Schema{
			{Type: "string", Pattern: `^([0-9.]+|([0-9.]+(ns|us|µs|ms|s|m|h))+)$`},
			{Type: "number", Minimum: new(0)},
		}
	}
	return s
}
