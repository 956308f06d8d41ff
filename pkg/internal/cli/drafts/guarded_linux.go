package drafts

import (
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/glob"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// guard knows the paths that no command could have changed in the real workspace.
type guard struct {
	layout *layout.Layout
	// endings are the last names of what the host runs, and ways the names that lead to those.
	endings, ways map[string]bool
	// above holds the directories on the way to a guarded path, and links the links.
	above, links map[string]bool
	// changed has each changed path, and says whether the host has a directory there.
	changed map[string]bool
	// verdicts and repositories remember the answers for directories.
	verdicts, repositories map[string]bool
}

func newGuard(p policy.Policy, d *draft.Draft, changes []draft.Change) (*guard, error) {
	// A path elsewhere is no matter here, and may no longer be sound.
	guarded := slices.DeleteFunc(slices.Concat(p.ProtectedPaths, p.HiddenPaths, d.Guarded()), func(given string) bool {
		at := lookup.Follow(lookup.Join(p.Workspace, given)).Path
		return !glob.Is(given) && !paths.Within(at, p.Workspace) && !paths.Within(p.Workspace, at)
	})
	l, err := layout.Resolve(policy.Policy{
		Workspace: p.Workspace, Draft: d.Name, HelperDir: p.HelperDir, ProjectFiles: p.ProjectFiles, TrustedFiles: p.TrustedFiles,
		ProtectedPaths: guarded,
	})
	if err != nil {
		return nil, err
	}
	g := &guard{
		layout: l, endings: map[string]bool{".git": true}, ways: map[string]bool{}, above: map[string]bool{}, links: map[string]bool{},
		changed: make(map[string]bool, len(changes)), verdicts: map[string]bool{".": false}, repositories: map[string]bool{},
	}
	for name := range hostrun.Names() {
		g.endings[path.Base(name)], g.ways[path.Dir(name)] = true, true
	}
	for _, m := range l.Mounts {
		for dir := path.Dir(m.Target); m.Kind != mount.Writable && m.Kind != mount.Pin && l.InDraft(dir) && !g.above[dir]; dir = path.Dir(dir) {
			g.above[dir] = true
		}
	}
	for _, link := range l.Links {
		g.links[link.Path] = true
	}
	for _, c := range changes {
		g.changed[c.Path] = c.Old.IsDir()
	}
	return g, nil
}

func (g *guard) full(at string) string { return g.layout.Workspace.Path + "/" + at }

// coversChange also knows a link that would lead a guarded name elsewhere.
func (g *guard) coversChange(c draft.Change) bool {
	return g.covers(c.Path) || (c.New.IsLink() && (g.ways[strings.ToLower(path.Base(c.Path))] || g.above[g.full(c.Path)]))
}

func (g *guard) covers(at string) bool {
	if verdict, known := g.verdicts[at]; known {
		return verdict
	}
	dir, name := path.Dir(at), strings.ToLower(path.Base(at))
	if _, known := g.verdicts[dir]; !known {
		g.verdicts[dir] = g.covers(dir)
	}
	switch {
	case g.layout.IsGuarded(g.full(at)) || g.links[g.full(at)] || name == ".zuno" || name == ".agents":
		return true
	case g.verdicts[dir]: // agents keep checkouts among their settings
		return name != hostrun.Worktrees || !hostrun.Matches(dir) || hostrun.Matches(at) || g.inRepository(dir)
	case dir == "." && g.isRepository(dir):
		if slices.Contains([]string{"head", "config", "config.worktree", "commondir", "hooks"}, name) {
			return true
		}
	}
	hostHasDir, isChanged := g.changed[at]
	_, hasHead := g.changed[at+"/HEAD"]
	return (g.endings[name] && hostrun.Matches(at)) || ((hostHasDir || hasHead || !isChanged) && g.isRepository(at))
}

func (g *guard) inRepository(dir string) bool {
	return dir != "." && (g.isRepository(dir) || g.inRepository(path.Dir(dir)))
}

// isRepository reports whether Git would take dir for a bare one, before the apply or after.
func (g *guard) isRepository(dir string) bool {
	has := func(name string) bool {
		_, isChanged := g.changed[path.Join(dir, name)]
		return isChanged || lookup.Exists(g.full(path.Join(dir, name)))
	}
	if _, known := g.repositories[dir]; !known {
		g.repositories[dir] = has("HEAD") && (has("commondir") || (has("objects") && has("refs")))
	}
	return g.repositories[dir]
}

// inPackage reports whether a path came with an installed package. Many ship their
// authors' editor settings, which nothing needs.
func inPackage(at string) bool {
	return strings.Contains("/"+at, "/node_modules/") || strings.Contains(at, "/site-packages/")
}
