package box

import (
	"cmp"
	"os"
	"slices"
	"time"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
)

// freshness tells whether a sandbox still matches the host's files.
type freshness struct {
	watch   *lookup.Watch
	anchors layout.Anchors
	// mustCompare is set by a change, until the layout has been found equal to a new one.
	// It outlasts a failed rebuild, since the watch tells of a change only once.
	mustCompare bool
}

func newFreshness(l *layout.Layout) freshness {
	return freshness{watch: l.Watch().Listen(), anchors: l.Anchor(hasLandlock())}
}

// staleness says why g will not do for another command, or is "". It also returns
// what the tripwires found, if it had to check them.
func (g *generation) staleness(c layout.Command) (why string, warnings []string) {
	if ended := g.keeper.Failure(); ended != nil {
		return "the host had replaced a path that could not be covered again", nil
	}
	if !g.supervisor.Alive() {
		return "its supervisor had ended", nil
	}
	if !g.policy.Confined() {
		return "", nil
	}
	top, readAt := lookup.File{Path: g.layout.Workspace.Path}, time.Now()
	top.Info, _ = os.Lstat(top.Path) // before the check, which then vouches for it
	if change := g.watch.Check(); !g.mustCompare && (change == lookup.Untouched || (change == lookup.Touched && g.anchors.Lost(g.isUntouchedOrKept) == "" && g.keeper.Check())) {
		g.tripwires.renewTop(cmp.Or(g.latest.Load(), g.layout), top, readAt)
		return "", nil
	}
	g.mustCompare = true
	// A link that a background process changed is put back first, or the new layout would trust it.
	found, _ := g.tripwires.check(g.supervisor)
	was := g.extent()
	now, err := layout.ResolveFor(was.policy, g.withSecretsFiles(c))
	if err != nil {
		return "a path of its policy had changed", found
	}
	g.git.Extend(now)
	growth := g.grow(now)
	kept := func(path string) bool { return growth.Holds(path) || g.keeps(path) }
	if path := cmp.Or(g.keeper.Adopt(now), g.anchors.Lost(kept), was.layout.Difference(now, hasLandlock(), kept)); path != "" {
		return path + " had appeared or changed", found
	}
	if len(growth) > 0 {
		g.grown.Store(&extent{was.policy, now})
		g.anchors.Release()
		g.anchors = now.Anchor(hasLandlock())
	}
	if g.tripwires.accept(now, g.supervisor) != nil {
		return "new protected names could not be watched", found
	}
	g.latest.Store(now)
	g.watch.Close()
	g.watch, g.mustCompare = now.Watch().Listen(), false
	return "", found
}

func (g *generation) isUntouchedOrKept(path string) bool {
	return !slices.ContainsFunc(g.watch.TouchedDirs(), func(dir string) bool { return paths.Within(path, dir) }) || g.keeps(path)
}

// keeps reports whether a change at path needs no new sandbox.
func (g *generation) keeps(path string) bool { return g.keeper.Keeps(path) || g.git.Holds(path) }
