package configfile

import (
	"slices"
	"strings"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

func (d *decoder) value(a config.Assignment, member *jsonc.Value) (config.Value, error) {
	switch kind := a.Setting.Type.Kind(); {
	case kind == config.KindDelegates:
		return d.delegates(a, member)
	case kind == config.KindRules:
		return d.rules(a, member)
	case kind == config.KindInteger:
		return d.integer(a, member)
	case !kind.IsList():
		return d.scalar(a, member, a.Key())
	}
	if member.Kind != jsonc.Array {
		return config.Value{}, d.wrongType(member, a.Key(), jsonc.Array, `["`+a.Setting.Placeholder+`"]`)
	}
	var list config.Value
	for _, child := range member.Children {
		item, err := d.scalar(a, child, "an item of "+a.Key())
		if err != nil {
			return config.Value{}, err
		}
		list.Items = append(list.Items, item.Items...)
	}
	return list, nil
}

func (d *decoder) scalar(a config.Assignment, v *jsonc.Value, what string) (config.Value, error) {
	kind := a.Setting.Type.Kind()
	if v.Kind != jsonc.String && (v.Kind != jsonc.Number || !kind.TakesNumbers()) {
		example := a.Setting.Placeholder
		switch kind {
		case config.KindChoice, config.KindRules:
			example = strings.Join(a.Setting.Type.Choices(), `" or "`)
		case config.KindDuration:
			example = "90s"
		case config.KindSize:
			example = "512M"
		case config.KindCount:
			example = "256"
		}
		return config.Value{}, d.wrongType(v, what, jsonc.String, `"`+example+`"`)
	}
	return d.parse(a, v)
}

func (d *decoder) integer(a config.Assignment, v *jsonc.Value) (config.Value, error) {
	none := a.Setting.None
	if v.Kind != jsonc.Number {
		if none != "" && v.Kind != jsonc.String && v.Text == none {
			return config.Value{}, nil
		}
		return config.Value{}, d.wrongType(v, a.Key(), jsonc.Number, strings.TrimSuffix(a.Setting.Placeholder+" or "+none, " or "))
	}
	return d.parse(a, v)
}

func (d *decoder) parse(a config.Assignment, v *jsonc.Value) (config.Value, error) {
	value, err := a.Setting.Type.Parse(v.Text, a.Origin)
	if err != nil {
		return config.Value{}, d.fail(v.At, err)
	}
	return value, nil
}

// The limits on one file's rules for one subject. Every rule is tried on every
// command, so these bound the gate's work.
const (
	longestPattern = 1024
	mostRules      = 1000
)

func (d *decoder) rules(a config.Assignment, object *jsonc.Value) (config.Value, error) {
	if object.Kind != jsonc.Object {
		return config.Value{}, d.wrongType(object, a.Key(), jsonc.Object, `{"PATTERN": "deny"}`)
	}
	if len(object.Children) > mostRules {
		return config.Value{}, d.fail(object.At, policy.Errorf(policy.InvalidConfig, "%s has over %d rules", a.Key(), mostRules).
			Hint("cover several with one pattern, using *"))
	}
	v := config.Value{Rules: decide.RuleLayer{Name: d.source.String(), Untrusted: d.source == config.SourceProject, Managed: d.source == config.SourceManaged}}
	if a.Origin.Source == config.SourceProfile { // which is never final, wherever it is defined
		v.Rules.Name, v.Rules.Managed = a.Origin.Source.String(), false
	}
	for _, member := range object.Children {
		if member.Key == "" || len(member.Key) > longestPattern {
			return config.Value{}, d.fail(member.KeyAt, policy.Errorf(policy.InvalidConfig, "%s cannot be a pattern", flags.Quote(member.Key)).
				Hint("use 1 to %d bytes; * matches everything", longestPattern))
		}
		choice, err := d.scalar(a, member, "a rule of "+a.Key())
		if err != nil {
			return config.Value{}, err
		}
		action := decide.Action(choice.Choice)
		if v.Rules.Untrusted && action == decide.ActionAllow {
			return config.Value{}, d.fail(member.At, notForProjects(a, "allow "+flags.Quote(member.Key)+" in "+a.Key()))
		}
		v.Rules.Rules = append(v.Rules.Rules, decide.Rule{Pattern: member.Key, Action: action, Place: d.place(member.KeyAt)})
		v.Items = append(v.Items, member.Key+": "+member.Text)
	}
	return v, nil
}

const (
	sha256Digits    = 64
	delegateExample = `{"path": "/opt/tool/bin/tool", "sha256": "64 hexadecimal digits"}`
)

func (d *decoder) delegates(a config.Assignment, array *jsonc.Value) (list config.Value, err error) {
	if array.Kind != jsonc.Array {
		return config.Value{}, d.wrongType(array, a.Key(), jsonc.Array, "["+delegateExample+"]")
	}
	for _, object := range array.Children {
		delegate, err := d.delegate(a, object)
		if err != nil {
			return config.Value{}, err
		}
		list.Delegates = append(list.Delegates, delegate)
		list.Items = append(list.Items, delegate.Path+" sha256:"+delegate.SHA256)
	}
	return list, nil
}

func (d *decoder) delegate(a config.Assignment, object *jsonc.Value) (delegate config.Delegate, err error) {
	if object.Kind != jsonc.Object {
		return delegate, d.wrongType(object, "an item of "+a.Key(), jsonc.Object, delegateExample)
	}
	keys := []string{"path", "sha256"}
	for _, member := range object.Children {
		switch {
		case !slices.Contains(keys, member.Key):
			return delegate, d.fail(member.KeyAt, unknownKey(a.Key()+"[].", member.Key, keys))
		case member.Kind != jsonc.String:
			return delegate, d.wrongType(member, "a delegate's "+member.Key, jsonc.String, delegateExample)
		case member.Key == "path":
			path, err := d.scalar(a, member, a.Key())
			if err != nil {
				return delegate, err
			}
			delegate.Path = path.Text
		default:
			delegate.SHA256 = strings.ToLower(member.Text)
			if len(delegate.SHA256) != sha256Digits || strings.Trim(delegate.SHA256, "0123456789abcdef") != "" {
				return delegate, d.fail(member.At, policy.Errorf(policy.InvalidConfig, "%s is not a SHA-256 hash", flags.Quote(member.Text)).
					Hint("give the 64 hexadecimal digits that `shasum -a 256` or Get-FileHash prints"))
			}
		}
	}
	if delegate.Path == "" || delegate.SHA256 == "" {
		err = d.fail(object.At, policy.Errorf(policy.InvalidConfig, "an item of %s needs both path and sha256", a.Key()).
			Hint("write it as in %s", delegateExample))
	}
	return delegate, err
}
