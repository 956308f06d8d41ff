//go:build !linux

package proxy

import "crypto/rand"

// Open starts the proxy, whose port the sandbox must be told. Stop must follow.
func (g *Gateway) Open() error { return g.ServeOnHost(rand.Text()) }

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
