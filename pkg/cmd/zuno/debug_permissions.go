package zuno

import (
	"os"
	"runtime"

	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

const debugPermissionsUsage = `Usage: zuno debug permissions [flags] [-- COMMAND [ARG...]]
       zuno debug permissions [flags] -c SCRIPT

Print, in JSON, the permission mode and rules, with the layer of each. Given a
command, print whether it would be allowed, and why. Nothing is run, and the
host is taken to be able to confine.`

const clientFlag = "--client"

func debugPermissionsSubcommand() subcommand {
	return subcommand{
		name:    "debug permissions",
		summary: "show the permission rules, or a command's verdict, in JSON",
		usage:   debugPermissionsUsage,
		flags: append(runnerFlags(),
			flags.Flag{Name: gitWriteFlag, Help: "judge as \"zuno run\" does with this flag"},
			flags.Flag{Name: clientFlag, Help: "judge as if a model or an API client sent the command"},
			flags.Flag{Name: scriptFlag, Help: "judge a shell script"}),
		takesCommand: true,
		action:       debugPermissions,
	}
}

type permissionsReport struct {
	Agent string         `json:"agent"`
	Mode  *settingReport `json:"mode"`
	// EffectiveMode differs from Mode under danger-full-access.
	EffectiveMode decide.PermissionMode `json:"effectiveMode"`
	Rules         decide.Rules          `json:"rules"`
	Verdict       *gate.Verdict         `json:"verdict,omitempty"`
	Refusal       *policy.Error         `json:"refusal,omitempty"`
}

func debugPermissions(syntax flags.Syntax, line flags.Line) (int, error) {
	settings, err := configfile.Load(line)
	if err != nil {
		return 0, err
	}
	notice.Warn(os.Stderr, settings.Warnings...)
	request, err := settings.Request("")
	if err != nil {
		return 0, err
	}
	outcome, err := decide.Resolve(request, decide.Host{OS: runtime.GOOS})
	if err != nil {
		return 0, err
	}
	report := permissionsReport{
		Agent: settings.Agent, Mode: reportSettings(&settings)[config.KeyPermission],
		EffectiveMode: outcome.Permission, Rules: settings.Rules,
	}
	if len(line.Operands) == 0 && !line.Has(scriptFlag) {
		return 0, printIndented(report)
	}
	call, err := runRequest(syntax, line)
	if err != nil {
		return 0, err
	}
	call.Client = line.Has(clientFlag)
	if verdict, err := runner.Judge(&settings, runnerOptions(audit.SurfaceRun, runner.OneShot, line), call); err != nil {
		report.Refusal = policy.AsError(err)
	} else {
		report.Verdict = &verdict
	}
	return 0, printIndented(report)
}
