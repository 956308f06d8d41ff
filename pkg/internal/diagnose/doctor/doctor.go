// Package doctor puts the deployment report into words, with the fix for this
// host. [Diagnose] is a pure function of the report and the [Host], so hosts that
// are not at hand are tested from their recorded facts.
package doctor

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/diagnose/probe"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// Level says how much a finding matters.
type Level uint8

// The levels.
const (
	OK Level = iota
	Note
	Fault
)

// Finding is one line of the checklist.
type Finding struct {
	Level Level
	Topic string
	Text  string
	// Cause is what on this host is behind a fault, where Text does not say.
	Cause string
	Fixes []string
}

// Checklist is the findings, in order.
type Checklist []Finding

// failure is the finding for an error, with its hints as the fixes.
func failure(topic string, err error) Finding {
	typed := policy.AsError(err)
	return Finding{Level: Fault, Topic: topic, Text: typed.Error(), Fixes: typed.Hints}
}

// Diagnose explains a report that was made on host. If the settings could not be
// read, badSettings says why, and the report is of the defaults.
func Diagnose(report probe.Report, host Host, badSettings error) Checklist {
	list := Checklist{{Topic: "host", Text: host.describe(report)}}
	if badSettings != nil {
		list = append(list, failure("settings", badSettings), Finding{Level: Note, Topic: "settings", Text: "the checks below use the defaults"})
		report.ResolutionKind = nil
	}
	if kind := report.ResolutionKind; kind != nil && *kind == decide.PlatformNative {
		report.Checks = nil // nothing asked for a sandbox, so its absence is no fault
	}
	for _, check := range report.Checks {
		switch topic := topicOf(check.Name); check.Status {
		case probe.Passed:
			list = append(list, Finding{Topic: topic, Text: check.Detail})
		case probe.Failed:
			list = append(list, host.explain(failure(topic, report.Failure), report)...)
		}
	}
	for _, gap := range report.Capabilities.NotEnforced {
		list = append(list, Finding{Level: Note, Topic: "kernel", Text: gap.Name + ": " + gap.Detail})
	}
	return append(list, verdict(report)...)
}

// WithoutReport is the checklist for when zuno-probe could not be used.
func WithoutReport(cause error, host Host, badSettings error) Checklist {
	list := Checklist{{Topic: "host", Text: host.describe(probe.Report{Platform: runtime.GOOS, Architecture: runtime.GOARCH})}}
	if badSettings != nil {
		list = append(list, failure("settings", badSettings))
	}
	return append(list, failure("probe", cause),
		Finding{Level: Note, Topic: "commands", Text: "were not checked; they do not need zuno-probe, so `zuno run -- true` shows whether they run"})
}

func topicOf(name probe.CheckName) string {
	switch name {
	case probe.CheckLauncher:
		return "launcher"
	case probe.CheckDiscovery:
		return "backend"
	case probe.CheckSupport:
		return "sandbox"
	case probe.CheckSelfTest:
		return "self-test"
	default:
		return string(name)
	}
}

// verdict says what becomes of a command.
func verdict(report probe.Report) Checklist {
	finding := Finding{Level: Fault, Topic: "commands"}
	if report.ResolutionKind == nil {
		finding.Text = "are refused"
		if refusal := report.Error; refusal != nil && (report.Failure == nil || report.Failure.Code != refusal.Code) {
			return Checklist{failure("guard", refusal), finding} // the checks do not try zuno-guard, so none has named this
		}
		return Checklist{finding}
	}
	var list Checklist
	switch *report.ResolutionKind {
	case decide.Confined:
		finding.Level, finding.Text = OK, fmt.Sprintf("run confined: mode %s, network %s", report.EffectiveMode, report.EffectiveNetwork)
	case decide.ExplicitNative:
		finding.Level, finding.Text = Note, "run UNCONFINED, as danger-full-access asks; this host was not probed"
		for _, warning := range report.Warnings {
			list = append(list, Finding{Level: Note, Topic: "policy", Text: warning})
		}
	case decide.TrustedNative:
		finding.Text = "run UNCONFINED, because the native backend is chosen"
		finding.Fixes = []string{"set sandbox.backend to auto; `zuno debug config` shows where it is set"}
	case decide.UnavailableFallback:
		finding.Text = "run UNCONFINED, because this host cannot confine and run-unconfined is set"
	case decide.PlatformNative:
		finding.Level, finding.Text = Note, "run UNCONFINED, because this platform has no sandbox"
		finding.Fixes = []string{"to confine commands, run Zuno in WSL2 or a Linux virtual machine"}
	case decide.Delegated: // only a command is
	}
	return append(list, finding)
}

// Faulty reports whether any finding is a fault.
func (c Checklist) Faulty() bool {
	return slices.ContainsFunc(c, func(f Finding) bool { return f.Level == Fault })
}

// Print writes the checklist. Colour adds nothing that the words do not say.
func (c Checklist) Print(w io.Writer, colour bool) error {
	var out strings.Builder
	for _, f := range c {
		mark := [...]string{OK: "ok  ", Note: "note", Fault: "FAIL"}[f.Level]
		if colour {
			mark = "\x1b[" + [...]string{OK: "32", Note: "33", Fault: "1;31"}[f.Level] + "m" + mark + "\x1b[0m"
		}
		line := func(mark, label, text string) { fmt.Fprintf(&out, "%4s  %-9s  %s\n", mark, label, notice.Plain(text)) }
		line(mark, f.Topic, f.Text)
		if f.Cause != "" {
			line("", "  cause:", f.Cause)
		}
		for _, fix := range f.Fixes {
			line("", "  fix:", fix)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
