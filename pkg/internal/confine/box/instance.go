package box

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"zuno/pkg/internal/confine/cover"
	"zuno/pkg/internal/confine/gitgrant"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/policy"
)

// launcher is a supervisor that is starting. Call Abandon, or else Configure and
// then Finish, with bwrap's Mount between them. One that fails cleans up after itself.
type launcher interface {
	// Configure tells it what its commands may see. They may open stdio again,
	// through /dev/stdout and its kin.
	Configure(l *layout.Layout, stdio [3]*os.File) error
	// Finish waits until it is ready.
	Finish() (client.Supervisor, error)
	Abandon()
}

// guardLauncher starts a supervisor whose commands see everything.
type guardLauncher struct{ *client.PendingGuard }

func startGuard(options client.Options) (launcher, error) {
	guard, err := client.StartGuard(options)
	return guardLauncher{guard}, err
}

func (guardLauncher) Configure(*layout.Layout, [3]*os.File) error { return nil }

// instance is one sandbox, or one guard. It is built in three steps: newInstance,
// configure and awaitReady. A step that fails frees everything.
type instance struct {
	policy  policy.Policy
	options client.Options
	layout  *layout.Layout
	gateway *proxy.Gateway
	secrets proxy.Interceptor // nil if there are none
	git     *gitgrant.Session
	draft   *mountedDraft
	// borrowed means that it was built for one file operation in its draft.
	borrowed bool //nolint:unused,nolintlint // but on Linux

	launcher launcher
	// launchErr is why the launcher did not start. It is held back until configure:
	// it may lead to an unconfined fallback, which a faulty request must not get.
	launchErr error
	// mounted means that the mounts were tried early. Their error waits for awaitReady.
	mounted    bool  //nolint:unused,nolintlint // but on Linux
	mountErr   error //nolint:unused,nolintlint // but on Linux
	supervisor client.Supervisor
	// reopenable files were known when it was built, so that commands can open
	// them again as /dev/stdout and its kin.
	reopenable [3]*os.File

	keeper *cover.Keeper
	// latest is the newest layout that a warm sandbox has been brought up to, or nil.
	latest atomic.Pointer[layout.Layout]
	// grown is nil unless it has been given more than it was built with.
	grown atomic.Pointer[extent]

	lastEnvironment atomic.Pointer[environment]

	told      sync.Once
	tripwires *tripwires
	home      *homeWatch
	// lostGitConfig reports that a granted Git could not save a setting.
	lostGitConfig func() []string
}

// newInstance starts the launcher, and lays the policy out while that loads.
func newInstance(p policy.Policy, c layout.Command, options client.Options) (*instance, error) {
	err := plan.Validate(p)
	if err != nil {
		return nil, err
	}
	if options.Helpers, err = layout.HelperDir(p); err != nil {
		return nil, policy.AsError(err)
	}
	gateway, err := proxy.NewGateway(p)
	if err != nil {
		return nil, err
	}
	if err := gateway.Open(); err != nil {
		return nil, err
	}
	if options.Warm && p.Confined() && p.EffectiveNetwork() == policy.NetworkLoopback {
		gateway.ExpectPorts()
	}
	options.Listen, options.Publishes = gateway.InnerPorts(), gateway.Publishes()
	in := &instance{policy: p, options: options, gateway: gateway}
	in.launcher, in.launchErr = startLauncher(p, options)
	if in.secrets, err = gateway.LoadSecrets(p); err != nil {
		return nil, in.abandon(err)
	}
	if in.layout, err = layout.Open(p, in.withSecretsFiles(c)); err != nil {
		return nil, in.abandon(err)
	}
	cover.MakeRoom(in.layout)
	if in.git, err = gitgrant.Begin(p, in.layout); err != nil {
		return nil, in.abandon(err)
	}
	return in, nil
}

// abandon gives up an instance that has not been configured.
func (in *instance) abandon(cause error) error {
	if in.launchErr == nil {
		in.launcher.Abandon()
	}
	return in.fail(cause)
}

// fail frees what is left once the launcher has gone.
func (in *instance) fail(cause error) error {
	in.gateway.Stop()
	in.git.End()
	if in.layout != nil {
		in.layout.Cache.Close()
		_ = in.layout.Home.Top.Close() // it was only read, if there is one
	}
	in.tripwires.close()
	return policy.AsError(cause)
}

// configure gives the launcher the layout, and waits for nothing.
func (in *instance) configure(reopenable [3]*os.File) error {
	if in.launchErr != nil {
		return in.fail(in.launchErr)
	}
	in.reopenable = reopenable
	if in.policy.Confined() {
		in.tripwires = newTripwires(in.layout, in.options.Helpers, in.git.Dir())
	}
	if err := in.launcher.Configure(in.layout, reopenable); err != nil {
		return in.fail(err)
	}
	return nil
}

func (in *instance) awaitReady() (err error) {
	if in.supervisor, err = in.finishLaunch(); err != nil {
		return in.fail(err)
	}
	if err := in.gateway.Start(in.supervisor.Sockets(), in.supervisor.Gone()); err != nil {
		in.draft.close(in.supervisor.Close)
		return in.fail(err)
	}
	if running, canAdd := in.launcher.(interface {
		Add([]layout.Mount) error
		Root() string
	}); canAdd {
		in.keeper = cover.Keep(in.layout, cover.Sandbox{Add: running.Add, Root: running.Root(), End: in.supervisor.Close})
	}
	in.home = watchHome(in.layout.Home)
	in.lostGitConfig = watchGitConfig(in.policy, in.layout.Git)
	return nil
}

// takeNews returns, once, the layout's warnings and what an earlier run could not report.
func (in *instance) takeNews() []string {
	var news []string
	in.told.Do(func() { news = in.layout.Warnings })
	return slices.Concat(news, in.tripwires.unreported())
}

// close ends every process, and then checks what they left.
func (in *instance) close(result *Result) {
	// If the command left nothing running, the check need not wait for the sandbox to be torn down.
	quiet := !in.options.Warm && !in.supervisor.Busy()
	if quiet {
		in.keeper.Stop() // there is nobody to keep paths from
		result.Warnings = slices.Concat(result.Warnings, in.lastCheck())
	}
	in.draft.close(in.supervisor.Close)
	in.keeper.Stop()
	in.gateway.Stop()
	in.layout.Cache.Close()
	if !quiet {
		result.Warnings = slices.Concat(result.Warnings, in.lastCheck())
	}
	result.Warnings = append(result.Warnings, in.lostGitConfig()...)
	_ = in.layout.Home.Top.Close() // it was only read, if there is one
}

// lastCheck ends Git's session first, while the sentinel would still finish that.
func (in *instance) lastCheck() []string {
	lost := in.git.End()
	found, _ := in.tripwires.check(in.supervisor)
	in.tripwires.close()
	return slices.Concat(found, lost, in.home.check())
}
