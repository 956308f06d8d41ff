package prompt

import (
	"slices"
	"strings"

	"zuno/pkg/internal/text/secret"
	"zuno/pkg/internal/text/shellparse"
)

const (
	maxSecrets     = 256
	maxSecretBytes = 16 << 10
)

// noteTypedSecrets finds the secrets that a line assigns, before it is logged.
func (s *session) noteTypedSecrets(line shellparse.List) {
	shellparse.Walk(line, func(c *shellparse.Command) bool {
		for _, assign := range c.Assigns {
			value, _ := assign.Value.Literal()
			s.noteSecret(assign.Name, value)
		}
		for _, word := range c.Words {
			text, _ := word.Literal()
			if name, value, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(name, " -/") {
				s.noteSecret(name, value)
			}
		}
		return true
	})
}

func (s *session) noteSecret(name, value string) {
	entry := name + "=" + value
	if len(value) > maxSecretBytes || !secret.Setting(name, value) || slices.Contains(s.secrets, entry) {
		return
	}
	spellings := []string{value}
	// A short value is too common to replace wherever it stands, so its assignment goes instead.
	if s.runner.RedactWith([]string{entry}, value) == value {
		spellings = append(spellings, entry, name+"='"+value+"'", name+`="`+value+`"`)
	}
	for _, spelling := range spellings {
		s.secrets = append(s.secrets[max(0, len(s.secrets)+1-maxSecrets):], name+"="+spelling)
	}
}
