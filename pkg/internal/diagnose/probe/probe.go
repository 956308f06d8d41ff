package probe

import (
	"fmt"
	"runtime"
	"strings"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// Run makes the checks in order, and resolves the request as a run would. Only
// zuno-probe calls it: other programs use [Fetch].
func Run(settings Settings) Report {
	p, host := settings.Policy, decide.Host{OS: runtime.GOOS}
	p.RootsAreFinal = settings.RootsAreFinal
	refusal := settings.Refusal
	if refusal == nil {
		outcome, err := decide.Resolve(settings.Request, host)
		p, refusal = outcome.Apply(p), policy.AsError(err)
	}
	p.Limits.Timeout = 0 // it is meant for the operator's commands
	// This program has no secret's value, and the sandbox is the same without it.
	for _, entry := range p.Secrets {
		_, host, _ := strings.Cut(entry, "@")
		p.AllowedDomains = append(p.AllowedDomains, host)
	}
	p.Secrets = nil
	r := Report{
		Platform: runtime.GOOS, Architecture: runtime.GOARCH,
		RequestedMode: p.Mode, RequestedNetwork: p.Network, network: p.EffectiveNetwork(), OnUnavailable: settings.OnUnavailable,
		Capabilities: sandbox.HostCapabilities(),
	}

	r.check(CheckPolicy, func() (string, error) {
		detail, err := r.checkPolicy(p)
		if refusal != nil {
			err = refusal
		}
		return detail, err
	})
	r.Error = r.Failure // no backend gets past a bad policy

	// The native backend needs no launcher, but whoever chose it should learn
	// whether this host could confine after all.
	if p.Mode == policy.DangerFullAccess {
		r.skip(unconfined, CheckLauncher, CheckDiscovery)
	} else {
		r.checkBackend()
	}
	r.tryOutsideMounts(p)
	r.Capabilities = r.Capabilities.Under(p)
	if p.Confined() {
		r.checkSandbox(p)
	} else {
		r.skip(unconfined, CheckSupport, CheckSelfTest)
	}

	if r.Error == nil {
		host.Failure = r.Failure
		outcome, err := decide.Resolve(settings.Request, host)
		if err == nil && outcome.Kind != decide.Confined {
			err = tryGuard(outcome.Apply(p))
		}
		r.record(outcome, err)
	}
	return r
}

const unconfined = "commands run without a sandbox"

// check runs a stage and records how it ended. After a failure, it is skipped.
func (r *Report) check(name CheckName, stage func() (detail string, err error)) {
	if r.Failure != nil {
		r.skip("an earlier check failed", name)
		return
	}
	detail, err := stage()
	check := Check{name, Passed, detail}
	if r.Failure = policy.AsError(err); err != nil {
		check = Check{name, Failed, r.Failure.Detail}
	}
	r.Checks = append(r.Checks, check)
}

func (r *Report) skip(why string, names ...CheckName) {
	for _, name := range names {
		r.Checks = append(r.Checks, Check{name, Skipped, why})
	}
}

func (r *Report) checkPolicy(p policy.Policy) (string, error) {
	// First, because from inside a sandbox the launcher would look untrusted.
	if err := sandbox.Nested(); err != nil {
		return "", err
	}
	workspace, err := sandbox.Check(p)
	if workspace != "" {
		r.Workspace = &workspace
	}
	return "the policy and its paths are valid", err
}

func (r *Report) checkBackend() {
	var absent error
	r.check(CheckLauncher, func() (string, error) {
		var err error
		if r.Launcher, err = sandbox.Inspect(); err != nil && policy.AsError(err).Code.Unavailable() {
			absent, err = err, nil
		}
		return "only root can change the launcher or its ancestors, and it has no special permissions", err
	})
	if absent != nil { // a failure of discovery, not of trust
		r.Checks[len(r.Checks)-1] = Check{CheckLauncher, Skipped, "there is no launcher to check"}
	}
	r.check(CheckDiscovery, func() (string, error) {
		if absent != nil {
			return "", absent
		}
		version, err := sandbox.Discover(r.network)
		return version + " can build a sandbox on this host", err
	})
}

func (r *Report) checkSandbox(p policy.Policy) {
	p.Caches = policy.CachesNone
	var trivial *box.Prepared
	r.check(CheckSupport, func() (detail string, err error) {
		trivial, err = prepare(p, box.Options{}, trivialProgram)
		return fmt.Sprintf("a sandbox was built with mode %s and network %s", p.Mode, p.NetworkLabel()), err
	})
	r.check(CheckSelfTest, func() (string, error) { return selfTest(p, *r.Workspace, trivial) })
}

// tryGuard finds out whether an unconfined command could start, and starts none.
func tryGuard(p policy.Policy) error {
	prepared, err := prepare(p, box.Options{}, trivialProgram)
	if err == nil {
		prepared.Discard()
	}
	return err
}

// record says what a command gets.
func (r *Report) record(outcome decide.Outcome, refusal error) {
	if r.Error = policy.AsError(refusal); refusal != nil {
		return
	}
	mode, network := r.RequestedMode, r.network
	if r.NativeExecutionBypass = outcome.Kind != decide.Confined; r.NativeExecutionBypass {
		mode, network = policy.DangerFullAccess, policy.NetworkAllow
	}
	if outcome.Kind == decide.UnavailableFallback {
		r.FallbackReason = r.Failure
	}
	r.ResolutionKind, r.EffectiveMode, r.EffectiveNetwork = &outcome.Kind, &mode, &network
	r.FallbackEligible, r.Warnings = outcome.FallbackEligible, outcome.Warnings
	r.Ready = mode == r.RequestedMode
}
