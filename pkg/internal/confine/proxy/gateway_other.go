//go:build !linux

package proxy

import (
	"runtime"

	"zuno/pkg/policy"
)

// Start fails unless there is nothing to serve.
func (g *Gateway) Start([]int, <-chan struct{}) error {
	if len(g.InnerPorts())+len(g.publish) == 0 {
		return nil
	}
	return policy.Errorf(policy.UnsupportedPolicy, "domains and ports cannot be enforced on %s", runtime.GOOS).
		Hint("drop --allow-domain, --deny-domain, --secret, --publish and --host-port")
}
