package explain

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// endpoint is a host and port that a command's text names. Port may be "".
type endpoint struct{ host, port string }

func (e endpoint) String() string { return strings.TrimSuffix(e.host+":"+e.port, ":") }

func (e endpoint) isLocal() bool {
	return e.host == "localhost" || e.host == "127.0.0.1" || e.host == "0.0.0.0"
}

func (f *Failure) networkDenials() (denials []policy.Denial) {
	for _, refusal := range f.Refusals {
		if !refusal.Kind.IsNetwork() {
			continue
		}
		// Many programs look a name up before or after they ask the proxy, which has said it better.
		if refusal.Kind == wire.RefusedRoute && len(f.ByProxy) > 0 {
			continue
		}
		args := refusal.Args
		if len(args) == 0 {
			args = f.Start.Args
		}
		// A socket is refused before it has an address, so the target is read
		// from the words of the program, or else from its complaint.
		targets := endpoints(strings.Join(args, " "))
		if len(targets) == 0 {
			targets = endpoints(complaints(f.Output))
		}
		for _, target := range targets {
			if denial, ok := f.connectDenial(refusal.Kind, target); ok {
				denials = append(denials, denial)
			}
		}
		if len(targets) == 0 && refusal.Kind != wire.RefusedConnection {
			denials = append(denials, f.blindDenial(refusal.Kind, args))
		}
	}
	return denials
}

func (f *Failure) connectDenial(kind wire.RefusalKind, target endpoint) (denial policy.Denial, applies bool) {
	var fix remedy
	switch {
	case !target.isLocal():
		fix, applies = f.remoteRemedy(target), kind != wire.RefusedConnection
	case target.port == "":
		fix = offer("give the command a 127.0.0.1 of its own", policy.Allowance{Flag: "--network", Value: "loopback"})
		applies = kind == wire.RefusedSocket
	default:
		fix = offer("reach the host's server", policy.Allowance{Flag: "--host-port", Value: target.port})
		// A port that is relayed already was not refused: its server is down.
		applies = kind != wire.RefusedRoute && !slices.ContainsFunc(slices.Concat(f.Policy.HostPorts, f.Policy.PublishPorts), func(m policy.PortMap) bool {
			return strconv.Itoa(int(m.Sandbox)) == target.port
		})
	}
	denial = fix.deny("connect to", target.String())
	denial.Likely = kind != wire.RefusedSocket
	return denial, applies
}

const useProxy = "the program ignored the proxy, which is the only way out; point it at $HTTPS_PROXY"

func (f *Failure) remoteRemedy(target endpoint) remedy {
	rules, _ := proxy.NewRules(f.Policy) // the sandbox was built with them
	switch denial, refused := rules.Refuses(target.String()); {
	case refused && denial.Allow.Flag == "":
		return advise(denial.Remedy)
	case !f.Policy.Proxied():
		return allowWith("--allow-domain", target.String())
	case !refused:
		return advise("that host is allowed, but " + useProxy)
	default:
		return remedy{useProxy + ", and " + denial.Remedy, denial.Allow}
	}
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

// complaints keeps the lines that speak of a failed connection, since others
// hold the addresses of manuals.
func complaints(output string) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		if mentions(strings.ToLower(line), "connect", "resolve", "dial ", "socket", "getaddrinfo", "fetch", "download", "unable to access", "request to") {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func mentions(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// endpoints finds URLs, bash's /dev/tcp/HOST/PORT, and bare local addresses.
func endpoints(text string) (found []endpoint) {
	separator := func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`<>()[]{},;|&", r) }
	for word := range strings.FieldsFuncSeq(text, separator) {
		if e, ok := endpointIn(word); ok && !slices.Contains(found, e) {
			if found = append(found, e); len(found) == Max {
				break
			}
		}
	}
	return found
}

func endpointIn(word string) (e endpoint, ok bool) {
	scheme, rest, isURL := strings.Cut(word, "://")
	if device, isDevice := strings.CutPrefix(word, "/dev/tcp/"); isDevice {
		rest, isURL = strings.Replace(device, "/", ":", 1), true
	} else if !isURL {
		rest = word
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	e.host, e.port, _ = strings.Cut(strings.TrimRight(rest[strings.LastIndexByte(rest, '@')+1:], ":."), ":")
	if e.host = strings.ToLower(e.host); e.isLocal() && isURL {
		e.port = cmp.Or(e.port, map[string]string{"http": "80", "https": "443"}[scheme])
	}
	port, err := strconv.ParseUint(cmp.Or(e.port, "1"), 10, 16)
	// The host goes into a flag that somebody may paste into a shell.
	plain := !strings.ContainsFunc(e.host, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '-' })
	return e, err == nil && port > 0 && plain && e.host != "" && len(e.host) < 254 && (isURL || e.isLocal())
}
