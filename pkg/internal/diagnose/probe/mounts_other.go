//go:build !linux

package probe

import "zuno/pkg/policy"

// tryOutsideMounts adds nothing: only Linux's sandbox is made of mounts.
func (*Report) tryOutsideMounts(policy.Policy) {}
