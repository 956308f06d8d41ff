package policy

import (
	"strconv"
	"strings"
	"time"
)

// Grant is one way in which a policy differs from the zero [Policy]: something
// more that it allows, or something more that it forbids.
type Grant struct {
	// Name is the key in audit records, such as "writableRoots".
	Name string
	// Label is for a person, such as "also writable".
	Label string
	// Values are spelled as flags take them. There is at least one.
	Values []string
}

// Grants lists all that p allows or forbids beyond the defaults, in a fixed
// order. The values share p's memory, so do not change them.
func (p Policy) Grants() (grants []Grant) {
	for _, grant := range [...]Grant{
		{"mode", "mode", unlessZero(p.Mode, Name)},
		{"network", "network", unlessZero(p.Network, Name)},
		{"backend", "backend", unlessZero(p.Backend, Name)},
		{"credentials", "credentials", unlessZero(p.Credentials, Name)},
		{"caches", "caches", unlessZero(p.Caches, Name)},
		{"ptrace", "ptrace", unlessZero(p.Ptrace, Name)},
		{"draft", "draft", unlessZero(p.Draft, strings.Clone)},
		{"writableRoots", "also writable", p.WritableRoots},
		{"readableRoots", "also readable", p.ReadableRoots},
		{"protectedPaths", "also protected", p.ProtectedPaths},
		{"hiddenPaths", "also hidden", p.HiddenPaths},
		{"allowedDomains", "allowed domains", p.AllowedDomains},
		{"deniedDomains", "denied domains", p.DeniedDomains},
		{"secrets", "stand-ins for secrets", p.Secrets},
		{"publishPorts", "published ports", spellPorts(p.PublishPorts)},
		{"hostPorts", "host ports", spellPorts(p.HostPorts)},
		{"allowedSockets", "sockets", p.AllowedSockets},
		{"devices", "devices", p.Devices},
		{"gitWrite", "Git write", unlessZero(p.GitWrite, strconv.FormatBool)},
		{"rootsAreFinal", "roots are final", unlessZero(p.RootsAreFinal, strconv.FormatBool)},
		{"passEnv", "passed env", p.PassEnv},
		{"dropEnv", "dropped env", p.DropEnv},
		{"timeout", "time limit", unlessZero(p.Limits.Timeout, time.Duration.String)},
		{"memory", "memory limit", unlessZero(p.Limits.Memory, FormatSize)},
		{"pids", "process limit", unlessZero(int(p.Limits.PIDs), strconv.Itoa)},
	} {
		if len(grant.Values) > 0 {
			grants = append(grants, grant)
		}
	}
	return grants
}

func unlessZero[T comparable](value T, spell func(T) string) []string {
	var zero T
	if value == zero {
		return nil
	}
	return []string{spell(value)}
}

func spellPorts(maps []PortMap) (spelled []string) {
	for _, m := range maps {
		spelled = append(spelled, strconv.Itoa(int(m.Host))+":"+strconv.Itoa(int(m.Sandbox)))
	}
	return spelled
}
