//go:build !linux

package sandbox

import (
	"runtime"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

func (g *gateway) start(client.Supervisor) error {
	if len(g.innerPorts())+len(g.publish) == 0 {
		return nil
	}
	return policy.Errorf(policy.UnsupportedPolicy, "domains and ports cannot be enforced on %s", runtime.GOOS).
		Hint("drop --allow-domain, --deny-domain, --publish and --host-port")
}
