package bwrap

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// homePoints are what the mounts need in the private home itself.
func homePoints(dir string, mounts []layout.Mount) (points []home.Point) {
	covered := ""
	for _, m := range mounts {
		if m.Kind != mount.Pin && m.Target != dir && paths.Within(m.Target, dir) && !paths.Within(m.Target, covered) {
			covered = m.Target
			points = append(points, home.Point{Name: m.Target[len(dir)+1:], IsDir: m.IsDir(), Link: m.Link})
		}
	}
	return points
}

// prepareHome readies a lasting home for the script, which follows no link.
func prepareHome(l *layout.Layout, mounts []layout.Mount) error {
	if l.Home.Store == nil {
		return nil
	}
	return homeError(l.Home.Store.Prepare(homePoints(l.Home.Path, mounts)))
}

// prepareHomeForArguments readies a lasting home for bwrap, which before 0.12 follows
// links onto the host. It also returns pins for the directories that lead to the
// mount points. If another sandbox could move those, this one gets a home
// that is thrown away.
func prepareHomeForArguments(l *layout.Layout, mounts []layout.Mount) (_ []layout.Mount, pins []layout.Mount, err error) {
	store := l.Home.Store
	if store == nil {
		return mounts, nil, nil
	}
	points := homePoints(l.Home.Path, mounts)
	ways, err := store.PrepareFixed(points)
	if errors.Is(err, home.ErrInUse) {
		store.LeaveHome()
		l.ThrowHomeAway("another command is using the workspace's private home with other paths shown, which this host cannot mount safely")
		mounts = slices.Clone(mounts)
		mounts[slices.IndexFunc(mounts, func(m layout.Mount) bool { return m.Kind == mount.Home })].Source = lookup.File{}
		return mounts, nil, nil
	}
	for _, way := range slices.Backward(ways) {
		pins = append(pins, layout.Mount{Kind: mount.Pin, Target: filepath.Join(store.Home, way)})
	}
	// The links are there already, and an old bwrap fails if asked for one that is.
	return slices.DeleteFunc(slices.Clone(mounts), func(m layout.Mount) bool {
		return m.Kind == mount.Link && slices.ContainsFunc(points, func(p home.Point) bool { return filepath.Join(l.Home.Path, p.Name) == m.Target })
	}), pins, homeError(err)
}

func homeError(err error) error {
	if err == nil {
		return nil
	}
	return policy.Errorf(policy.IOError, "cannot prepare the workspace's private home: %v", err).
		Hint("end the other commands that run in this workspace, or start afresh with `zuno cache clean`").
		Hint("or run with a home that is thrown away: --caches none")
}

// openHome keeps the top of the private home open, so that it can be listed even
// after a sandbox has ended. If it cannot, only a warning is lost.
func (p *Pending) openHome(home *layout.Home) {
	if home.Store != nil {
		home.Top, _ = os.Open(home.Store.Home)
	} else if home.Path != "" {
		home.Top, _ = p.launch.OpenInside(home.Path)
	}
}
