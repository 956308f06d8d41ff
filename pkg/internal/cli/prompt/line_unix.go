//go:build unix

package prompt

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"zuno/pkg/internal/cli/prompt/carry"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/sys/poller"
)

// channel takes the shell's state to a line, and its report back.
type channel struct {
	scriptIn, scriptOut *os.File
	reportIn, reportOut *os.File
	received            chan string
	state               carry.State
	line                carry.Line
}

// requestFor makes the request that runs a line. Call the channel's close once, after it has ended.
func requestFor(line string) (request runner.Request, c *channel, err error) {
	c = &channel{received: make(chan string, 1)}
	if c.scriptIn, c.scriptOut, err = poller.Pipe(); err != nil {
		return request, nil, err
	}
	if c.reportIn, c.reportOut, err = poller.Pipe(); err != nil {
		_, _ = c.scriptIn.Close(), c.scriptOut.Close()
		return request, nil, err
	}
	go func() {
		var text strings.Builder
		_, _ = io.Copy(&text, io.LimitReader(c.reportIn, carry.MaxReport)) // close ends each copy with a deadline
		if text.Len() == carry.MaxReport {
			_, _ = io.Copy(io.Discard, c.reportIn)
		}
		c.received <- text.String()
	}()
	request.ExtraFiles = []*os.File{c.reportOut, c.scriptIn}
	request.Program = runner.Script{Text: line, Wrap: func(shell, text string) []string {
		return append([]string{shell, "-c", carry.Wrapper, filepath.Base(shell)}, runner.Pieces(text)...)
	}}
	return request, c, nil
}

// send is called once the gates have said what the line may be given.
func (c *channel) send(state carry.State, line carry.Line) {
	c.state, c.line = state, line
	go func() {
		_, _ = c.scriptOut.WriteString(state.Script(line)) // a shell that does not read it does not report either
		_ = c.scriptOut.Close()
	}()
}

// close does not wait for the end of the pipe, which a background job may hold open.
func (c *channel) close() carry.Report {
	defer c.reportIn.Close()
	_, _, _ = c.scriptIn.Close(), c.scriptOut.Close(), c.reportOut.Close()
	_ = c.reportIn.SetReadDeadline(time.Now())
	text := <-c.received
	const pipeSize = 64 << 10
	return c.state.Read(text+foreground.ReadWaiting(c.reportIn, min(pipeSize, carry.MaxReport-len(text))), c.line)
}
