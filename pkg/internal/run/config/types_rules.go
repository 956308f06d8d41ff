package config

import (
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/text/flags"
)

// rules is an ordered map from patterns to actions. Each file's map stays a
// layer of its own, since the last match wins only within one.
type rules func(*Config) *[]decide.RuleLayer

func (rules) Kind() Kind                     { return KindRules }
func (rules) Choices() []string              { return decide.ActionAllow.Names() }
func (field rules) store(c *Config, v Value) { *field(c) = append(*field(c), v.Rules) }

// Parse reads one action.
func (field rules) Parse(text string, from Origin) (Value, error) {
	i, err := flags.Choose(from.Name, text, field.Choices())
	return Value{Choice: uint8(i)}, err
}
