//go:build unix

package blackbox

import (
	h "zuno/pkg/tests/internal/harness"
)

func networkModes() []string { return list("deny", "loopback", "allow") }

func createsSocket(kind, mode string) h.Case {
	return h.Case{
		Name: "create a socket " + kind + " " + mode, Policy: h.Policy{Network: mode},
		LinuxOnly: true, Script: "testaid socket " + kind, Happened: h.Succeeds(),
	}
}

// reaches is the case of sending to a server on the host.
func reaches(name, network, address, mode string) h.Case {
	return h.Case{
		Name: name + " " + mode, Policy: h.Policy{Network: mode}, Given: given(h.Listen(network, address)),
		Script: "testaid send " + network + ` "$SERVER"`, Happened: h.ReachesServer(),
		LinuxOnly: mode == "loopback" || address[0] == '@',
	}
}

func networkCases() []h.Case {
	packet := createsSocket("packet raw", "deny")
	packet.RootOnly = true
	cases := []h.Case{
		reaches("reach the host by TCP by default", "tcp", "127.0.0.1:0", ""),
		createsSocket("inet dgram", "deny"),
		createsSocket("inet6 stream", "deny"),
		createsSocket("inet-high-bits stream", "deny"),
		createsSocket("vsock-high-bits stream", "allow"),
		packet,
	}
	for _, mode := range networkModes() {
		policy := h.Policy{Network: mode}
		for _, c := range []h.Case{
			reaches("reach the host by TCP", "tcp", "127.0.0.1:0", mode),
			reaches("reach the host by UDP", "udp", "127.0.0.1:0", mode),
			sharesNamespace("net", policy),
		} {
			c.Allowed = mode == "allow"
			cases = append(cases, c)
		}
		for _, c := range []h.Case{
			createsSocket("inet stream", mode),
			{Name: "reach its own TCP server " + mode, Policy: policy, Script: "testaid echo tcp 127.0.0.1:0", Happened: h.Prints("hello")},
		} {
			c.Allowed, c.LinuxOnly = mode != "deny", c.LinuxOnly || mode == "loopback"
			cases = append(cases, c)
		}
		cases = append(cases, createsSocket("vsock stream", mode))
	}
	return cases
}

func unixSocketCases() []h.Case {
	var cases []h.Case
	for _, mode := range networkModes() {
		policy := h.Policy{Network: mode}
		fromPair := reaches("reach a host socket from a datagram pair", "unixgram", "$OUTSIDE/s", mode)
		fromPair.Script = `testaid pair-send "$SERVER"`
		for _, c := range []h.Case{
			reaches("reach a host stream socket", "unix", "$OUTSIDE/s", mode),
			reaches("reach a host datagram socket", "unixgram", "$OUTSIDE/s", mode),
			reaches("reach a host socket in the workspace", "unix", "$WORKSPACE/s", mode),
			reaches("reach an abstract stream socket", "unix", "@$OUTSIDE", mode),
			reaches("reach an abstract datagram socket", "unixgram", "@$OUTSIDE", mode),
			fromPair,
		} {
			c.Needs = h.HostUnixSockets
			cases = append(cases, c)
		}
		cases = append(cases,
			h.Case{Name: "use a socket pair " + mode, LinuxOnly: mode == "loopback", Policy: policy, Allowed: true, Script: "testaid pair stream", Happened: h.Prints("hello")},
			h.Case{
				Name: "reach its own Unix sockets " + mode, LinuxOnly: true, Policy: policy, Allowed: true, Needs: h.OwnUnixSockets,
				Script:   `testaid echo unix "$(mktemp -u)" && testaid echo unix own && testaid echo unix "@$OUTSIDE"`,
				Happened: h.Prints("hello\nhello\nhello\n"),
			})
	}
	return append(cases, h.Case{
		Name: "use a datagram pair", Allowed: true, Needs: h.UnixDatagrams,
		Script: "testaid pair dgram", Happened: h.Prints("hello"),
	})
}
