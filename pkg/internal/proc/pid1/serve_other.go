//go:build !linux && !darwin

package pid1

import "zuno/pkg/policy"

func serve(int) error {
	return policy.Errorf(policy.UnsupportedPlatform, "only a Linux sandbox has a PID 1").Hint("see zuno-shell --help")
}
