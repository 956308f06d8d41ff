package bwrap

import (
	"slices"

	"zuno/pkg/internal/sys/cgroup"
)

// limit applies the limits, and returns the mounts that they need. With clone3,
// a command could start a child in any of its user's cgroups that it can open,
// even on a read-only mount. So it sees only its own, where runtimes look for
// the size of their heap.
func (p *Pending) limit() ([]string, error) {
	own, err := p.launch.Limit(p.options.Limits, true)
	if own == "" {
		return nil, err
	}
	mounts, err := cgroup.Mounts()
	var cover, seal []string
	for _, mount := range mounts {
		cover, seal = append(cover, "--tmpfs", mount), append(seal, "--remount-ro", mount)
	}
	return slices.Concat(cover, []string{"--ro-bind", own, own}, seal), err
}
