package config

import (
	"zuno/pkg/internal/text/domain"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

type domains func(*Config) *[]string

func (domains) Kind() Kind                     { return KindDomains }
func (domains) Choices() []string              { return nil }
func (field domains) store(c *Config, v Value) { *field(c) = append(*field(c), v.Items...) }

func (domains) Parse(text string, from Origin) (Value, error) {
	if _, err := domain.ParseEntry(text); err != nil {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s: %v", from.Name, flags.Quote(text), err).Hint(domain.EntryHint)
	}
	return Value{Items: []string{text}}, nil
}

type ports func(*Config) *[]policy.PortMap

func (ports) Kind() Kind        { return KindPorts }
func (ports) Choices() []string { return nil }

func (field ports) store(c *Config, v Value) {
	for _, item := range v.Items {
		ports, _ := policy.ParsePortMap(item) // parse has checked it
		*field(c) = append(*field(c), ports)
	}
}

func (ports) Parse(text string, from Origin) (Value, error) {
	if _, ok := policy.ParsePortMap(text); !ok {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s cannot be %s", from.Name, flags.Quote(text)).
			Hint("give a port from 1 to 65535, or two as HOST:SANDBOX, such as 8080:3000")
	}
	return Value{Items: []string{text}}, nil
}
