package config

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// ProfileVariable stands for [ProfileFlag].
const ProfileVariable = "ZUNO_PROFILE"

// ChosenProfile returns a profile's name and what gave it. From is "" if none was asked for.
func ChosenProfile(line flags.Line) (name, from string) {
	if name, ok := line.Last(ProfileFlag); ok {
		return name, ProfileFlag
	}
	if name = strings.TrimSpace(os.Getenv(ProfileVariable)); name != "" {
		return name, ProfileVariable
	}
	return "", ""
}

// Profile holds the settings that only a profile has.
type Profile struct {
	GitWrite Permit
	SetUp    []string
}

// Permit is a yes or no, as settings spell it.
type Permit uint8

// The permits.
const (
	PermitDeny Permit = iota
	PermitAllow
)

// Names implements [policy.Choice].
func (Permit) Names() []string { return []string{"deny", "allow"} }

type scriptLines func(*Config) *[]string

func (scriptLines) Kind() Kind                     { return KindLines }
func (scriptLines) Choices() []string              { return nil }
func (field scriptLines) store(c *Config, v Value) { *field(c) = append(*field(c), v.Items...) }

func (scriptLines) Parse(text string, from Origin) (Value, error) {
	if strings.ContainsRune(text, 0) {
		return Value{}, policy.Errorf(policy.InvalidConfig, "%s has a line with a NUL in it", from.Name).Hint("remove the NUL")
	}
	return Value{Items: []string{text}}, nil
}

// WithoutUnsetSecrets is for a profile or a workspace, which outlasts any one
// environment, and so binds whichever of its variables are set. A built-in profile
// binds none where there can be no secrets.
func (a Assignment) WithoutUnsetSecrets() Assignment {
	if a.Setting.Key == keySecrets {
		a.Value.Items = slices.DeleteFunc(slices.Clone(a.Value.Items), func(item string) bool {
			name := secret.Variable(item)
			unset := strings.TrimSpace(os.Getenv(name)) == ""
			if unset && !a.Origin.BuiltIn { // the built-in names are withheld by their look
				a.Value.Unbound = append(a.Value.Unbound, name)
			}
			return unset || a.Origin.BuiltIn && runtime.GOOS != "linux"
		})
	}
	return a
}

// IsGrant reports whether the setting has a flag, and can let a confined command do more.
func (s *Setting) IsGrant() bool {
	if s.Type.Kind().IsList() {
		return s.Flag != "" && !s.AddsUp
	}
	return s.Key == KeyNetwork || s.Key == keyCredentials || s.Key == keyPtrace
}

// Grants reports whether a lets a confined command do more than by default.
func (a Assignment) Grants() bool {
	return a.Setting.IsGrant() && (hasItems(a.Value) || !isFirst(a.Value))
}

// Spelled is a list's items, or a choice's name.
func (a Assignment) Spelled() []string {
	if a.isList() {
		return a.Value.Items
	}
	return a.Setting.Type.Choices()[a.Value.Choice:][:1]
}
