package decide

import (
	"slices"
	"strings"
	"testing"

	"zuno/pkg/policy"
)

const (
	write  = policy.WorkspaceWrite
	read   = policy.ReadOnly
	danger = policy.DangerFullAccess
)

var (
	unavailable = []policy.Code{
		"unsupported_platform", "unsupported_architecture", "wsl1_unsupported", "bubblewrap_not_found",
		"missing_bubblewrap_capability", "deployment_capability_unavailable",
	}
	hard = []policy.Code{
		"untrusted_launcher", "probe_failed", "unsupported_policy", "invalid_policy", "invalid_path",
		"invalid_config", "seccomp_failed", "helper_failed", "io_error", "audit_unavailable",
	}
)

func failing(os string, code policy.Code) Host {
	if code == "" {
		return Host{OS: os}
	}
	return Host{OS: os, Failure: policy.Errorf(code, "cause")}
}

func verdict(o Outcome, err error) string {
	if err != nil {
		return string(policy.AsError(err).Code)
	}
	return o.Kind.String() + " " + o.Mode.String() + " " + o.Permission.String()
}

func TestRows(t *testing.T) {
	linux, broken := failing("linux", ""), failing("linux", policy.BubblewrapNotFound)
	windows := failing("windows", policy.UnsupportedPlatform)
	mac, managed := failing("darwin", ""), Managed{Requires: "sandbox.network"}
	for name, row := range map[string]struct {
		request Request
		host    Host
		want    string
	}{
		"default":                     {Request{AgentMode: danger}, linux, "confined workspace-write standard"},
		"full access":                 {Request{Mode: danger, AgentMode: danger, Permission: Strict}, broken, "explicit_native danger-full-access allow_all"},
		"full access, managed strict": {Request{Mode: danger, AgentMode: danger, Permission: Strict, Managed: Managed{Permission: true}}, linux, "explicit_native danger-full-access strict"},
		"full access, plan":           {Request{Mode: danger, AgentMode: read, Permission: Strict}, linux, "confined read-only strict"},
		"full access, writing agent":  {Request{Mode: danger, AgentMode: write}, linux, "confined workspace-write standard"},
		"full access, restricted":     {Request{Mode: danger, AgentMode: danger, Restrictions: []Restriction{{}}}, linux, "invalid_policy"},
		"full access, restricted low": {Request{Mode: danger, AgentMode: danger, Restrictions: []Restriction{{BelowMode: true}}}, linux, "explicit_native danger-full-access allow_all"},
		"full access, managed":        {Request{Mode: danger, AgentMode: danger, Managed: managed}, linux, "invalid_policy"},
		"native":                      {Request{AgentMode: read, Backend: policy.BackendNative, Permission: Strict}, broken, "trusted_native read-only strict"},
		"native, managed":             {Request{Backend: policy.BackendNative, Managed: managed}, linux, "invalid_policy"},
		"native by managed":           {Request{Backend: policy.BackendNative, Managed: Managed{Requires: "x", Native: true}}, linux, "trusted_native workspace-write standard"},
		"fallback not needed":         {Request{OnUnavailable: RunUnconfined}, linux, "confined workspace-write standard"},
		"fallback":                    {Request{OnUnavailable: RunUnconfined, Permission: Strict}, broken, "unavailable_fallback workspace-write strict"},
		"fallback, read-only":         {Request{AgentMode: read, OnUnavailable: RunUnconfined}, broken, "bubblewrap_not_found"},
		"fallback, managed":           {Request{OnUnavailable: RunUnconfined, Managed: managed}, broken, "bubblewrap_not_found"},
		"windows":                     {Request{AgentMode: danger}, windows, "platform_native workspace-write standard"},
		"windows, mode set":           {Request{ModeSet: true}, windows, "unsupported_platform"},
		"windows, auto set":           {Request{BackendSet: true}, windows, "unsupported_platform"},
		"windows, deny set":           {Request{OnUnavailableSet: true}, windows, "unsupported_platform"},
		"windows, restricted":         {Request{Restrictions: []Restriction{{}}}, windows, "unsupported_platform"},
		"delegate, macOS":             {Request{Delegate: "/d", Permission: Strict}, mac, "delegated workspace-write strict"},
		"delegate, Windows":           {Request{Delegate: "/d"}, windows, "delegated workspace-write standard"},
		"delegate, mode set":          {Request{Delegate: "/d", ModeSet: true}, windows, "delegated workspace-write standard"},
		"delegate, Linux":             {Request{Delegate: "/d"}, linux, "confined workspace-write standard"},
		"delegate, broken Linux":      {Request{Delegate: "/d"}, broken, "bubblewrap_not_found"},
		"delegate, hard failure":      {Request{Delegate: "/d"}, failing("darwin", policy.UntrustedLauncher), "untrusted_launcher"},
		"delegate, restricted":        {Request{Delegate: "/d", Restrictions: []Restriction{{}}}, mac, "confined workspace-write standard"},
		"delegate, managed":           {Request{Delegate: "/d", Managed: managed}, windows, "unsupported_platform"},
		"delegate, plan":              {Request{Delegate: "/d", AgentMode: read}, mac, "confined read-only standard"},
		"delegate, native":            {Request{Delegate: "/d", Backend: policy.BackendNative}, mac, "trusted_native workspace-write standard"},
		"windows, fallback":           {Request{ModeSet: true, OnUnavailable: RunUnconfined}, windows, "unavailable_fallback workspace-write standard"},
	} {
		if got := verdict(Resolve(row.request, row.host)); got != row.want {
			t.Errorf("%s: got %s, want %s", name, got, row.want)
		}
	}
}

func everyRequest() (requests []Request) {
	for bits := range 1 << 10 {
		on := func(n int) bool { return bits>>n&1 == 1 }
		r := Request{
			Backend: policy.Backend(bits & 1), OnUnavailable: OnUnavailable(bits >> 1 & 1), ModeSet: on(2),
			BackendSet: on(0) || on(3), OnUnavailableSet: on(1) || on(4), Managed: Managed{Native: on(5), Fallback: on(6)},
		}
		if on(7) {
			r.Managed.Requires = "x"
		}
		if on(8) {
			r.Restrictions = []Restriction{{Name: "--hide"}}
		}
		if on(9) {
			r.Delegate = "/d"
		}
		for modes := range policy.Mode(9) {
			r.Mode, r.AgentMode = modes/3, modes%3
			requests = append(requests, r)
		}
	}
	return requests
}

func TestEveryRequestOnEveryHost(t *testing.T) {
	for _, r := range everyRequest() {
		for _, os := range []string{"linux", "darwin", "windows"} {
			for _, code := range slices.Concat([]policy.Code{""}, unavailable, hard) {
				o, err := Resolve(r, failing(os, code))
				if fault := faultIn(r, os, code, o, err); fault != "" {
					t.Fatalf("%+v on %s with %q gave %s: %s", r, os, code, verdict(o, err), fault)
				}
			}
		}
	}
}

func faultIn(r Request, os string, code policy.Code, o Outcome, err error) string {
	cannotConfine := slices.Contains(unavailable, code)
	readOnly := r.Mode == read || r.AgentMode == read
	managed := r.Managed.Requires != ""
	if o.MayAsk && (err == nil || !cannotConfine || r.BackendSet || r.OnUnavailableSet || len(r.Restrictions) > 0) {
		return "asks when it may not"
	}
	if err != nil {
		hints := strings.Join(policy.AsError(err).Hints, "\n")
		if cannotConfine && policy.AsError(err).Code == code && (strings.Contains(hints, "run-unconfined") != (!readOnly && (!managed || r.Managed.Fallback)) ||
			strings.Contains(hints, "backend native") != (!managed || r.Managed.Native)) {
			return "offers the wrong remedies"
		}
		return ""
	}
	justified := map[Kind]bool{
		Confined:            code == "" && r.Backend == policy.BackendAuto,
		ExplicitNative:      r.Mode == danger && r.AgentMode == danger && len(r.Restrictions) == 0 && (!managed || r.Managed.Native),
		TrustedNative:       r.Backend == policy.BackendNative && (!managed || r.Managed.Native),
		UnavailableFallback: cannotConfine && r.OnUnavailable == RunUnconfined && !readOnly && (!managed || r.Managed.Fallback),
		PlatformNative:      os == "windows" && !r.ModeSet && !r.BackendSet && len(r.Restrictions) == 0 && !managed,
		Delegated:           r.Delegate != "" && os != "linux" && !readOnly && len(r.Restrictions) == 0 && !managed && (code == "" || cannotConfine),
	}
	healthy, _ := Resolve(r, Host{OS: os})
	switch {
	case o.Kind == Delegated && healthy.Kind != Delegated:
		return "delegates because of a failure"
	case !justified[o.Kind]:
		return "nothing allows that"
	case readOnly && o.Mode != read:
		return "widens a read-only request"
	case o.Apply(policy.Policy{}).Confined() != (o.Kind == Confined):
		return "the policy disagrees with the kind"
	case o.Kind != ExplicitNative && (o.Permission != r.Permission || (len(o.Warnings) == 1) != (o.Kind != Confined)):
		return "changes the permission mode, or warns wrongly"
	}
	return ""
}
