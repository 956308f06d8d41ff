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
	name = paths.Fold(name)
	if name == "ZUNO_CONFIG_CONTENT" || name == "ZUNO_SERVER_TOKEN" ||
		slices.ContainsFunc(p.DropEnv, func(dropped string) bool { return paths.Fold(dropped) == name }) {
		return true
	}
	if p.Mode == policy.DangerFullAccess || Passed(name, p) {
		return false
	}
	return secretName(strings.ToUpper(name)) || In(value) || secretAssignment(value)
}

// Passed reports whether p exempts the variable from scrubbing.
func Passed(name string, p policy.Policy) bool {
	return slices.ContainsFunc(p.PassEnv, func(pattern string) bool {
		matched, _ := path.Match(paths.Fold(pattern), paths.Fold(name)) // patterns are checked with the policy
		return matched
	})
}

func secretName(name string) bool {
	switch name {
	case "SSH_AGENT_PID", "GPG_AGENT_INFO", "GNUPGHOME", "DBUS_SESSION_BUS_ADDRESS", "XAUTHORITY", "KRB5CCNAME",
		"BW_SESSION", "GNOME_KEYRING_CONTROL":
		return true
	case "PWD", "COREPACK_INTEGRITY_KEYS", "ZUNO_SANDBOX_CREDENTIALS", "ZUNO_SANDBOX_PASS_ENV":
		return false
	}
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") {
		return false
	}
	if strings.HasPrefix(name, "OP_SESSION_") {
		return true
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		if secretWord(word) {
			return !strings.Contains(name, "MAX_") || !strings.HasSuffix(name, "TOKENS")
		}
	}
	return false
}

func secretWord(word string) bool {
	switch word {
	case "KEY", "KEYS", "PASS", "PWD", "PW", "AUTH", "AUTHORIZATION", "OAUTH", "PAT", "COOKIE", "COOKIES", "DSN", "CREDS", "JWT", "BEARER", "WEBHOOK":
		return true
	}
	for _, ending := range [...]string{
		"TOKEN", "TOKENS", "SECRET", "SECRETS", "PASSWORD", "PASSWORDS", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "ASKPASS", "SSHPASS",
	} {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	return false
}

// secretAssignment spots connection strings, HTTP headers, URL queries, and the
// variables of a make command line, which make repeats in MAKEFLAGS.
func secretAssignment(value string) bool {
	lower := strings.ToLower(value)
	for _, marker := range [...]string{
		"password=", "token=", "secret=", "apikey=", "api_key=", "access_key=", "accountkey=", "authorization:",
	} {
		if strings.Contains(lower, marker) {
			return true
		}
	}
	return false
}
