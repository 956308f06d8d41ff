package prompt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"zuno/pkg/internal/cli/prompt/editor"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/notice"
)

// askWhileRunning shares the terminal with a command. It leaves the modes as that has
// set them, and stops reading as soon as ctx ends.
func askWhileRunning(ctx context.Context, approval runner.Approval) runner.Answer {
	if !foreground.InFront() { // a shell in the sandbox has taken the terminal
		return runner.No
	}
	terminal, err := os.OpenFile("/dev/tty", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return runner.No
	}
	defer terminal.Close()
	// What was typed before the question is no answer to it.
	for _, ok := waitingKey(terminal); ok && ctx.Err() == nil; {
		_, ok = waitingKey(terminal)
	}
	fmt.Fprint(os.Stderr, "\r\nzuno: this needs your approval: ", notice.Plain(approval.Action), "\r\n  - ", notice.Plain(strings.Join(approval.Reasons, ", and ")), "\r\n")
	return ask("Allow it? Yes for this command, always in this conversation, or no [y/a/n] ", func(question string) (string, error) {
		fmt.Fprint(os.Stderr, question)
		var line []byte
		for ctx.Err() == nil && len(line) < maxLine {
			switch key, ok := waitingKey(terminal); {
			case !ok:
			case key == '\n' || key == '\r':
				return string(line), nil
			default:
				line = append(line, key)
			}
		}
		fmt.Fprint(os.Stderr, "\r\n")
		return "", editor.ErrInterrupted
	})
}

// waitingKey waits a moment for one byte.
func waitingKey(terminal *os.File) (byte, bool) {
	const moment = 20 * time.Millisecond
	var key [1]byte
	_ = terminal.SetReadDeadline(time.Now().Add(moment)) // where there are none, the read fails at once
	n, err := terminal.Read(key[:])
	if n == 0 && !errors.Is(err, os.ErrDeadlineExceeded) {
		time.Sleep(moment)
	}
	return key[0], n == 1
}
