package supervisor

import (
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
)

const (
	maxRefusals = 8
	maxArgsSize = 16 << 10
)

// Refused notes, for its command, what a thread is being refused.
func (s *Supervisor) Refused(thread int, refusal wire.Refusal) {
	var tag unix.Rlimit
	if s.warm && unix.Prlimit(thread, unix.RLIMIT_LOCKS, nil, &tag) != nil {
		return
	}
	refusal.Args = argsOf(thread)
	if refusal.Kind == wire.RefusedIPv6 {
		// Unless it was given such an address, a program only asks whether IPv6 exists, or tries IPv4 too.
		if !slices.ContainsFunc(refusal.Args, func(arg string) bool { return strings.Contains(arg, "::") }) {
			return
		}
		refusal.Kind = wire.RefusedSocket
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.running {
		known := slices.ContainsFunc(c.refusals, func(r wire.Refusal) bool {
			return r.Kind == refusal.Kind && r.Target == refusal.Target && slices.Equal(r.Args, refusal.Args)
		})
		if (!s.warm || tag.Cur == tagBase+uint64(c.ID)) && !known {
			// The latest are the likeliest cause of a failure.
			c.refusals = append([]wire.Refusal{refusal}, c.refusals[:min(len(c.refusals), maxRefusals-1)]...)
			if refusal.Kind.IsNetwork() {
				s.announce(c, refusal)
			}
		}
	}
}

func argsOf(thread int) []string {
	file, err := os.Open("/proc/" + strconv.Itoa(thread) + "/cmdline")
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, maxArgsSize))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}

// networkFailures are the kernel's counts of packets with no route or listener,
// and of failed connections. A private network refuses nothing outright, so a
// rise in these is the only sign that a command tried to get out.
type networkFailures struct{ routes, connections int }

func readNetworkFailures() (now networkFailures) {
	table, _ := os.ReadFile("/proc/net/snmp")
	lines := strings.Split(string(table), "\n")
	for i := 0; i+1 < len(lines); i += 2 {
		names, values := strings.Fields(lines[i]), strings.Fields(lines[i+1])
		for column, name := range names[:min(len(names), len(values))] {
			count, _ := strconv.Atoi(values[column])
			switch name {
			case "OutNoRoutes", "NoPorts":
				now.routes += count
			case "AttemptFails":
				now.connections += count
			}
		}
	}
	return now
}

// refusalsSince names the counts that have risen since before was read.
func (before networkFailures) refusalsSince() (refusals []wire.Refusal) {
	now := readNetworkFailures()
	if now.routes > before.routes {
		refusals = append(refusals, wire.Refusal{Kind: wire.RefusedRoute})
	}
	if now.connections > before.connections {
		refusals = append(refusals, wire.Refusal{Kind: wire.RefusedConnection})
	}
	return refusals
}
