package runner

import (
	"reflect"
	"slices"
	"sync"
	"time"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// reloader follows the config files for a Runner that outlives one command.
//
// A Runner's settings never change. When the files do, a new Runner takes over
// the log and the sandboxes, and every request starts by asking for that one.
type reloader struct {
	mu sync.Mutex
	// loader is that of the last settings under which something ran. A mistake
	// that let nothing run can then be taken back.
	loader     config.Loader
	watch      *lookup.Watch
	fault      error // why the files do not load
	amendments []func(*config.Config)

	// roots are all that have been writable, and exposed the config files that
	// have been within a command's reach.
	roots   []string
	exposed map[string]bool
}

// Current returns the Runner for the config files as they are now. If they have
// become invalid, it returns their error, and the last Runner for reporting it.
func (r *Runner) Current() (*Runner, error) {
	if r.Reuse == OneShot {
		return r, nil
	}
	return r.follow()
}

// follow is [Runner.Current], even for a Runner of one command.
func (r *Runner) follow() (*Runner, error) {
	if r.Config.Loader == nil {
		return r, nil
	}
	l := &r.reloader
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.watch == nil || l.watch.Check() == lookup.Altered {
		l.fault = r.latest.Load().reload()
	}
	return r.latest.Load(), l.fault
}

// Amend changes the settings, and those of every reload. It is for before the first command.
func (r *Runner) Amend(change func(*config.Config)) {
	r.reloader.mu.Lock()
	defer r.reloader.mu.Unlock()
	r.reloader.amendments = append(r.reloader.amendments, change)
	change(r.latest.Load().Config)
}

func (r *Runner) reload() error {
	l := &r.reloader
	if l.loader == nil || r.used.Load() {
		l.loader = r.Config.Loader
	}
	r.watchFiles() // first, so that a change during the reading is seen next time
	settings, err := r.load(l.loader)
	if err != nil {
		return err
	}
	if reflect.DeepEqual(settings.All, r.Config.All) && slices.Equal(settings.Files, r.Config.Files) && slices.Equal(settings.Warnings, r.Config.Warnings) {
		return nil
	}
	r.latest.Store(r.with(&settings))
	r.views.Clear()
	r.pool.retire(func(entry *pooled) bool { return r.changedFor(entry.agent, &settings) })
	if l.watch.Check() == lookup.Altered {
		l.loader = settings.Loader // a retired sandbox's tripwires may set the new file aside, which takes nothing back
	}
	return nil
}

func (r *Runner) load(loader config.Loader) (config.Config, error) {
	unconfined := r.ranUnconfined.Load()
	settings, err := loader.Reload(func(path string) bool { return unconfined || r.reloader.exposed[path] })
	for _, change := range r.reloader.amendments {
		change(&settings)
	}
	return settings, err
}

// Preview returns the settings that [Runner.Grant] would make, and whether they take a new sandbox.
func (r *Runner) Preview(agent string, grants config.Layer) (settings config.Config, rebuilds bool, err error) {
	if r, err = r.Current(); err != nil {
		return settings, false, err
	}
	r.reloader.mu.Lock()
	defer r.reloader.mu.Unlock()
	settings, err = r.load(r.Config.Loader.With(grants))
	return settings, err == nil && (r.changedFor(agent, &settings) || !r.pool.canStretch(agent, settings.Policy)), err
}

// Grant adds flags to those that this process was started with.
func (r *Runner) Grant(grants config.Layer) error {
	l := &r.reloader
	l.mu.Lock()
	defer l.mu.Unlock()
	r = r.latest.Load()
	if r.used.Swap(false) || l.loader == nil {
		l.loader = r.Config.Loader
	}
	l.loader = l.loader.With(grants)
	l.fault = r.reload()
	return l.fault
}

// changedFor reports whether an agent would get another sandbox under these settings.
func (r *Runner) changedFor(agent string, settings *config.Config) bool {
	before, _ := r.Config.AgentMode(agent)
	after, err := settings.AgentMode(agent)
	return err != nil || before != after || settings.OnUnavailable != r.Config.OnUnavailable || !stretchesTo(r.Config.Policy, settings.Policy) ||
		grantsEveryCommandGit(r.Config) != grantsEveryCommandGit(settings)
}

// watchFiles also notes which files a command could have made, changed or removed.
func (r *Runner) watchFiles() {
	l, start := &r.reloader, time.Now()
	if l.exposed == nil {
		l.exposed = map[string]bool{}
	}
	if workspace, err := r.workspace(); err == nil {
		for _, root := range append([]string{workspace}, r.Config.Policy.WritableRoots...) {
			if root = lookup.Follow(lookup.Join(workspace, root)).Path; !slices.Contains(l.roots, root) {
				l.roots = append(l.roots, root)
			}
		}
	}
	inRoot := func(path string) bool {
		return slices.ContainsFunc(l.roots, func(root string) bool { return paths.Within(path, root) })
	}
	var resolver lookup.Resolver
	for _, path := range l.loader.Paths() {
		if found := resolver.Follow(path); inRoot(found.Path) || slices.ContainsFunc(found.Links, func(link lookup.Link) bool { return inRoot(link.Path) }) {
			l.exposed[path] = true
		}
	}
	for _, file := range r.Config.Files {
		l.exposed[file.Path] = l.exposed[file.Path] || file.Source == config.SourceProject
	}
	l.watch = resolver.Watch(start, func(file lookup.File) bool { return !file.IsDir() })
}

// Settings is the Config of [Runner.Current], for describing it. The next request reports any fault.
func (r *Runner) Settings() *config.Config {
	now, _ := r.Current()
	return now.Config
}

// checkCurrent refuses what was admitted under settings that have since changed.
// It is for after a question, which a person may take long to answer.
func (r *Runner) checkCurrent() error {
	now, err := r.Current()
	if err == nil && now != r {
		return policy.Errorf(policy.PermissionDenied, "the settings changed while approval was sought, so nothing ran").Hint("try again")
	}
	return err
}

// startingDir is where a command starts that names no directory. The process's
// own will not do for long: it may be removed, and another made in its place.
func (r *Runner) startingDir() string {
	if r.start == "" {
		return ""
	}
	if found := lookup.Follow(r.start); found.IsDir() && found.Path == r.start {
		return r.start
	}
	workspace, _ := r.workspace() // start was found from it
	return workspace
}
