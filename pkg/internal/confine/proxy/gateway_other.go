//go:build !linux

package proxy

import (
	"errors"

	"zuno/pkg/policy"
)

type innerNetwork struct{}

// AddPorts leaves that to a new sandbox.
func (g *Gateway) AddPorts(p policy.Policy) error {
	all, err := NewGateway(p)
	if err == nil && len(all.publish)+len(all.hostPort) != len(g.publish)+len(g.hostPort) {
		return errors.ErrUnsupported
	}
	return err
}

// Start has nothing left to do but see to the end.
func (g *Gateway) Start(_ []int, gone <-chan struct{}) error {
	if g.proxy != nil {
		go func() {
			<-gone
			g.stop()
		}()
	}
	return nil
}
