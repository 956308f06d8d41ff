package box

import (
	"zuno/pkg/internal/confine/layout"
)

// withSecretsFiles adds to c the files through which commands trust the interceptor.
func (in *instance) withSecretsFiles(c layout.Command) layout.Command {
	if in.secrets != nil {
		_, c.Files = in.secrets.Setup()
	}
	return c
}

// useSecrets sets the stand-ins, also in any other variable that holds a secret's value.
func (in *instance) useSecrets(v *variables) {
	if in.secrets == nil {
		return
	}
	env, _ := in.secrets.Setup()
	v.put(append(in.masked(v.entries), env...)...)
}

// masked has stand-ins in place of secrets. In arguments, the user's shell will
// have made the value of "$TOKEN".
func (in *instance) masked(texts []string) []string {
	if in.secrets == nil {
		return texts
	}
	masked := make([]string, len(texts))
	for i, text := range texts {
		masked[i] = in.secrets.Mask(text)
	}
	return masked
}
