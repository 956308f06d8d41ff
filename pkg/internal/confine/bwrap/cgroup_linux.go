package bwrap

import (
	"slices"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/cgroup"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

// limit applies the limits, and adds the mounts that they need. With clone3, a
// command could start a child in any of its user's cgroups that it can open, even
// on a read-only mount. So it sees only its own, where runtimes look for the size
// of their heap.
func (p *Pending) limit(l *layout.Layout, mounts []layout.Mount) ([]layout.Mount, error) {
	own, err := p.launch.Limit(p.options.Limits, true)
	if own == "" {
		return mounts, err
	}
	hierarchies, err := cgroup.Mounts()
	mounts = slices.Clip(mounts)
	slices.Sort(hierarchies)
	for i, top := range hierarchies {
		// A hierarchy may be mounted over itself or inside another, and one cover does for both.
		if l.IsHidden(top) || slices.ContainsFunc(hierarchies[:i], func(outer string) bool { return paths.Within(top, outer) }) {
			continue
		}
		mounts = append(mounts, layout.Mount{Kind: mount.Hidden, Target: top, Source: lookup.Follow(top).File})
		if paths.Within(own, top) {
			mounts = append(mounts, layout.Mount{Kind: mount.Readable, Target: own, Source: lookup.Follow(own).File})
		}
	}
	return mounts, err
}
