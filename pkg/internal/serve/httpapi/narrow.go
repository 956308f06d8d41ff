package httpapi

import (
	"maps"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// checkAgent refuses an agent that may do more than the server's own.
func checkAgent(settings *config.Config, agent string) error {
	if agent == "" {
		return nil
	}
	wider, err := settings.Widens(agent)
	if err != nil {
		return recoded(err, invalidRequest)
	}
	if wider {
		return policy.Errorf(widerThanServer, "the agent %s may do more than the server's own, %s", flags.Quote(agent), flags.Quote(settings.Agent)).
			Hint(`leave "agent" out, or start the server with another --agent`)
	}
	return nil
}

// environment checks a request's variables, and returns them as NAME=VALUE entries.
func environment(variables map[string]string, p policy.Policy) ([]string, error) {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		switch value := variables[name]; {
		case name == "" || strings.ContainsFunc(name, isBadInName):
			return nil, policy.Errorf(invalidRequest, "%s is not a variable's name", flags.Quote(name)).Hint("use letters, digits and _")
		case affectsGate(name):
			return nil, policy.Errorf(widerThanServer, `"env" cannot set %s, which changes what a command means to the gates`, flags.Quote(name)).
				Hint("assign it in the script, where the gates see it, or in the server's environment")
		case secret.Withheld(name, value, p):
			return nil, policy.Errorf(widerThanServer, "%s looks like a secret, which commands are not given", flags.Quote(name)).
				Hint("start the server with --pass-env for it")
		default:
			entries = append(entries, name+"="+value)
		}
	}
	return entries, nil
}

func isBadInName(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
}

// affectsGate spots the variables that tell the gates where things are, and those
// that make a shell run or read a script otherwise than the gates did.
func affectsGate(name string) bool {
	switch name = strings.ToUpper(name); name {
	case "HOME", "PATH", "TMPDIR", "PWD", "OLDPWD", "CDPATH", "IFS", "ENV", "BASH_ENV", "ZDOTDIR", "SHELLOPTS", "BASHOPTS", "PS4":
		return true
	case "USERPROFILE", "SYSTEMROOT", "WINDIR", "TEMP", "TMP", "PATHEXT", "COMSPEC", "PSMODULEPATH":
		return runtime.GOOS == "windows"
	}
	return strings.HasPrefix(name, "ZUNO_")
}
