//go:build !linux

package proxy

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
