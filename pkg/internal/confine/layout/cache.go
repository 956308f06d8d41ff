package layout

import (
	"os"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/home"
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
}

// Close lets `zuno cache clean` remove the cache.
func (c Cache) Close() { c.open.Close() }

// Open is [Resolve] for a sandbox that is about to be built: it also makes and
// opens the workspace's cache, which the caller must close.
func Open(p policy.Policy) (*Layout, error) {
	b, err := build(p)
	if err == nil && p.Confined() && b.makeStore() {
		b, err = build(p)
	}
	if err != nil {
		return nil, err
	}
	if p.Confined() && p.Caches != policy.CachesNone {
		b.openCache()
	}
	return &b.Layout, nil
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
	store := b.resolve(home.Store())
	return store.Info == nil && store.Path != "" && !b.isPlanted(store) && home.MakeStore(store.Path) == nil
}

// isPlanted reports whether a command could have chosen where a path leads.
func (b *builder) isPlanted(found resolved) bool {
	return slices.ContainsFunc(found.links, func(link Link) bool { return holds(b.roots, link.Path) })
}

// hideCaches also hides the usual store when XDG_CACHE_HOME names another.
func (b *builder) hideCaches() {
	b.hide(home.Store())
	first := len(b.Hidden)
	for _, home := range b.homeDirs {
		b.hide(from(home, paths.CacheHome+"/zuno"))
	}
	for i := first; i < len(b.Hidden); i++ {
		b.Hidden[i].Quiet = true
	}
}

// openCache settles for a throw-away cache rather than fail, or write where the
// policy says that nothing may be written.
func (b *builder) openCache() {
	b.Cache.Path = throwawayCache
	store := b.resolve(home.Store())
	if b.policy.Mode == policy.ReadOnly || !store.IsDir() || !paths.Mine(store.Info) || b.isPlanted(store) ||
		b.lockedAway(store.Path) || holds(b.secret, filepath.Dir(store.Path)) {
		return
	}
	opened, err := home.Open(store.Path, b.Workspace.Path)
	if err != nil {
		return
	}
	dir := look(opened.Dir).File
	if !dir.IsDir() || slices.ContainsFunc(slices.Concat(b.frozen, b.withheld), func(f File) bool {
		return paths.Within(dir.Path, f.Path) || paths.Within(f.Path, dir.Path)
	}) {
		opened.Close()
		return
	}
	b.Cache = Cache{File: dir, open: opened}
}

// CanWrite implements [cache.View].
func (l *Layout) CanWrite(path string) bool {
	path = new(resolver).resolve(path).Path
	return l.IsWritable(path) && !l.IsGuarded(path)
}

// CanRead implements [cache.View].
func (l *Layout) CanRead(path string) bool {
	path = new(resolver).resolve(path).Path
	return l.IsVisible(path) && !holds(l.secret, path) && !paths.Within(path, "/proc")
}

// IsWithheld implements [cache.View].
func (l *Layout) IsWithheld(path string) bool { return holds(l.withheld, path) }
