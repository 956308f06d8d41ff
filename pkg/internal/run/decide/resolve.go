// Package decide decides how a request runs: confined, natively, or not at all.
// [Resolve] is a pure function, so every platform's answers are tested anywhere.
package decide

import (
	"fmt"

	"zuno/pkg/policy"
)

// Request is what the layers of settings asked for, for one agent.
type Request struct {
	Mode policy.Mode
	// AgentMode is the most that the agent's contract allows. DangerFullAccess
	// narrows nothing.
	AgentMode     policy.Mode
	Backend       policy.Backend
	OnUnavailable OnUnavailable
	Permission    PermissionMode

	// These say that a layer, and not the default, gave the value.
	ModeSet, BackendSet, OnUnavailableSet bool

	// Restrictions are the settings in force that only a sandbox enforces: a
	// network denial, or a protected or hidden path.
	Restrictions []Restriction

	Managed Managed

	// Delegate is the verified path of the command's program, if that is a listed one.
	Delegate string
}

// MayDelegate reports whether a listed program would be left to its own sandbox
// on this GOOS. It depends on no failure, so delegation is never a fallback.
func (r Request) MayDelegate(os string) bool {
	return (os == "darwin" || os == "windows") && Narrower(r.Mode, r.AgentMode) == policy.WorkspaceWrite &&
		r.Backend != policy.BackendNative && len(r.Restrictions) == 0 && r.Managed.Requires == ""
}

// Restriction is a setting that an unconfined run would not honour.
type Restriction struct {
	// Name says which, and where it was set, as in "--hide".
	Name string
	// BelowMode means that it came from a lower layer than the mode did.
	BelowMode bool
}

// Managed is what the administrator's layer says about unconfined runs.
type Managed struct {
	// Requires names a managed setting that an unconfined run would undo, or is "".
	Requires string
	// Native and Fallback say that the same layer chose an unconfined mode or
	// backend, or run-unconfined, so that these undo nothing of its own.
	Native, Fallback bool
	// Permission says that it fixed the permission mode.
	Permission bool
}

// Host is what is known about this machine.
type Host struct {
	// OS is a GOOS value.
	OS string
	// Failure is why the sandbox could not be built. It is nil until an attempt
	// has failed: nothing is probed beforehand.
	Failure *policy.Error
}

// Outcome is how a request runs. After a refusal, Kind means nothing.
type Outcome struct {
	Kind Kind
	// Mode is the requested one, narrowed by the agent.
	Mode       policy.Mode
	Permission PermissionMode
	// FallbackEligible means that the request would run natively on a host that
	// cannot confine.
	FallbackEligible bool
	// MayAsk means that a person at a terminal may overrule the refusal.
	MayAsk bool
	// Warnings say what is not enforced.
	Warnings []string
}

// Resolve decides how r runs on host. An error is a refusal.
func Resolve(r Request, host Host) (Outcome, error) {
	o := Outcome{Mode: Narrower(r.Mode, r.AgentMode), Permission: r.Permission}
	o.FallbackEligible = r.OnUnavailable == RunUnconfined && o.Mode == policy.WorkspaceWrite && r.Managed.allowsFallback()
	switch {
	case o.Mode == policy.DangerFullAccess:
		return r.explicitNative(o)
	case r.Backend == policy.BackendNative:
		if !r.Managed.allowsNative() {
			return o, r.Managed.refuse("the native backend")
		}
		return o.native(TrustedNative, "the native backend was chosen"), nil
	case r.Delegate != "" && r.MayDelegate(host.OS) && (host.Failure == nil || host.Failure.Code.Unavailable()):
		return o.native(Delegated, fmt.Sprintf("%q is a delegate, left to its own sandbox", r.Delegate)), nil
	case host.OS == "windows" && !r.asksForConfinement():
		return o.native(PlatformNative, "Windows has no sandbox"), nil
	case host.Failure == nil:
		return o, nil
	case !host.Failure.Code.Unavailable():
		return o, host.Failure
	case o.FallbackEligible:
		return o.native(UnavailableFallback, fmt.Sprintf("%s, and run-unconfined is set", host.Failure)), nil
	}
	o.MayAsk = !r.BackendSet && !r.OnUnavailableSet && len(r.Restrictions) == 0 && r.Managed.allowsNative()
	return o, r.refusal(o, host)
}

// Narrower returns the mode that allows less.
func Narrower(a, b policy.Mode) policy.Mode {
	if a == policy.ReadOnly || b == policy.DangerFullAccess {
		return a
	}
	return b
}

func (r Request) explicitNative(o Outcome) (Outcome, error) {
	if !r.Managed.allowsNative() {
		return o, r.Managed.refuse(policy.DangerFullAccess.String())
	}
	for _, restriction := range r.Restrictions {
		text := fmt.Sprintf("%s is not enforced under %s", restriction.Name, policy.DangerFullAccess)
		if !restriction.BelowMode {
			return o, policy.Errorf(policy.InvalidPolicy, "%s", text).
				Hint("drop %s, or use --sandbox %s", restriction.Name, policy.WorkspaceWrite)
		}
		o.Warnings = append(o.Warnings, text)
	}
	if o.Kind = ExplicitNative; !r.Managed.Permission {
		o.Permission = AllowAll
	}
	return o, nil
}

func (o Outcome) native(kind Kind, why string) Outcome {
	o.Kind = kind
	o.Warnings = []string{fmt.Sprintf("running UNCONFINED (%s): the %s mode, network limits, and protected and hidden paths are not enforced", why, o.Mode)}
	return o
}

func (r Request) asksForConfinement() bool {
	return r.ModeSet || r.BackendSet || (r.OnUnavailableSet && r.OnUnavailable == Deny) || len(r.Restrictions) > 0 || r.Managed.Requires != ""
}

func (m Managed) allowsNative() bool   { return m.Requires == "" || m.Native }
func (m Managed) allowsFallback() bool { return m.Requires == "" || m.Fallback }

func (m Managed) refuse(what string) error {
	return policy.Errorf(policy.InvalidPolicy, "%s would undo %s, which is managed policy", what, m.Requires).
		Hint("drop that setting (`zuno debug config` shows where it is), or ask this machine's administrator")
}

// refusal adds to the cause each way forward that is open to this request.
func (r Request) refusal(o Outcome, host Host) error {
	cause := host.Failure
	fallback := "the fallback is not enabled"
	switch {
	case !r.Managed.allowsFallback():
		fallback = "managed policy rules out the fallback"
	case o.Mode == policy.ReadOnly:
		fallback = "the fallback does not apply to a read-only request"
	}
	refusal := policy.Errorf(cause.Code, "cannot confine on %s: %s; %s", host.OS, cause.Detail, fallback)
	refusal.Hints = append(refusal.Hints, cause.Hints...)
	refusal = refusal.Hint("`zuno doctor` gives the fix for this host")
	if o.Mode == policy.WorkspaceWrite && r.Managed.allowsFallback() {
		refusal = refusal.Hint("to run unconfined only where confinement is unavailable: %s",
			spellings("--sandbox-on-unavailable", "ZUNO_SANDBOX_ON_UNAVAILABLE", "sandbox.onUnavailable", RunUnconfined.String()))
	}
	if r.Managed.allowsNative() {
		refusal = refusal.Hint("to run unconfined, keeping permission checks: %s",
			spellings("--sandbox-backend", "ZUNO_SANDBOX_BACKEND", "sandbox.backend", policy.BackendNative.String()))
		if r.AgentMode == policy.DangerFullAccess && len(r.Restrictions) == 0 {
			refusal = refusal.Hint("to run with full access and no approvals: %s",
				spellings("--sandbox", "ZUNO_SANDBOX_MODE", "sandbox.mode", policy.DangerFullAccess.String()))
		}
	}
	return refusal
}

func spellings(flag, variable, key, value string) string {
	return fmt.Sprintf("%[1]s %[4]s, %[2]s=%[4]s, or %[3]s in the global config", flag, variable, key, value)
}

// Apply returns p as this outcome runs it.
func (o Outcome) Apply(p policy.Policy) policy.Policy {
	if p.Mode = o.Mode; o.Kind != Confined {
		p.Backend = policy.BackendNative
	}
	return p
}
