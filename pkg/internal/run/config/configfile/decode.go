package configfile

import (
	"errors"
	"slices"
	"strings"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

// schemaKey is accepted at the top of a file, for editors, and is never fetched.
const schemaKey = "$schema"

// FromText reads the text of a config file, which messages call name. It leaves out
// the profiles and workspaces.
func FromText(source config.Source, name, text string) (config.Layer, error) {
	return (&decoder{source: source, name: name, chosen: new(selection)}).decode(text)
}

// decoder turns the JSON of one file into a layer.
type decoder struct {
	source config.Source
	name   string
	// hideText keeps the text out of errors. A repository's link can lead to any
	// file, and whoever reads the error may not be allowed to read that.
	hideText bool
	layer    config.Layer

	chosen *selection
	// within is the profile or workspace that is being read, if any.
	within  section
	builtIn bool
}

func (d *decoder) decode(text string) (config.Layer, error) {
	root, err := jsonc.Parse(text)
	if err != nil {
		return nil, syntaxError(d.name, err)
	}
	if root != nil {
		err = d.object(root, "", "")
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
	if d.hideText {
		typed.Detail = "the file that this link leads to is not a valid project config"
	}
	typed.Detail = d.place(at) + ": " + typed.Detail
	return typed
}

func (d *decoder) wrongType(v *jsonc.Value, key string, want jsonc.Kind, example string) error {
	return d.fail(v.At, policy.Errorf(policy.InvalidConfig, "%s must be %s, not %s", key, want, v.Kind).Hint("write it as in %s", example))
}

// keysBelow lists the parts that follow prefix, which is "" or ends in a dot,
// in the keys that a section of this kind may have.
func keysBelow(prefix string, in sectionKind) (parts []string) {
	for setting := range config.Settings() {
		if rest, ok := strings.CutPrefix(setting.Key, prefix); ok && (in == profiles || !setting.ProfileOnly) {
			if part, _, _ := strings.Cut(rest, "."); !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	if prefix == "" && in == topLevel {
		parts = append(parts, string(profiles), string(workspaces))
	}
	return parts
}

// object reads the object that holds the keys with this prefix. Entry is
// what the wildcards in prefix have matched.
func (d *decoder) object(object *jsonc.Value, prefix, entry string) error {
	parts := keysBelow(prefix, d.within.kind)
	spelled := d.within.prefix() + config.WithEntry(prefix, entry)
	if object.Kind != jsonc.Object {
		key := strings.TrimSuffix(spelled, ".")
		if key == "" {
			key = "a config file"
		}
		return d.wrongType(object, key, jsonc.Object, `{"`+strings.Replace(parts[0], config.AnyName, "NAME", 1)+`": ...}`)
	}
	for _, member := range object.Children {
		part := member.Key
		switch {
		case spelled == "" && part == schemaKey:
			if member.Kind != jsonc.String {
				return d.wrongType(member, schemaKey, jsonc.String, `"./zuno.schema.json"`)
			}
			continue
		case spelled == "" && (part == string(profiles) || part == string(workspaces)):
			if err := d.sections(sectionKind(part), member); err != nil {
				return err
			}
			continue
		case prefix == config.ModelsPrefix:
			if part == "" || len(part) > config.LongestModelName {
				return d.fail(member.KeyAt, policy.Errorf(policy.InvalidConfig, "%s cannot be a model's name", flags.Quote(part)).
					Hint("use from 1 to %d bytes", config.LongestModelName))
			}
			id, _, _ := strings.Cut(entry, "/")
			part, entry = config.AnyName, id+"/"+part
		case parts[0] == config.AnyName:
			if err := checkName(part); err != nil {
				return d.fail(member.KeyAt, err)
			}
			part, entry = config.AnyName, part
		case !slices.Contains(parts, part):
			return d.fail(member.KeyAt, unknownKey(spelled, part, parts))
		}
		var err error
		if setting, ok := config.Lookup(prefix + part); ok {
			err = d.assign(config.Assignment{Setting: setting, Entry: entry}, member)
		} else {
			err = d.object(member, prefix+part+".", entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkName(name string) error {
	if name == "" || len(name) > config.LongestName || strings.Trim(name, config.NameCharacters) != "" {
		return policy.Errorf(policy.InvalidConfig, "%s cannot be a name", flags.Quote(name)).
			Hint("use up to %d ASCII letters, digits, - and _", config.LongestName)
	}
	return nil
}

func unknownKey(prefix, part string, parts []string) error {
	err := policy.Errorf(policy.InvalidConfig, "unknown key %s", flags.Quote(prefix+part))
	if part == "responsesTextBlocks" {
		err.Detail = prefix + part + " is obsolete: remove it"
		return err.Hint("text blocks are always sent apart, byte for byte")
	}
	for setting := range config.CommandLineSettings {
		if strings.HasSuffix("."+setting.Key, "."+part) && !strings.HasPrefix(prefix, "provider.") { // spelled well, in the wrong place
			nested := `{"` + strings.ReplaceAll(setting.Key, ".", `": {"`) + `": ...}` + strings.Repeat("}", strings.Count(setting.Key, "."))
			return err.Hint("did you mean %s? Write it as %s", setting.Key, nested)
		}
	}
	return flags.Suggest(err, part, parts).Hint("the keys here are %s", strings.Join(parts, ", "))
}

func (d *decoder) assign(a config.Assignment, member *jsonc.Value) (err error) {
	a.Origin = config.Origin{Source: d.source, Name: a.Key(), Place: d.place(member.KeyAt), Section: d.within.String(), BuiltIn: d.builtIn}
	if d.within.kind == profiles {
		a.Origin.Source = config.SourceProfile
	}
	if d.source == config.SourceProject && a.Setting.Project == config.ProjectMayNotSet {
		return d.fail(member.KeyAt, notForProjects(a, "set "+a.Key()))
	}
	if a.Value, err = d.value(a, member); err != nil {
		return err
	}
	switch {
	case a.Setting.Key == config.KeyAgentMode && a.Entry == config.AgentPlan && policy.Mode(a.Value.Choice) != policy.ReadOnly:
		return d.fail(member.At, policy.Errorf(policy.InvalidConfig, "%s cannot be widened: that agent is always read-only", a.Key()).
			Hint("define an agent with another name"))
	case d.source == config.SourceProject && a.TooWideForProject():
		return d.fail(member.At, notForProjects(a, "set "+a.Key()+" to "+flags.Quote(member.Text)))
	}
	if d.within.kind == topLevel || d.within.applies && d.chosen.keepsUnset {
		d.layer = append(d.layer, a)
	} else if d.within.applies {
		d.layer = append(d.layer, a.WithoutUnsetSecrets())
	}
	return nil
}

func notForProjects(a config.Assignment, act string) error {
	err := policy.Errorf(policy.InvalidConfig, "a project file may only narrow, so it cannot %s", act)
	if a.Setting.Flag == "" {
		return err.Hint("remove it; if you want it, set it in the global config")
	}
	return err.Hint("remove it; if you want it, use %s, %s or the global config", a.Setting.Flag, a.Setting.Variable)
}
