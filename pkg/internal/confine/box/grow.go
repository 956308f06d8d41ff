package box

import (
	"errors"
	"slices"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/policy"
)

// grower is a launcher whose sandbox can be shown more while it runs.
type grower interface {
	CanAdd() bool
	Show(layout.Growth) error
}

// extent is what a sandbox has been given.
type extent struct {
	policy policy.Policy
	layout *layout.Layout
}

// extent is what in was built with, and what it has grown by since.
func (in *instance) extent() *extent {
	if grown := in.grown.Load(); grown != nil {
		return grown
	}
	return &extent{in.policy, in.layout}
}

// growthTo is what g can be shown of now.
func (g *generation) growthTo(now *layout.Layout) layout.Growth {
	if running, ok := g.launcher.(grower); !ok || !running.CanAdd() {
		return nil
	}
	return g.extent().layout.Growth(now)
}

// grow shows g what now has more of, and returns what that was. If it fails, the
// difference is still there, and takes a new sandbox.
func (g *generation) grow(now *layout.Layout) layout.Growth {
	growth := g.growthTo(now)
	if len(growth) == 0 {
		return nil
	}
	now.Inherit(g.extent().layout, growth)
	if separator := now.Cache.Installations; separator != nil && separator.Separate() != nil {
		return nil
	}
	for _, graft := range growth {
		g.home.expect(graft.Top().Target)
	}
	if g.tripwires.include(now, growth, g.supervisor) != nil || g.launcher.(grower).Show(growth) != nil {
		return nil
	}
	g.keeper.Include(now, growth.Holds)
	return growth
}

// CanWiden reports whether [Warm.Widen] would keep w's processes.
func (w *Warm) CanWiden(p policy.Policy) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.canWiden(p)
}

func (w *Warm) canWiden(p policy.Policy) bool {
	g := w.current
	if g == nil || !p.Confined() || (slices.Equal(p.ReadableRoots, w.policy.ReadableRoots) && slices.Equal(p.WritableRoots, w.policy.WritableRoots)) {
		return g != nil
	}
	c := g.withSecretsFiles(w.commands())
	was, wasErr := layout.ResolveFor(w.policy, c)
	now, nowErr := layout.ResolveFor(p, c)
	if errors.Join(wasErr, nowErr) != nil {
		return false
	}
	growth := g.growthTo(now)
	for root := range now.OfKind(mount.Writable) {
		if !root.IsPresent() && !growth.Holds(root.Target) { // it will be made, and is no difference yet
			return false
		}
	}
	return was.Difference(now, hasLandlock(), growth.Holds) == "" && was.GuardsAlike(now, growth)
}

// Widen gives w a policy that only adds readable and writable roots, ports or domains to its own.
// The next command finds them there. If that takes a new sandbox, it reports false, and w should be retired.
func (w *Warm) Widen(p policy.Policy) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	p.Workspace, p.WorkspaceImplied = w.policy.Workspace, w.policy.WorkspaceImplied
	if layout.MakeRoots(p) != nil || !w.canWiden(p) || w.current.gateway.AddPorts(p) != nil {
		return false
	}
	g := w.current
	w.policy, g.mustCompare = p, true
	g.grown.Store(&extent{p, g.extent().layout})
	g.lastEnvironment.Store(nil)
	return true
}
