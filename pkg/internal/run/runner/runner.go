// Package runner takes a request from any of Zuno's surfaces to a command that
// is ready to start:
//
//	config -> decide -> plan -> gates -> sandbox ready -> audit log
//
// Every surface goes through [Runner.Begin], so none of these can differ among them.
package runner

import (
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/confine/view"
	"zuno/pkg/internal/run/allow"
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/policy"
)

// Options say where a Runner's requests come from.
type Options struct {
	Surface audit.Surface
	// With any but OneShot, the caller must call Close.
	Reuse Reuse
	// Auto answers the questions that rules ask.
	Auto bool
	// OnlyConfined refuses whatever would run without a sandbox.
	OnlyConfined bool
	// Warn is given each warning once.
	Warn func(string)
}

// Runner prepares commands. It is safe for concurrent use.
type Runner struct {
	// Config may be out of date, but for that of [Runner.Current]. Requests always follow the latest.
	Config *config.Config
	*shared

	// redactor is for commands that have this process's environment.
	redactor     func() *redact.Redactor
	lastRedactor atomic.Pointer[ownRedactor]
	// used means that something has run under Config.
	used atomic.Bool
}

// shared is what lasts through a change of settings.
type shared struct {
	Options

	latest        atomic.Pointer[Runner]
	reloader      reloader
	ranUnconfined atomic.Bool
	// start is where this process was, for a Runner that outlives one command.
	start string

	goos    string
	log     audit.Log
	planner plan.Planner
	pool    pool
	views   view.Cache
	refused allow.Refusals
	// workspace is found once, so that a .git which comes or goes cannot move it.
	workspace func() (string, error)

	mu     sync.Mutex
	warned []string
	// unavailable is why this host cannot confine, once a fallback has been taken.
	unavailable *policy.Error
}

// New returns a Runner for these settings, which only [Runner.Amend] may change afterwards.
func New(settings *config.Config, options Options) *Runner {
	r := newRunner(settings, options)
	// A sandbox can mask only what exists.
	if r.log.Dir = paths.StateDir(); r.log.Dir != "" {
		_ = os.MkdirAll(r.log.Dir, 0o700) // the first append reports the fault
	}
	if options.Reuse != OneShot {
		if workspace, err := r.workspace(); err == nil { // each request reports the fault
			r.start = plan.StartingDir(workspace)
		}
	}
	return r
}

// newRunner touches nothing on the disk, and has no log.
func newRunner(settings *config.Config, options Options) *Runner {
	common := &shared{
		Options: options, goos: runtime.GOOS,
		workspace: sync.OnceValues(func() (string, error) { return layout.Workspace(settings.Policy) }),
	}
	common.latest.Store(common.with(settings))
	return common.latest.Load()
}

func (s *shared) with(settings *config.Config) *Runner {
	return &Runner{
		Config: settings, shared: s,
		redactor: sync.OnceValue(func() *redact.Redactor { return newRedactor(os.Environ(), settings) }),
	}
}

// Workspace is the absolute path of the directory that all of r's commands work in.
func (r *Runner) Workspace() (string, error) { return r.workspace() }

func (r *Runner) announce(outcome decide.Outcome) {
	r.WarnOnce(slices.Concat(r.Config.Warnings, outcome.Warnings)...)
}

// WarnOnce passes on the warnings that have not been given yet.
func (r *Runner) WarnOnce(warnings ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, warning := range warnings {
		if !slices.Contains(r.warned, warning) {
			r.warned = append(r.warned, warning)
			r.Warn(warning)
		}
	}
}
