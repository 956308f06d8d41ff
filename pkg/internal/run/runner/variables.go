package runner

import (
	"slices"
	"strings"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// explainScrubbing warns of the variables that c does not get, where it would be
// a surprise, or of all with --explain. It gives names, never values. What it
// returns tells a client, who sees no such warning, if the command fails.
func (r *Runner) explainScrubbing(c *command) func(*box.Result) {
	p, all := c.policy, c.request.Explain
	direct := !p.Confined() || p.EffectiveNetwork() == policy.NetworkAllow && !p.Proxied()
	var warnings, removed, set []string
	if all || direct || len(p.PassEnv) > 0 {
		for _, entry := range r.environment(&c.request) {
			name, value, _ := strings.Cut(entry, "=")
			set = append(set, paths.Fold(name))
			asked := slices.ContainsFunc(p.PassEnv, func(passed string) bool { return paths.Fold(passed) == paths.Fold(name) })
			proxy := direct && strings.HasSuffix(strings.ToLower(name), "_proxy")
			switch {
			case secret.Bound(name, p) && !p.Confined():
				warnings = append(warnings, name+" is removed: --secret needs a sandbox, and this command has none")
			case secret.Bound(name, p) && asked:
				warnings = append(warnings, name+" is a stand-in, even with --pass-env, since --secret binds it")
			case secret.Bound(name, p), !all && !asked && !proxy, !secret.Withheld(name, value, p):
			case secret.Withheld(name, value, policy.Policy{Mode: policy.DangerFullAccess, DropEnv: p.DropEnv}):
				warnings = append(warnings, name+" is removed, even with --pass-env: it is Zuno's own secret or a provider's key; export it under another name and pass that")
			case proxy:
				warnings = append(warnings, name+" holds a password, so it is removed and the command will not use that proxy; --pass-env "+name+" keeps it")
			default:
				removed = append(removed, name)
			}
		}
	}
	if slices.Sort(removed); len(removed) > 0 {
		warnings = append(warnings, "these variables look secret, and are removed: "+strings.Join(removed, ", ")+"; --pass-env NAME keeps one")
	}
	for _, name := range p.PassEnv {
		if all && !strings.ContainsAny(name, `*?[\`) && !slices.Contains(set, paths.Fold(name)) {
			warnings = append(warnings, name+" cannot be passed, since Zuno was not given it; export it")
		}
	}
	if c.request.Warn == nil {
		r.WarnOnce(warnings...)
	} else {
		for _, warning := range warnings {
			c.request.Warn(warning)
		}
	}
	return func(result *box.Result) {
		if c.client && result.ExitCode != 0 {
			result.Warnings = append(result.Warnings, warnings...)
		}
	}
}
