package layout

import (
	"os"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/hardlink"
	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// throwawayCache is in the one directory that is always a sandbox's own.
const throwawayCache = "/dev/.cache"

// Cache is where a sandbox's tools keep their downloads and results. With no
// Path there is no cache, and with no Info it ends with the sandbox.
type Cache struct {
	File
	open *home.Cache
	// Installations is nil if commands can write to no project.
	Installations *hardlink.Separator
}

// Close lets `zuno cache clean` remove the cache.
func (c Cache) Close() { c.open.Close() }

// Home is the private home. With no Path there is none, and with no Store it ends
// with the sandbox.
type Home struct {
	Path  string
	Store *home.Cache
	// Above are its directories, counted from Path, that are writable though the workspace is below them.
	Above []string
	// Top is the home's directory, which a backend opens and its user closes, or nil.
	Top *os.File
}

// ThrowHomeAway notes that a backend cannot use the lasting home after all.
func (l *Layout) ThrowHomeAway(why string) {
	l.Home.Store = nil
	l.Warnings = append(l.Warnings, why+", so this one got an empty home, which is thrown away")
}

// Open is [ResolveFor] for a sandbox that is about to be built: it also makes and
// opens the workspace's cache, which the caller must close.
func Open(p policy.Policy, c Command) (*Layout, error) {
	if c.SelfTest {
		return ResolveFor(p, c)
	}
	b, err := collect(p, c)
	if err == nil && len(b.missingRoots) > 0 {
		if err = b.makeRoots(); err == nil {
			b, err = collect(p, c)
		}
	}
	if err == nil && p.Confined() && b.makeStore() {
		b, err = collect(p, c)
	}
	if err != nil {
		return nil, err
	}
	if p.Confined() && p.Caches != policy.CachesNone && !b.openCache() {
		if b.Cache.Path = throwawayCache; !onMac {
			b.claim(Mount{Kind: mount.Temporary, Target: throwawayCache})
		}
	}
	b.finish()
	if p.Confined() && p.Mode == policy.WorkspaceWrite && p.Draft == "" { // an overlay copies a file before it is written
		b.Cache.Installations = b.separator()
	}
	return b.Layout, nil
}

// separator leaves out a writable root that is no project, such as a store of the host's.
func (b *builder) separator() *hardlink.Separator {
	s := &hardlink.Separator{
		Roots: []string{b.Workspace.Path}, Stores: b.host.Linkers(),
		CanWrite: b.CanWrite,
	}
	for _, root := range b.roots {
		if root.IsDir() && !paths.Within(root.Path, b.Workspace.Path) && hardlink.IsProject(root.Path) {
			s.Roots = append(s.Roots, root.Path)
		}
	}
	s.Stores = slices.DeleteFunc(s.Stores, func(path string) bool { return !filepath.IsAbs(path) || slices.Contains(s.Roots, path) })
	if b.Cache.open != nil {
		s.Notes = filepath.Dir(b.Cache.open.Dir)
	}
	return s
}

// MakeTemp creates dir as the sandbox's stand-in for /tmp, and moves a throw-away
// cache into it.
func (l *Layout) MakeTemp(dir string) error {
	if l.Temp = dir; l.Cache.Path == throwawayCache {
		l.Cache.Path = filepath.Join(dir, ".cache")
	}
	return os.Mkdir(dir, 0o700)
}

// makeStore runs whatever the caches setting is. Only a store that exists can be
// masked, and the mask must also cover the caches that are made during this run.
func (b *builder) makeStore() (made bool) {
	store := b.follow(home.Store())
	_, planted := b.plantedLink(store)
	return store.Info == nil && store.Path != "" && planted == nil && home.MakeStore(store.Path) == nil
}

// openCache gives up rather than fail, or write where the policy says that
// nothing may be written.
func (b *builder) openCache() bool {
	store := b.follow(home.Store())
	if _, planted := b.plantedLink(store); planted != nil || b.policy.Mode == policy.ReadOnly || !store.IsDir() || !paths.Mine(store.Info) ||
		b.isLockedAway(store.Path) || b.tree.claimOver(mount.Hidden, filepath.Dir(store.Path)) != nil {
		return false
	}
	opened, err := home.Open(store.Path, b.Workspace.Path)
	if err != nil {
		return false
	}
	var fresh lookup.Resolver
	dir := fresh.Follow(opened.Dir)
	if !dir.IsDir() || len(dir.Links) > 0 || b.isRestricted(dir.Path) {
		opened.Close()
		return false
	}
	b.Cache = Cache{File: dir.File, open: opened}
	b.claim(Mount{Kind: mount.Writable, Source: dir.File, Exempt: true})
	b.showLinks(store.Links)
	if own := fresh.Follow(opened.Home); b.Home.Path != "" && !onMac && own.IsDir() && len(own.Links) == 0 {
		b.Home.Store = opened
		b.tree.claimOver(mount.Home, b.Home.Path).Source = own.File
	}
	return true
}

func (b *builder) isLockedAway(path string) bool {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if locksOut(b.follow(dir).File) {
			return true
		}
	}
	return false
}

// isRestricted reports whether the policy protects or hides dir, or anything in it.
func (b *builder) isRestricted(dir string) bool {
	for n := range b.tree.along(dir) {
		if (n.path == dir && len(n.children) > 0) || slices.ContainsFunc(n.claims, func(m Mount) bool { return m.Configured }) {
			return true
		}
	}
	return false
}

// Resolver knows most of the paths that tools use, as they were when l was laid out.
// It is for a sandbox's first moments, before anything else uses l.
func (l *Layout) Resolver() *lookup.Resolver { return &l.resolver }
