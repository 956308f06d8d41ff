package config

import (
	"errors"
	"slices"
	"strings"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

// SchemaKey is accepted at the top of a file, for editors, and is never fetched.
const SchemaKey = "$schema"

// What a name that matches [AnyName] may be.
const (
	NameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	LongestName    = 64
)

// FromText reads the text of a config file, which messages call name.
func FromText(source Source, name, text string) (Layer, error) {
	return (&decoder{source: source, name: name}).decode(text)
}

type decoder struct {
	source Source
	name   string
	// discreet keeps the text out of errors. A repository's link can lead to any
	// file, and whoever reads the error may not be allowed to read that.
	discreet bool
	layer    Layer
}

func (d *decoder) decode(text string) (Layer, error) {
	root, err := jsonc.Parse(text)
	if err != nil {
		return nil, syntaxError(d.name, err)
	}
	if root != nil {
		err = d.section(root, "", "")
	}
	return d.layer, err
}

func syntaxError(name string, err error) error {
	if syntax, ok := errors.AsType[*jsonc.Error](err); ok {
		return policy.Errorf(policy.InvalidConfig, "%s:%v", name, syntax).Hint("%s", syntax.Remedy)
	}
	return err
}

func (d *decoder) place(at jsonc.Position) string { return d.name + ":" + at.String() }

// fail gives err its place. Hints never quote the text, so they are always kept.
func (d *decoder) fail(at jsonc.Position, err error) error {
	typed := policy.AsError(err)
	if d.discreet {
		typed.Detail = "the file that this link leads to is not a valid project config"
	}
	typed.Detail = d.place(at) + ": " + typed.Detail
	return typed
}

func (d *decoder) wrongType(v *jsonc.Value, key string, want jsonc.Kind, example string) error {
	return d.fail(v.At, policy.Errorf(policy.InvalidConfig, "%s must be %s, not %s", key, want, v.Kind).Hint("write it as in %s", example))
}

// KeysBelow lists the parts that follow prefix, which is "" or ends in a dot,
// in the table's keys.
func KeysBelow(prefix string) (parts []string) {
	for setting := range Settings() {
		if rest, ok := strings.CutPrefix(setting.Key, prefix); ok {
			if part, _, _ := strings.Cut(rest, "."); !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// section reads the object that holds the keys with this prefix.
func (d *decoder) section(object *jsonc.Value, prefix, entry string) error {
	parts := KeysBelow(prefix)
	spelled := withEntry(prefix, entry)
	if object.Kind != jsonc.Object {
		key := strings.TrimSuffix(spelled, ".")
		if key == "" {
			key = "a config file"
		}
		return d.wrongType(object, key, jsonc.Object, `{"`+strings.Replace(parts[0], AnyName, "NAME", 1)+`": ...}`)
	}
	for _, member := range object.Children {
		part := member.Key
		switch {
		case prefix == "" && part == SchemaKey:
			if member.Kind != jsonc.String {
				return d.wrongType(member, SchemaKey, jsonc.String, `"./zuno.schema.json"`)
			}
			continue
		case prefix == ModelsPrefix:
			if part == "" || len(part) > LongestModelName {
				return d.fail(member.KeyAt, policy.Errorf(policy.InvalidConfig, "%s cannot be a model's name", flags.Quote(part)).
					Hint("use from 1 to %d bytes", LongestModelName))
			}
			id, _, _ := strings.Cut(entry, "/")
			part, entry = AnyName, id+"/"+part
		case parts[0] == AnyName:
			if part == "" || len(part) > LongestName || strings.Trim(part, NameCharacters) != "" {
				return d.fail(member.KeyAt, policy.Errorf(policy.InvalidConfig, "%s cannot be a name", flags.Quote(part)).
					Hint("use up to %d ASCII letters, digits, - and _", LongestName))
			}
			part, entry = AnyName, part
		case !slices.Contains(parts, part):
			return d.fail(member.KeyAt, unknownKey(spelled, part, parts))
		}
		var err error
		if setting, ok := Lookup(prefix + part); ok {
			err = d.assign(Assignment{Setting: setting, Entry: entry}, member)
		} else {
			err = d.section(member, prefix+part+".", entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func unknownKey(prefix, part string, parts []string) error {
	err := policy.Errorf(policy.InvalidConfig, "unknown key %s", flags.Quote(prefix+part))
	if part == "responsesTextBlocks" {
		err.Detail = prefix + part + " is obsolete: remove it"
		return err.Hint("text blocks are always sent apart, byte for byte")
	}
	for setting := range commandLineSettings {
		if strings.HasSuffix("."+setting.Key, "."+part) && !strings.HasPrefix(prefix, "provider.") { // spelled well, in the wrong place
			nested := `{"` + strings.ReplaceAll(setting.Key, ".", `": {"`) + `": ...}` + strings.Repeat("}", strings.Count(setting.Key, "."))
			return err.Hint("did you mean %s? Write it as %s", setting.Key, nested)
		}
	}
	return flags.Suggest(err, part, parts).Hint("the keys here are %s", strings.Join(parts, ", "))
}

func (d *decoder) assign(a Assignment, member *jsonc.Value) (err error) {
	a.Origin = Origin{d.source, a.Key(), d.place(member.KeyAt)}
	if d.source == SourceProject && a.Setting.Project == ProjectMayNotSet {
		return d.fail(member.KeyAt, notForProjects(a, "set "+a.Key()))
	}
	if a.Value, err = d.value(a, member); err != nil {
		return err
	}
	switch {
	case a.Setting.Key == KeyAgentMode && a.Entry == AgentPlan && policy.Mode(a.Value.Choice) != policy.ReadOnly:
		return d.fail(member.At, policy.Errorf(policy.InvalidConfig, "%s cannot be widened: that agent is always read-only", a.Key()).
			Hint("define an agent with another name"))
	case d.source == SourceProject && a.Setting.Project == ProjectMayNarrow && a.rank() > a.Setting.projectRank:
		return d.fail(member.At, notForProjects(a, "set "+a.Key()+" to "+flags.Quote(member.Text)))
	}
	d.layer = append(d.layer, a)
	return nil
}

func notForProjects(a Assignment, act string) error {
	err := policy.Errorf(policy.InvalidConfig, "a project file may only narrow, so it cannot %s", act)
	if a.Setting.Flag == "" {
		return err.Hint("remove it; if you want it, set it in the global config")
	}
	return err.Hint("remove it; if you want it, use %s, %s or the global config", a.Setting.Flag, a.Setting.Variable)
}

func (d *decoder) value(a Assignment, member *jsonc.Value) (Value, error) {
	if a.Setting.Type.Kind() == KindDelegates {
		return d.delegates(a, member)
	}
	if a.Setting.Type.Kind() == KindRules {
		return d.rules(a, member)
	}
	if a.Setting.Type.Kind() == KindWhole {
		return d.whole(a, member)
	}
	if !a.isList() {
		return d.scalar(a, member, a.Key())
	}
	if member.Kind != jsonc.Array {
		return Value{}, d.wrongType(member, a.Key(), jsonc.Array, `["`+a.Setting.Placeholder+`"]`)
	}
	var list Value
	for _, child := range member.Children {
		item, err := d.scalar(a, child, "an item of "+a.Key())
		if err != nil {
			return Value{}, err
		}
		list.Items = append(list.Items, item.Items...)
	}
	return list, nil
}

func (d *decoder) scalar(a Assignment, v *jsonc.Value, what string) (Value, error) {
	kind := a.Setting.Type.Kind()
	if v.Kind != jsonc.String && (v.Kind != jsonc.Number || !kind.takesNumbers()) {
		example := a.Setting.Placeholder
		switch kind {
		case KindChoice, KindRules:
			example = strings.Join(a.Setting.Type.Choices(), `" or "`)
		case KindDuration:
			example = "90s"
		case KindSize:
			example = "512M"
		case KindCount:
			example = "256"
		}
		return Value{}, d.wrongType(v, what, jsonc.String, `"`+example+`"`)
	}
	value, err := a.Setting.Type.parse(v.Text, a.Origin)
	if err != nil {
		return Value{}, d.fail(v.At, err)
	}
	return value, nil
}
