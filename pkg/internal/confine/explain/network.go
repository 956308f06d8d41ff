package explain

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// NetworkDenials explains the refusals of IP sockets and connections.
func (f *Failure) NetworkDenials() (denials []policy.Denial) {
	var blind, unheard []policy.Denial
	for _, refusal := range f.Refusals {
		// Many programs look a name up before or after they ask the proxy, which has said it better.
		if !refusal.Kind.IsNetwork() || refusal.Kind == wire.RefusedRoute && len(f.ByProxy) > 0 {
			continue
		}
		targets := f.targets(refusal.Args)
		for _, target := range targets {
			switch denial, applies := f.connectDenial(refusal.Kind, target); {
			case !applies:
			case target.isLocal() && !hostListens(target.port):
				unheard = append(unheard, denial)
			default:
				denials = append(denials, denial)
			}
		}
		if len(targets) == 0 && refusal.Kind != wire.RefusedConnection {
			blind = append(blind, f.blindDenial(refusal.Kind, f.argsOf(refusal)))
		}
	}
	// A client of a port that the host does not serve, beside another program, is likely that one's.
	if len(unheard) > 0 && (len(blind) > 0 || f.Warm) && f.Policy.EffectiveNetwork() == policy.NetworkDeny {
		return append(denials, likely(ownLoopback().deny(unheard[0].Operation, unheard[0].Target)))
	}
	return slices.Concat(denials, unheard, blind)
}

func (f *Failure) argsOf(refusal wire.Refusal) []string {
	if len(refusal.Args) == 0 {
		return f.Start.Args
	}
	return refusal.Args
}

func ownLoopback() remedy {
	return offer("give the command a 127.0.0.1 of its own", policy.Allowance{Flag: "--network", Value: "loopback"})
}

func (f *Failure) connectDenial(kind wire.RefusalKind, target endpoint) (denial policy.Denial, applies bool) {
	var fix remedy
	switch {
	case !target.isLocal():
		fix, applies = f.remoteRemedy(target), kind != wire.RefusedConnection
	case target.port == "":
		fix, applies = ownLoopback(), kind == wire.RefusedSocket
	default:
		fix = hostPortRemedy(target.port)
		// A port that is relayed already was not refused: its server is down.
		applies = kind != wire.RefusedRoute && !slices.ContainsFunc(slices.Concat(f.Policy.HostPorts, f.Policy.PublishPorts), func(m policy.PortMap) bool {
			return strconv.Itoa(int(m.Sandbox)) == target.port || strconv.Itoa(int(m.Host)) == target.port && m.Host < firstOpenPort
		})
	}
	denial = fix.deny("connect to", target.String())
	denial.Likely = kind != wire.RefusedSocket || target.guessed
	return denial, applies
}

// firstOpenPort is the lowest on which anything can listen in a sandbox.
const firstOpenPort = 1024

func hostPortRemedy(port string) remedy {
	if number, _ := strconv.Atoi(port); number < firstOpenPort {
		inside := strconv.Itoa(number + 10000)
		return offer("use port "+inside+", and lead that to the host's server", policy.Allowance{Flag: "--host-port", Value: port + ":" + inside})
	}
	return offer("reach the host's server", policy.Allowance{Flag: "--host-port", Value: port})
}

const useProxy = "the program ignored the proxy, which is the only way out; point it at $HTTPS_PROXY"

func (f *Failure) remoteRemedy(target endpoint) remedy {
	rules, _ := proxy.NewRules(f.Policy) // the sandbox was built with them
	switch denial, refused := rules.Refuses(target.String()); {
	case refused && denial.Allow.Flag == "":
		return advise(denial.Remedy)
	case target.direct && f.Policy.EffectiveNetwork() != f.Policy.Network:
		return advise("this program cannot use the proxy; forward a port of the host's to that server, and give it to --host-port")
	case target.direct:
		return offer("this program cannot use a proxy, so it needs the whole network; allow that", policy.Allowance{Flag: "--network", Value: "allow"})
	case !f.Policy.Proxied():
		return allowWith("--allow-domain", target.String())
	case !refused:
		return advise("that host is allowed, but " + useProxy)
	default:
		return remedy{useProxy + ", and " + denial.Remedy, denial.Allow}
	}
}

// hostListens reads the kernel's tables, so that no server is disturbed.
func hostListens(port string) bool {
	number, _ := strconv.ParseUint(port, 10, 16)
	for _, table := range [...]string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table) // one that is missing lists nothing
		for line := range strings.Lines(string(text)) {
			const listening = "0A"
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == listening {
				_, hex, _ := strings.Cut(fields[1], ":")
				if local, err := strconv.ParseUint(hex, 16, 16); err == nil && local == number {
					return true
				}
			}
		}
	}
	return false
}

// agentDenials is for an ssh that reached its server, and had no key.
func (f *Failure) agentDenials() []policy.Denial {
	socket := os.Getenv("SSH_AUTH_SOCK")
	if !filepath.IsAbs(socket) || !mentions(f.Output, "Permission denied (publickey", "Couldn't get agent socket", "connection to your authentication agent") {
		return nil
	}
	if file := f.Layout.Locate("/", socket); file.Info == nil || f.Layout.HasSocket(file.Path) || f.Layout.IsHidden(file.Path) {
		return nil
	}
	return []policy.Denial{likely(allowWith("--allow-socket", socket).after("that lends it every key in your ssh-agent; ").deny("connect to", socket))}
}

func (f *Failure) blindDenial(kind wire.RefusalKind, args []string) policy.Denial {
	const outward = "--allow-domain HOST lets it reach one host (--explain may tell which), and --network allow any"
	denial := policy.Denial{Operation: "open a network connection for", Target: filepath.Base(args[0]), Remedy: outward}
	if f.Policy.Proxied() {
		denial.Remedy, denial.Likely = useProxy, true
	} else if kind == wire.RefusedSocket {
		denial.Remedy = "--network loopback lets it talk to its own servers, " + outward
	}
	return denial
}
