package agent

import (
	"fmt"
	"io"
	"strings"

	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// Printer shows a turn to a person: the model's text on Out, and all else on
// Err. No control sequence gets through it.
type Printer struct {
	Out, Err io.Writer
	midLine  bool
}

// maxTitle keeps a long script from filling the screen. An approval shows it all.
const maxTitle = 300

// Print shows one event. It fails only if the model's text cannot be written.
func (p *Printer) Print(event Event) error {
	if text, ok := event.(Text); ok {
		p.midLine = !strings.HasSuffix(text.Text, "\n")
		_, err := io.WriteString(p.Out, notice.Prose(text.Text))
		return err
	}
	p.EndLine()
	switch event := event.(type) {
	case ToolStarted:
		title := fmt.Sprintf("%.*s", maxTitle, event.Title)
		if len(title) < len(event.Title) {
			title += "..."
		}
		notice.Line(p.Err, "tool", title)
	case ToolFinished:
		p.finished(event)
	case Retry:
		notice.Line(p.Err, "retry", event.Notice())
	case Warning:
		notice.Warn(p.Err, event.Text)
	}
	return nil
}

func (p *Printer) finished(call ToolFinished) {
	shell := call.Shell
	if shell == nil {
		if call.Failed {
			notice.Line(p.Err, "tool failed", reason(call.Result))
		}
		return
	}
	for _, warning := range shell.Warnings {
		notice.Warn(p.Err, warning)
	}
	if shell.TimedOut {
		notice.Line(p.Err, "tool failed", "the command ran out of time")
	} else if call.Failed {
		notice.Line(p.Err, "tool failed", fmt.Sprint("exit code ", shell.ExitCode))
	}
	notice.Denials(p.Err, shell.Denials)
}

// reason is the first line of a tool's error, which leaves out its hints.
func reason(result string) string {
	line, _, _ := strings.Cut(strings.TrimPrefix(result, "zuno: "), "\n")
	return line
}

// EndLine finishes the line that the model's text left open, if it did.
func (p *Printer) EndLine() {
	if p.midLine {
		p.midLine = false
		_, _ = io.WriteString(p.Out, "\n") // the text itself has been written
	}
}

// End shows how a turn ended, and returns the exit code that goes with that.
func (p *Printer) End(stop Stop, err error) int {
	p.EndLine()
	if err != nil {
		return notice.Fail(p.Err, err)
	}
	switch stop {
	case EndTurn:
		return 0
	case MaxTokens:
		notice.Line(p.Err, stop.String(), "the model's output was cut short at its limit, and no call in it ran")
		notice.Hint(p.Err, "raise maxTokens in the provider's options, or ask for less at once")
	case MaxTurnRequests:
		notice.Line(p.Err, stop.String(), "the turn reached its step limit before the model was done")
		notice.Hint(p.Err, "ask it to go on, or give `zuno run` a greater --max-steps")
	case Refusal:
		notice.Line(p.Err, stop.String(), "the model or its service declined to answer")
		notice.Hint(p.Err, "reword the prompt")
	case Cancelled:
		notice.Line(p.Err, stop.String(), "the turn was interrupted, and any command that was running was ended")
		return exitInterrupted
	}
	return policy.ExitFault
}

const exitInterrupted = policy.ExitSignal + 2
