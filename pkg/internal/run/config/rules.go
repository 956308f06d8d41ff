package config

import (
	"zuno/pkg/internal/run/permission"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

// The limits on one file's rules for one subject. Every rule is tried on every
// command, so these bound the gate's work.
const (
	LongestPattern = 1024
	MostRules      = 1000
)

// rules is an ordered map from patterns to actions. Each file's map stays a
// layer of its own, since the last match wins only within one.
type rules func(*Config) *[]permission.Layer

func (rules) Kind() Kind                     { return KindRules }
func (rules) Choices() []string              { return permission.Allow.Names() }
func (field rules) store(c *Config, v Value) { *field(c) = append(*field(c), v.Rules) }

// parse reads one action.
func (field rules) parse(text string, from Origin) (Value, error) {
	i, err := flags.Choose(from.Name, text, field.Choices())
	return Value{Choice: uint8(i)}, err
}

func (d *decoder) rules(a Assignment, object *jsonc.Value) (Value, error) {
	if object.Kind != jsonc.Object {
		return Value{}, d.wrongType(object, a.Key(), jsonc.Object, `{"PATTERN": "deny"}`)
	}
	if len(object.Children) > MostRules {
		return Value{}, d.fail(object.At, policy.Errorf(policy.InvalidConfig, "%s has over %d rules", a.Key(), MostRules).
			Hint("cover several with one pattern, using *"))
	}
	v := Value{Rules: permission.Layer{Name: d.source.String(), Untrusted: d.source == SourceProject, Managed: d.source == SourceManaged}}
	for _, member := range object.Children {
		if member.Key == "" || len(member.Key) > LongestPattern {
			return Value{}, d.fail(member.KeyAt, policy.Errorf(policy.InvalidConfig, "%s cannot be a pattern", flags.Quote(member.Key)).
				Hint("use 1 to %d bytes; * matches everything", LongestPattern))
		}
		choice, err := d.scalar(a, member, "a rule of "+a.Key())
		if err != nil {
			return Value{}, err
		}
		action := permission.Action(choice.Choice)
		if v.Rules.Untrusted && action == permission.Allow {
			return Value{}, d.fail(member.At, notForProjects(a, "allow "+flags.Quote(member.Key)+" in "+a.Key()))
		}
		v.Rules.Rules = append(v.Rules.Rules, permission.Rule{Pattern: member.Key, Action: action, Place: d.place(member.KeyAt)})
		v.Items = append(v.Items, member.Key+": "+member.Text)
	}
	return v, nil
}
