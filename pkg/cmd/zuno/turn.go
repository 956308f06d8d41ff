package zuno

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"

	"zuno/pkg/internal/model/agent"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

const (
	promptFlag   = "--prompt"
	formatFlag   = "--format"
	maxStepsFlag = "--max-steps"
	modelFlag    = "--model" // a setting's
)

func turnFormats() []string { return []string{"text", "json"} }

func turnFlags() []flags.Flag {
	return []flags.Flag{
		{Name: promptFlag, Value: "TEXT", Help: "have the model do what TEXT asks; - reads it from stdin"},
		{Name: formatFlag, Value: "FORMAT", Help: "with --prompt, what stdout gets", Choices: turnFormats()},
		{Name: maxStepsFlag, Value: "COUNT", Help: "with --prompt, stop after COUNT responses; by default " + strconv.Itoa(agent.DefaultMaxSteps)},
	}
}

// checkTurnFlags refuses what would otherwise be ignored, with or without --prompt.
func checkTurnFlags(line flags.Line) error {
	prompts := 0
	for _, given := range line.Given {
		switch name := given.Name; {
		case name == promptFlag:
			prompts++
		case !line.Has(promptFlag):
			if slices.Contains([]string{formatFlag, maxStepsFlag, modelFlag}, name) {
				return policy.Errorf(policy.UsageError, "%s is only for a model's turn", name).Hint("add --prompt, or drop %s", name)
			}
		case name == gitWriteFlag:
			return policy.Errorf(policy.UsageError, "%s is for one command, and would hold for all of the model's", name).
				Hint(`allow its git commands with a rule, such as "permission": {"rules": {"git_metadata": {"git commit *": "allow"}}}`)
		case name == scriptFlag || name == errexitFlag || name == loginFlag:
			return policy.Errorf(policy.UsageError, "%s is for a script, so it cannot go with --prompt", name).Hint("drop one of them")
		}
	}
	if prompts > 1 || prompts == 1 && len(line.Operands) > 0 {
		return policy.Errorf(policy.UsageError, "--prompt takes one text, and no command").Hint("quote the whole prompt: zuno run --prompt 'fix the tests'")
	}
	return nil
}

// turnRequest is what a line with --prompt asks for.
type turnRequest struct {
	prompt  string
	asJSON  bool
	options agent.Options
}

func readTurnRequest(line flags.Line) (request turnRequest, err error) {
	if format, ok := line.Last(formatFlag); ok {
		if _, err := flags.Choose(formatFlag, format, turnFormats()); err != nil {
			return request, err
		}
		request.asJSON = format == "json"
	}
	if count, ok := line.Last(maxStepsFlag); ok {
		if request.options.MaxSteps, err = strconv.Atoi(count); err != nil || request.options.MaxSteps < 1 {
			return request, policy.Errorf(policy.UsageError, "%s cannot be %s", maxStepsFlag, flags.Quote(count)).Hint("give a whole number, 1 or more")
		}
	}
	if request.prompt, _ = line.Last(promptFlag); request.prompt == "-" {
		text, err := io.ReadAll(io.LimitReader(os.Stdin, agent.MaxPrompt+1))
		if err != nil {
			return request, policy.Errorf(policy.IOError, "cannot read the prompt: %v", err).Hint("give stdin a file or a pipe")
		}
		request.prompt = string(text)
	}
	return request, agent.CheckPrompt(request.prompt)
}

func runTurn(line flags.Line) (int, error) {
	request, err := readTurnRequest(line)
	if err != nil {
		return 0, err
	}
	commands, err := newRunner(audit.SurfaceAgent, runner.Warm, line)
	if err != nil {
		return 0, err
	}
	defer commands.Close()
	chat, err := agent.New(commands, request.options)
	if err != nil {
		return 0, err
	}
	defer chat.Close()
	foreground.ReapAsInit()
	ctx, cancel := untilSignal()
	defer cancel(nil)

	printer := &agent.Printer{Out: os.Stdout, Err: os.Stderr}
	show := printer.Print
	if request.asJSON {
		show = printEvent
	}
	stop, err := chat.Turn(ctx, []string{request.prompt}, func(event agent.Event) {
		if err := show(event); err != nil {
			cancel(policy.Errorf(policy.IOError, "the turn was ended, since its output is lost: %v", err).Hint("give stdout a reader that stays, or a file with room"))
		}
	})
	if lost, ok := errors.AsType[*policy.Error](context.Cause(ctx)); ok {
		err = lost
	}
	if request.asJSON {
		_ = printEvent(agent.Ending(stop, err)) // the exit code and stderr say the same
	}
	exitCode := printer.End(stop, err)
	if caught, ok := errors.AsType[signalled](context.Cause(ctx)); ok && stop == agent.Cancelled {
		exitCode = policy.ExitSignal + int(caught)
	}
	return exitCode, nil
}

// printEvent writes a line of JSON: the event's fields after its "type".
func printEvent(event agent.Event) error {
	fields, err := json.Marshal(event)
	if err == nil {
		_, err = fmt.Printf("{\"type\":%q,%s\n", event.Kind(), notice.JSON(string(fields[1:])))
	}
	return err
}

// signalled is the cause of a context that a signal ended.
type signalled syscall.Signal

func (s signalled) Error() string { return syscall.Signal(s).String() }

func untilSignal() (context.Context, context.CancelCauseFunc) {
	// A reader that has gone must show as a failed write, so that the sandbox is closed in order.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := foreground.StopSignals()
	go func() { cancel(signalled((<-signals).(syscall.Signal))) }()
	return ctx, cancel
}
