//go:build !linux && !darwin

package doctor

import "zuno/pkg/policy"

// ThisHost is empty: the facts are all Linux's.
func ThisHost(policy.Network) Host { return Host{} }
