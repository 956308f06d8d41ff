package runner

import (
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"sync"
	"syscall"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// newRedactor knows every value in env that looks secret, also one that the
// command is allowed to see, and the secrets of the config.
func newRedactor(env []string, c *config.Config) *redact.Redactor {
	_, values := secret.Scrub(env, policy.Policy{DropEnv: c.Policy.DropEnv, Secrets: c.Policy.Secrets})
	return redact.New(append(values, c.Secrets...))
}

// ownRedactor is for requests that have this environment.
type ownRedactor struct {
	env []string
	get func() *redact.Redactor
}

// redactorFor also knows the secrets among a request's own variables. Most requests
// have the same ones as the last.
func (r *Runner) redactorFor(request *Request) func() *redact.Redactor {
	own := request.Shell.withSecrets(request.Env)
	if len(own)+len(request.Environ) == 0 {
		return r.redactor
	}
	env, last := slices.Concat(request.Environ, own), r.lastRedactor.Load()
	if last == nil || !slices.Equal(last.env, env) {
		last = &ownRedactor{env, sync.OnceValue(func() *redact.Redactor { return newRedactor(append(os.Environ(), env...), r.Config) })}
		r.lastRedactor.Store(last)
	}
	return last.get
}

func (r *Runner) latestRedactor() *redact.Redactor { return r.latest.Load().redactor() }

// Redact removes credentials from prose or code that a model reads or writes.
func (r *Runner) Redact(text string) string { return r.latestRedactor().SparingWords().String(text) }

// RedactTo is [Runner.Redact] for a stream. Closing it writes what was held back.
func (r *Runner) RedactTo(w io.Writer) *redact.Writer {
	return r.latestRedactor().SparingWords().Writer(w)
}

// RedactError returns err as a model or a client may see it.
func (r *Runner) RedactError(err error) *policy.Error {
	typed := policy.AsError(err)
	redacted := policy.Errorf(typed.Code, "%s", r.latestRedactor().String(typed.Detail))
	for _, hint := range typed.Hints {
		redacted = redacted.Hint("%s", r.latestRedactor().String(hint))
	}
	return redacted
}

// redactOutput puts a redactor before c's writers, and returns what flushes it and
// then says whether anything was replaced.
func redactOutput(c *box.Options, redactor *redact.Redactor, redacted *bool) func(*box.Result) {
	var writers []*redact.Writer
	wrap := func(w io.Writer) io.Writer {
		if w == nil {
			return nil
		}
		writers = append(writers, redactor.Writer(w))
		return writers[len(writers)-1]
	}
	if sameDestination(c.Stdout, c.Stderr) {
		c.Stdout = wrap(c.Stdout)
		c.Stderr = c.Stdout
	} else {
		c.Stdout, c.Stderr = wrap(c.Stdout), wrap(c.Stderr)
	}
	return func(result *box.Result) {
		for i := range result.Denials {
			denial := &result.Denials[i]
			denial.Target, denial.Remedy = redactor.String(denial.Target), redactor.String(denial.Remedy)
			if redactor.String(denial.Allow.Value) != denial.Allow.Value {
				denial.Allow = policy.Allowance{}
			}
		}
		for i, warning := range result.Warnings {
			result.Warnings[i] = redactor.String(warning)
		}
		for _, w := range writers {
			if err := w.Close(); err != nil && !errors.Is(err, syscall.EPIPE) {
				result.Warnings = append(result.Warnings, "the end of the output was lost: "+err.Error())
			}
			*redacted = *redacted || w.Redacted()
		}
	}
}

// sameDestination spots 2>&1 and a shared terminal, where order must be kept.
func sameDestination(a, b io.Writer) bool {
	first, firstIsFile := a.(*os.File)
	second, secondIsFile := b.(*os.File)
	if !firstIsFile || !secondIsFile {
		return a != nil && reflect.ValueOf(a).Comparable() && a == b
	}
	firstInfo, _ := first.Stat() // a failure leaves nothing to be the same as
	secondInfo, _ := second.Stat()
	return os.SameFile(firstInfo, secondInfo)
}
