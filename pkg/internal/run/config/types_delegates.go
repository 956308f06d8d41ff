package config

import (
	"path/filepath"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// Delegate is a program that may run outside Zuno's sandbox.
type Delegate struct {
	Path   string // absolute
	SHA256 string // in lower-case hexadecimal
}

type delegates func(*Config) *[]Delegate

func (delegates) Kind() Kind                     { return KindDelegates }
func (delegates) Choices() []string              { return nil }
func (field delegates) store(c *Config, v Value) { *field(c) = append(*field(c), v.Delegates...) }

// Parse reads a path. A relative one would let each workspace supply the program.
func (delegates) Parse(text string, from Origin) (Value, error) {
	path, err := ExpandPath(text, from)
	if err == nil && !filepath.IsAbs(path) {
		err = policy.Errorf(policy.InvalidConfig, "%s cannot have the relative path %s", from.Name, flags.Quote(text)).
			Hint("give the program's absolute path, or one that starts with ~")
	}
	return Value{Text: path}, err
}
