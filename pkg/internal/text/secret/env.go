package secret

import (
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// Scrub splits env into what a command under p may see, and the values of the
// variables that it may not.
func Scrub(env []string, p policy.Policy) (kept, removed []string) {
	kept = make([]string, 0, len(env)+8)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if !Withheld(name, value, p) {
			kept = append(kept, entry)
			continue
		}
		removed = append(removed, value)
		// Git counts these, and stops if one is missing.
		if strings.HasPrefix(name, "GIT_CONFIG_VALUE_") {
			kept = append(kept, name+"=")
		} else if strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
			kept = append(kept, name+"=zuno.removed")
		}
	}
	return kept, removed
}

// Withheld reports whether a command under p is kept from seeing a variable.
func Withheld(name, value string, p policy.Policy) bool {
	given := name
	name = paths.Fold(name)
	if name == "ZUNO_CONFIG_CONTENT" || name == "ZUNO_SERVER_TOKEN" || Bound(name, p) ||
		slices.ContainsFunc(p.DropEnv, func(dropped string) bool { return paths.Fold(dropped) == name }) {
		return true
	}
	if p.Mode == policy.DangerFullAccess || Passed(name, p) {
		return false
	}
	if name == "SSH_AUTH_SOCK" && slices.ContainsFunc(p.AllowedSockets, func(socket string) bool { return paths.SameFile(socket, value) }) {
		return false
	}
	return secretVariable(given, value)
}

// Bound reports whether the variable is one of p's secrets.
func Bound(name string, p policy.Policy) bool {
	return slices.ContainsFunc(p.Secrets, func(entry string) bool { return paths.Fold(Variable(entry)) == paths.Fold(name) })
}

// Variable is the NAME of NAME@HOST.
func Variable(entry string) string {
	name, _, _ := strings.Cut(entry, "@")
	return name
}

// Passed reports whether p exempts the variable from scrubbing.
func Passed(name string, p policy.Policy) bool {
	return slices.ContainsFunc(p.PassEnv, func(pattern string) bool {
		matched, _ := path.Match(paths.Fold(pattern), paths.Fold(name)) // patterns are checked with the policy
		return matched
	})
}

func secretVariable(name, value string) bool {
	switch upper := strings.ToUpper(name); upper {
	// These hold no secret, but lead to whatever hands them out.
	case "SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO", "GNUPGHOME", "DBUS_SESSION_BUS_ADDRESS", "XAUTHORITY", "KRB5CCNAME",
		"GNOME_KEYRING_CONTROL", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "IDENTITY_HEADER",
		"FASTLANE_SESSION":
		return true
	case "PWD", "OLDPWD", "LS_COLORS", "COREPACK_INTEGRITY_KEYS", "ZUNO_SANDBOX_CREDENTIALS", "ZUNO_SANDBOX_PASS_ENV", "ZUNO_SANDBOX_SECRETS",
		"WT_SESSION", "STARSHIP_SESSION_KEY", "ATUIN_SESSION", "HYPRLAND_INSTANCE_SIGNATURE":
		return false
	default:
		if strings.HasPrefix(upper, "GIT_CONFIG_KEY_") || strings.HasPrefix(upper, "NPM_PACKAGE_") && strings.Contains(upper, "DEPENDENCIES_") {
			return In(value)
		}
		if strings.HasPrefix(upper, "BUNDLE_") && strings.Contains(upper, "__") && strings.Contains(value, ":") && !strings.Contains(value, "/") {
			return true // Bundler's login for a host
		}
		return strings.HasPrefix(upper, "OP_SESSION_") || strings.Contains(upper, "ASKPASS") || Setting(name, value)
	}
}
