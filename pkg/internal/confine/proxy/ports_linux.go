package proxy

import (
	"errors"
	"slices"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// AddPorts forwards those of p's ports that g does not yet. It must not be called during Stop.
func (g *Gateway) AddPorts(p policy.Policy) error {
	all, err := NewGateway(p)
	if err != nil {
		return err
	}
	more := &Gateway{askedHostPorts: p.HostPorts, publish: all.publish, hostPort: all.hostPort, inside: g.inside}
	for _, old := range append([]*Gateway{g}, g.added...) {
		more.publish = slices.DeleteFunc(more.publish, func(m policy.PortMap) bool { return slices.Contains(old.publish, m) })
		more.hostPort = slices.DeleteFunc(more.hostPort, func(m policy.PortMap) bool { return slices.Contains(old.hostPort, m) })
	}
	if len(more.publish)+len(more.hostPort) == 0 {
		return nil
	}
	if g.inside == nil || all.proxyPort != g.proxyPort {
		return errors.New("the sandbox has no room for the port")
	}
	var listeners []int
	for _, port := range more.InnerPorts() {
		fd, err := wire.ListenInside(port, g.inside.socket)
		if err != nil {
			wire.CloseAll(listeners...)
			return err
		}
		listeners = append(listeners, fd)
	}
	g.added = append(g.added, more)
	return more.serve(listeners, nil, g.inside.gone)
}
