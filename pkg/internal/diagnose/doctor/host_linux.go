package doctor

import (
	"os"

	"zuno/pkg/internal/confine/bwrap"
	"zuno/pkg/policy"
)

// ThisHost gathers the facts that bear on a sandbox with this network. It only reads.
func ThisHost(network policy.Network) Host {
	h := read(os.DirFS("/"))
	h.Kernel, h.ZeroLimit = bwrap.KernelRelease(), bwrap.ZeroLimit(network)
	if os.Getenv("KUBERNETES_SERVICE_HOST") != "" { // a pod with no service account has no file to mark it
		h.Container = Kubernetes
	}
	return h
}
