package zuno

import (
	"context"
	"os"

	"golang.org/x/term"

	"zuno/pkg/internal/diagnose/doctor"
	"zuno/pkg/internal/diagnose/probe"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

const doctorUsage = `Usage: zuno doctor [flags]

Check that commands run confined with these settings, and give the fix for
whatever on this host is in the way. It changes nothing, and exits 1 on a fault.`

const seccompProfileFlag = "--seccomp-profile"

func doctorSubcommand() subcommand {
	return subcommand{
		name:      "doctor",
		summary:   "check this host, and say how to fix it",
		usage:     doctorUsage,
		flags:     append(config.Flags(), flags.Flag{Name: seccompProfileFlag, Help: "print a seccomp profile for Zuno's container, and check nothing"}),
		action:    runDoctor,
		flagsOnly: true,
	}
}

func runDoctor(_ flags.Syntax, line flags.Line) (exitCode int, err error) {
	if line.Has(seccompProfileFlag) {
		return 0, doctor.PrintSeccompProfile(os.Stdout)
	}
	settings, broken := configfile.Load(line)
	if broken != nil { // the host is still worth checking
		if settings, err = config.LoadFlags(flags.Line{}); err != nil {
			return 0, err
		}
	}
	notice.Warn(os.Stderr, settings.Warnings...)
	var checklist doctor.Checklist
	host := doctor.ThisHost(settings.Policy.Network)
	notes, remove := doctor.StandInWorkspace(&settings.Policy, host)
	defer remove()
	if report, err := probe.Fetch(context.Background(), settings); err != nil {
		checklist = doctor.WithoutReport(err, host, broken)
	} else {
		checklist = doctor.Diagnose(report, host, broken)
	}
	checklist = append(checklist, notes...)
	if checklist.Faulty() {
		exitCode = policy.ExitFault
	}
	colour := term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return exitCode, checklist.Print(os.Stdout, colour)
}
