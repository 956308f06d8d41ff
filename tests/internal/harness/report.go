package harness

import (
	"slices"
	"testing"
)

// Report is the deployment report, as a script that reads it would declare it.
type Report struct {
	Platform              string       `json:"platform"`
	Architecture          string       `json:"architecture"`
	Workspace             string       `json:"workspace"`
	RequestedMode         string       `json:"requestedMode"`
	RequestedNetwork      string       `json:"requestedNetwork"`
	OnUnavailable         string       `json:"onUnavailable"`
	EffectiveMode         string       `json:"effectiveMode"`
	EffectiveNetwork      string       `json:"effectiveNetwork"`
	ResolutionKind        string       `json:"resolutionKind"`
	FallbackEligible      bool         `json:"fallbackEligible"`
	FallbackReason        Fault        `json:"fallbackReason"`
	Ready                 bool         `json:"ready"`
	NativeExecutionBypass bool         `json:"nativeExecutionBypass"`
	Capabilities          Capabilities `json:"capabilities"`
	Launcher              Launcher     `json:"launcher"`
	Checks                []Stage      `json:"checks"`
	Error                 Fault        `json:"error"`
}

// Fault is a typed error in a report.
type Fault struct {
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

// Launcher describes the bwrap that was found.
type Launcher struct {
	Path                 string `json:"path"`
	UID                  uint32 `json:"uid"`
	GID                  uint32 `json:"gid"`
	Device               uint64 `json:"device"`
	Inode                uint64 `json:"inode"`
	RootOwned            bool   `json:"rootOwned"`
	GroupOrWorldWritable bool   `json:"groupOrWorldWritable"`
	SpecialPermissions   bool   `json:"specialPermissions"`
	FileCapabilities     bool   `json:"fileCapabilities"`
}

// Stage is one of a report's checks.
type Stage struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
}

// Status returns the status of the check of that name, or "".
func (r Report) Status(name string) string {
	for _, check := range r.Checks {
		if check.Name == name {
			return check.Status
		}
	}
	return ""
}

// Capability names a boundary or a convenience that only some kernels give.
type Capability string

// The capabilities that tests consult.
const (
	HostFIFOs       Capability = "host_fifos"
	HostUnixSockets Capability = "host_unix_sockets"
	OwnUnixSockets  Capability = "own_unix_sockets"
	UnixDatagrams   Capability = "unix_datagrams"
	LateCredentials Capability = "late_credentials"
	LateMounts      Capability = "late_mounts"
	SignalIsolation Capability = "signal_isolation"
)

// Capabilities is what a report says of the kernel.
type Capabilities struct {
	LandlockABI int          `json:"landlockABI"`
	Enforced    []Capability `json:"enforced"`
	NotEnforced []Gap        `json:"notEnforced"`
}

// Gap is a capability that the kernel lacks.
type Gap struct {
	Name   Capability `json:"name"`
	Detail string     `json:"detail"`
}

// Has reports whether a capability is enforced. A report that is silent about it fails the test.
func (c Capabilities) Has(t testing.TB, name Capability) bool {
	t.Helper()
	enforced := slices.Contains(c.Enforced, name)
	admitted := slices.ContainsFunc(c.NotEnforced, func(gap Gap) bool { return gap.Name == name && gap.Detail != "" })
	if enforced == admitted {
		t.Fatalf("the report must list %s as either enforced or not: %+v", name, c)
	}
	return enforced
}

// Need skips the test unless a capability is enforced. CI accepts only the skips in .ci/expected-skips.
func (c Capabilities) Need(t testing.TB, name Capability) {
	t.Helper()
	if !c.Has(t, name) {
		t.Skipf("the report admits that this kernel lacks %s", name)
	}
}

// Need is [Capabilities.Need] for zuno run in this world.
func (w *World) Need(name Capability) {
	w.T.Helper()
	ZunoRun().Capabilities(w).Need(w.T, name)
}
