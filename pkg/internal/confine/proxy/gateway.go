package proxy

import (
	"context"
	"os"
	"slices"
	"strconv"
	"sync"

	"zuno/pkg/internal/text/domain"
	"zuno/pkg/policy"
)

const (
	// firstProxyPort is below the ports that the kernel hands out.
	firstProxyPort = 31280
	// LowestInnerPort is the first on which anything in a sandbox can listen.
	LowestInnerPort = 1024
	// maxPorts keeps the listeners within what one message carries.
	maxPorts = 60
	// MaxDenials is how many distinct refusals of the proxy a command hears of.
	MaxDenials = 100
)

// Gateway is one sandbox's proxy and port relays.
type Gateway struct {
	proxy             *Proxy // nil if there is none
	proxyPort         uint16
	publish, hostPort []policy.PortMap
	askedHostPorts    []policy.PortMap // the rest of hostPort are allowed as 127.0.0.1:PORT
	stop              func()
	// expectsPorts means that more may be added, through inside. Each addition is a Gateway of its own.
	expectsPorts bool
	inside       *innerNetwork //nolint:unused,nolintlint // but on Linux
	added        []*Gateway

	mu      sync.Mutex
	running []*denialLog
	latest  *denialLog // is told of refusals to background processes, while no command runs
}

// NewGateway checks the domains and ports of p. It opens nothing.
func NewGateway(p policy.Policy) (*Gateway, error) {
	g := &Gateway{askedHostPorts: p.HostPorts, stop: func() {}}
	rules, err := NewRules(p)
	if err != nil || !p.Confined() {
		return g, err
	}
	hostPorts := slices.Clone(p.HostPorts)
	for _, port := range rules.LoopbackPorts() {
		if port >= LowestInnerPort {
			hostPorts = append(hostPorts, policy.PortMap{Host: port, Sandbox: port})
		}
	}
	if g.hostPort, err = distinct("--host-port", hostPorts, func(m policy.PortMap) uint16 { return m.Sandbox }); err != nil {
		return nil, err
	}
	if g.publish, err = distinct("--publish", p.PublishPorts, func(m policy.PortMap) uint16 { return m.Host }); err != nil {
		return nil, err
	}
	uses := func(maps []policy.PortMap, port uint16) bool {
		return slices.ContainsFunc(maps, func(m policy.PortMap) bool { return m.Sandbox == port })
	}
	for _, m := range g.publish {
		if uses(g.hostPort, m.Sandbox) || slices.ContainsFunc(g.hostPort, func(back policy.PortMap) bool { return back.Host == m.Host }) {
			return nil, policy.Errorf(policy.InvalidPolicy, "--publish %d:%d shares a port with --host-port", m.Host, m.Sandbox).
				Hint("use --publish for a server in the sandbox, or --host-port for one on the host")
		}
	}
	if p.Proxied() {
		for g.proxyPort = firstProxyPort; uses(g.publish, g.proxyPort) || uses(g.hostPort, g.proxyPort); {
			g.proxyPort++
		}
		g.proxy = &Proxy{Rules: rules, Network: Host{}, Refused: g.refused, Reconsider: g.reconsider}
		g.proxy.Upstreams, err = ReadUpstreams(os.Getenv)
	}
	return g, err
}

// distinct drops repeats, and refuses two maps that would listen on one port.
func distinct(flag string, maps []policy.PortMap, listensOn func(policy.PortMap) uint16) (kept []policy.PortMap, _ error) {
	for _, m := range maps {
		switch {
		case slices.Contains(kept, m):
			continue
		case m.Host == 0 || m.Sandbox == 0 || len(kept) == maxPorts:
			return nil, policy.Errorf(policy.InvalidPolicy, "%s has port 0, or over %d ports", flag, maxPorts).Hint("give fewer ports, each from 1 to 65535")
		case slices.ContainsFunc(kept, func(other policy.PortMap) bool { return listensOn(other) == listensOn(m) }):
			return nil, policy.Errorf(policy.InvalidPolicy, "%s leads port %d to two places", flag, listensOn(m)).Hint("give each its own port, as HOST:SANDBOX")
		}
		kept = append(kept, m)
	}
	return kept, nil
}

// InnerPorts are where the sandbox needs listeners: the host's ports, then the proxy.
func (g *Gateway) InnerPorts() (ports []uint16) {
	for _, m := range g.hostPort {
		ports = append(ports, m.Sandbox)
	}
	if g.proxy != nil {
		ports = append(ports, g.proxyPort)
	}
	return ports
}

// Publishes reports whether the host can reach a port of the sandbox, now or later.
func (g *Gateway) Publishes() bool { return len(g.publish) > 0 || g.expectsPorts }

// ExpectPorts makes [Gateway.AddPorts] possible. It comes before the sandbox is built.
func (g *Gateway) ExpectPorts() { g.expectsPorts = true }

// ProxyPort is where the sandbox finds the proxy, or 0 if there is none.
func (g *Gateway) ProxyPort() uint16 { return g.proxyPort }

// ProxyURL is the proxy, which must exist, as commands name it.
func (g *Gateway) ProxyURL() string {
	address := "127.0.0.1:" + strconv.Itoa(int(g.proxyPort))
	if g.proxy.Password != "" {
		address = "zuno:" + g.proxy.Password + "@" + address
	}
	return "http://" + address
}

// Stop closes the listeners, and gives the relays a moment to drain.
func (g *Gateway) Stop() {
	for _, more := range g.added {
		more.Stop()
	}
	g.stop()
}

// denialLog is what the proxy refused while one command ran.
type denialLog struct {
	denials []policy.Denial
	notify  func(policy.Denial)
	// secrets are those of which onSecret has been told.
	secrets  []domain.Secret
	onSecret func(variable, target string)

	reconsider Reconsider
}

// Watch notes refusals, and the use of secrets, until done is called, which returns them. The proxy cannot
// tell one command of a sandbox from another, so all that are running hear of each,
// and if there are several, only as likely theirs.
func (g *Gateway) Watch(notify func(policy.Denial), onSecret func(variable, target string), reconsider Reconsider) (done func() []policy.Denial) {
	log := &denialLog{notify: notify, onSecret: onSecret, reconsider: reconsider}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running, g.latest = append(g.running, log), log
	return func() []policy.Denial {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.running = slices.DeleteFunc(g.running, func(other *denialLog) bool { return other == log })
		return slices.Clone(log.denials)
	}
}

// audience is the commands that are running, or else the last. The caller holds g.mu.
func (g *Gateway) audience() []*denialLog {
	if len(g.running) == 0 && g.latest != nil {
		return []*denialLog{g.latest}
	}
	return slices.Clone(g.running)
}

func (g *Gateway) refused(denial policy.Denial) {
	var listeners []func(policy.Denial)
	g.mu.Lock()
	logs := g.audience()
	denial.Likely = len(logs) > 1
	for _, log := range logs {
		if len(log.denials) < MaxDenials && !slices.ContainsFunc(log.denials, func(d policy.Denial) bool { return d.Target == denial.Target }) {
			log.denials, listeners = append(log.denials, denial), append(listeners, log.notify)
		}
	}
	g.mu.Unlock()
	for _, notify := range listeners {
		if notify != nil {
			notify(denial)
		}
	}
}

// reconsider leaves it to the newest command that is running, or else to the last.
func (g *Gateway) reconsider(ctx context.Context, t domain.Target) (Rules, bool) {
	g.mu.Lock()
	logs := g.audience()
	g.mu.Unlock()
	if len(logs) == 0 || logs[len(logs)-1].reconsider == nil {
		return Rules{}, false
	}
	return logs[len(logs)-1].reconsider(ctx, t)
}
