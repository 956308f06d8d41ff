// Package probe finds out whether this host deploys the confinement that a
// policy asks for, and writes the deployment report. The checks run in zuno-probe
// alone, which zuno starts through [Fetch].
package probe

import (
	"encoding/json"
	"io"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// Report is the deployment report. Every field is always present in its JSON,
// and null where it does not apply.
type Report struct {
	Platform     string  `json:"platform"`
	Architecture string  `json:"architecture"`
	Workspace    *string `json:"workspace"`

	// RequestedMode is the mode of the settings, narrowed by the agent.
	RequestedMode    policy.Mode          `json:"requestedMode"`
	RequestedNetwork policy.Network       `json:"requestedNetwork"`
	OnUnavailable    decide.OnUnavailable `json:"onUnavailable"`

	// These are nil if no command would run.
	EffectiveMode    *policy.Mode    `json:"effectiveMode"`
	EffectiveNetwork *policy.Network `json:"effectiveNetwork"`
	ResolutionKind   *decide.Kind    `json:"resolutionKind"`

	FallbackEligible bool          `json:"fallbackEligible"`
	FallbackReason   *policy.Error `json:"fallbackReason"`

	// Ready is whether commands get the mode and network that were requested.
	Ready                 bool `json:"ready"`
	NativeExecutionBypass bool `json:"nativeExecutionBypass"`

	Capabilities sandbox.Capabilities `json:"capabilities"`
	Launcher     *sandbox.Launcher    `json:"launcher"`
	Checks       []Check              `json:"checks"`
	// Error is the refusal that a command would get.
	Error *policy.Error `json:"error"`

	// Failure is the error of the check that failed, whether or not commands run.
	Failure *policy.Error `json:"-"`
	// Warnings are those that a command would get.
	Warnings []string `json:"-"`

	network policy.Network // what a sandbox is built with
}

// Check is one stage of the probe.
type Check struct {
	Name   CheckName `json:"name"`
	Status Status    `json:"status"`
	Detail string    `json:"detail"`
}

// CheckName names a stage of the probe.
type CheckName string

// The checks, in order.
const (
	CheckPolicy    CheckName = "policy"
	CheckLauncher  CheckName = "launcher_trust"
	CheckDiscovery CheckName = "backend_discovery"
	CheckSupport   CheckName = "policy_support"
	CheckSelfTest  CheckName = "execution_self_test"
)

// Status is how a check ended.
type Status string

// The statuses.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

const checkFlag = "--check"

// Flags lists the flags of the commands that print a report.
func Flags() []flags.Flag {
	return []flags.Flag{
		config.ReportFlag(config.KeyMode),
		config.ReportFlag(config.KeyNetwork),
		{Name: checkFlag, Help: "exit 1 unless the requested confinement is deployed"},
	}
}

// Print writes a report to w, and returns the exit code that line calls for.
func Print(w io.Writer, report Report, line flags.Line) (exitCode int, err error) {
	if line.Has(checkFlag) && !report.Ready {
		exitCode = policy.ExitFault
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return exitCode, encoder.Encode(report)
}
