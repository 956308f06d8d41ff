package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

const (
	defaultTimeout = 10 * time.Minute
	// maxOutput is about what a model can usefully take in at once.
	maxOutput = 48 << 10
)

// Timeout is a number of seconds in JSON, or a string such as "90s".
type Timeout time.Duration

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (t *Timeout) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	duration, err := flags.Duration("timeout", strings.Trim(string(text), `"`))
	*t = Timeout(duration)
	return err
}

// ShellResult is how a command ended, for a program to read.
type ShellResult struct {
	Output         string          `json:"output"`
	ExitCode       int             `json:"exitCode"`
	Truncated      bool            `json:"truncated"`
	Redacted       bool            `json:"redacted"`
	TimedOut       bool            `json:"timedOut"`
	ResolutionKind decide.Kind     `json:"resolutionKind"`
	Denials        []policy.Denial `json:"denials"`
	Warnings       []string        `json:"warnings"`
}

const shellResultSchema = `{"type":"object","properties":{` +
	`"output":{"type":"string","description":"Stdout and stderr, in the order written."},` +
	`"exitCode":{"type":"integer"},"truncated":{"type":"boolean"},"timedOut":{"type":"boolean"},` +
	`"redacted":{"type":"boolean","description":"Credentials in the output were replaced, so it is not exact."},` +
	`"resolutionKind":{"type":"string","description":"How it ran: confined, or a way of running without the sandbox."},` +
	`"denials":{"type":"array","description":"What the sandbox refused a command that failed.","items":{"type":"object","properties":{` +
	`"operation":{"type":"string"},"target":{"type":"string"},"remedy":{"type":"string"},"likely":{"type":"boolean"}}}},` +
	`"warnings":{"type":"array","items":{"type":"string"}}},` +
	`"required":["output","exitCode","truncated","redacted","timedOut","resolutionKind","denials","warnings"]}`

type shellArguments struct {
	Command string  `json:"command"`
	Timeout Timeout `json:"timeout"`
	Workdir string  `json:"workdir"`
}

func (b Box) shell(ctx context.Context, arguments shellArguments) (Result, error) {
	if strings.TrimSpace(arguments.Command) == "" {
		return Result{}, BadArguments(`"command" is missing or empty`)
	}
	if err := CheckNoMarker(arguments.Command); err != nil {
		return Result{}, err
	}
	output := NewExcerpt(maxOutput)
	prepared, err := b.Runner.Prepare(ctx, runner.Request{
		Program: runner.Script{Text: arguments.Command}, Dir: cmp.Or(arguments.Workdir, b.Dir),
		Options: box.Options{Stdout: output, Stderr: output, Timeout: cmp.Or(time.Duration(arguments.Timeout), defaultTimeout)},
		Agent:   b.Agent, Client: true, Model: b.Model, Conversation: b.Conversation,
	})
	if err != nil {
		return Result{}, err
	}
	if err := ctx.Err(); err != nil { // it may have waited its turn for approval
		prepared.Discard()
		return Result{}, err
	}
	ended, err := prepared.Run(ctx)
	if err != nil {
		return Result{}, err
	}
	shell := &ShellResult{
		Output: output.String(), ExitCode: ended.ExitCode, Truncated: output.Truncated(), Redacted: prepared.Redacted(), TimedOut: ended.TimedOut,
		ResolutionKind: prepared.Outcome.Kind, Denials: []policy.Denial{}, Warnings: append([]string{}, ended.Warnings...),
	}
	if ended.ExitCode != 0 {
		shell.Denials = append(shell.Denials, ended.Denials...)
	}
	return Result{Text: shell.text(ended.Cancelled), Failed: ended.ExitCode != 0 || ended.Cancelled, Redacted: shell.Redacted, Shell: shell}, nil
}

func (r *ShellResult) text(cancelled bool) string {
	var text strings.Builder
	if text.WriteString(r.Output); r.Output != "" && !strings.HasSuffix(r.Output, "\n") {
		text.WriteByte('\n')
	}
	if r.Redacted {
		fmt.Fprintln(&text, RedactedNote)
	}
	for _, warning := range r.Warnings {
		fmt.Fprintln(&text, "zuno: warning:", warning)
	}
	for _, denial := range r.Denials {
		fmt.Fprintln(&text, "zuno: hint:", denial)
	}
	if r.TimedOut {
		text.WriteString("zuno: timeout: the command ran out of time, and was ended with all that it started\n")
	} else if cancelled {
		text.WriteString("zuno: the command was cancelled\n")
	}
	fmt.Fprintf(&text, "exit code %d", r.ExitCode)
	return text.String()
}
