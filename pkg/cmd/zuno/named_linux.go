package zuno

import (
	"encoding/json"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/named"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

const timeoutFlag = "--timeout"

// nameOperand is line's only operand.
func nameOperand(syntax flags.Syntax, line flags.Line) (named.Name, error) {
	if len(line.Operands) != 1 {
		return "", policy.Errorf(policy.UsageError, "%s takes one name", syntax.Command).Hint("put it last, after any flags: %s dev", syntax.Command)
	}
	if err := sandbox.Nested(); err != nil {
		return "", err
	}
	return named.ParseName(line.Operands[0])
}

func startNamed(syntax flags.Syntax, line flags.Line) (_ int, err error) {
	options := named.Options{Idle: time.Hour, Flags: []string{}, Runner: runnerOptions(audit.SurfaceRun, runner.Warm, line)}
	if options.Name, err = nameOperand(syntax, line); err != nil {
		return 0, err
	}
	if text, given := line.Last(idleFlag); given {
		if options.Idle, err = flags.Duration(idleFlag, text); err != nil {
			return 0, err
		}
	}
	if !named.IsHolder() {
		return named.Launch()
	}
	settings, err := configfile.Load(line)
	if err != nil {
		return 0, err
	}
	for _, given := range line.Given {
		if options.Flags = append(options.Flags, given.Name); given.Value != "" {
			options.Flags = append(options.Flags, given.Value)
		}
	}
	options.Settings = &settings
	return 0, named.Hold(options)
}

func stopNamed(syntax flags.Syntax, line flags.Line) (int, error) {
	name, err := nameOperand(syntax, line)
	if err != nil {
		return 0, err
	}
	warnings, err := named.Stop(name)
	notice.Warn(os.Stderr, warnings...)
	return 0, err
}

func listNamed(_ flags.Syntax, line flags.Line) (int, error) {
	if err := sandbox.Nested(); err != nil {
		return 0, err
	}
	running, err := named.List()
	if err != nil {
		return 0, err
	}
	if line.Has(jsonFlag) {
		text, err := json.Marshal(running)
		if err == nil {
			_, err = fmt.Println(notice.JSON(string(text)))
		}
		return 0, err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "NAME\tPID\tSTARTED\tWORKSPACE\tFLAGS") // Flush reports a fault
	for _, info := range running {
		_, _ = fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\n", notice.Plain(info.Name), info.PID, info.Started.Format(time.DateTime), notice.Plain(info.Workspace), notice.Plain(shellparse.Join(info.Flags)))
	}
	return 0, table.Flush()
}

// runIn reads no config: the holder has the policy, the gates and the log.
func runIn(text string, syntax flags.Syntax, line flags.Line) (int, error) {
	if err := sandbox.Nested(); err != nil {
		return 0, err
	}
	name, err := named.ParseName(text)
	if err != nil {
		return 0, err
	}
	call := &wire.Call{GitWrite: line.Has(gitWriteFlag), Redact: line.Has(redactFlag), Explain: line.Has(explainFlag)}
	for _, given := range line.Given {
		switch given.Name {
		case inFlag, gitWriteFlag, redactFlag, explainFlag, scriptFlag, errexitFlag, loginFlag:
		case timeoutFlag:
			if call.Timeout, err = flags.Duration(timeoutFlag, given.Value); err != nil {
				return 0, err
			}
		default:
			return 0, policy.Errorf(policy.UsageError, "%s cannot be given to a command in the sandbox %s, whose policy was fixed at its start", given.Name, name).
				Hint("give a policy's flags to `zuno start`, or run this without --in and ZUNO_IN")
		}
	}
	asked, err := program(syntax, line)
	if err != nil {
		return 0, err
	}
	call.Args = line.Operands
	if script, ok := asked.(runner.Script); ok {
		call.Shell, call.Login, call.Errexit = runner.Shell(), script.Login, script.Errexit
	}
	return named.Run(name, call)
}
