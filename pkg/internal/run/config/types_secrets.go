package config

import (
	"os"
	"slices"
	"strings"

	"zuno/pkg/internal/text/domain"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// SecretFlag binds a secret to a host.
const SecretFlag = "--secret"

type secrets func(*Config) *[]string

func (secrets) Kind() Kind                     { return KindSecrets }
func (secrets) Choices() []string              { return nil }
func (field secrets) store(c *Config, v Value) { *field(c) = append(*field(c), v.Items...) }

// Parse never quotes text, where a slip such as "$TOKEN@host" puts the value.
func (secrets) Parse(text string, from Origin) (Value, error) {
	bound, err := domain.ParseSecret(text)
	if err != nil {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s must be NAME@HOST: %v", from.Name, err).Hint(domain.SecretHint)
	}
	if name := bound.Variable; os.Getenv(name) == "" && (secret.In(name) || slices.ContainsFunc(os.Environ(), func(entry string) bool {
		other, value, _ := strings.Cut(entry, "=")
		return value == name && secret.Withheld(other, value, policy.Policy{})
	})) {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s must be NAME@HOST: it has a secret's value in place of the name", from.Name).
			Hint("write the variable's name with no $, as in GITHUB_TOKEN@api.github.com")
	}
	return Value{Items: []string{text}}, nil
}

// withholdUnboundSecrets keeps a variable from commands even if its binding is not in force.
// One that is unset here may be set for a caller of a named sandbox.
func (c *Config) withholdUnboundSecrets() {
	withhold := func(items []string) {
		for _, item := range items {
			if name := secret.Variable(item); !secret.Bound(name, c.Policy) && !slices.Contains(c.Policy.DropEnv, name) {
				c.Policy.DropEnv = append(c.Policy.DropEnv, name)
			}
		}
	}
	for _, a := range c.Overridden {
		if a.Setting.Key == keySecrets {
			withhold(a.Value.Items)
		}
	}
	for i := range c.All {
		withhold(c.All[i].Value.Unbound)
	}
}
