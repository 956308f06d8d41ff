package named

import (
	"context"
	"errors"
	"slices"
	"strings"
	"syscall"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// call is one connection, for one command.
type call struct {
	*wire.Call
	conn  *wire.Conn
	peer  peer
	files *callerFiles
	// cancel ends the command and its tree.
	cancel context.CancelFunc
	// listened is closed once nothing reads conn. It is nil if nothing ever did.
	listened chan struct{}
}

func (h *holder) serve(conn *wire.Conn) {
	defer conn.Close()
	caller := h.peerOf(conn.FD()) // while it writes its request
	message, fds, _ := conn.Receive()
	asked, ok := message.(*wire.Call)
	if !ok || asked.Version != h.version || len(asked.Args) == 0 {
		wire.CloseAll(fds...)
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	c := &call{Call: asked, conn: conn, peer: caller, cancel: cancel}
	if !h.enter(c) {
		wire.CloseAll(fds...)
		c.report(h.name, box.Result{}, h.name.missing())
		return
	}
	result, err := h.run(ctx, c, fds)
	if result.Cancelled && err == nil {
		err = policy.Errorf(policy.NoSuchSandbox, "the sandbox %s was stopped, and the command with it", h.name).Hint("the command may have done part of its work")
	}
	// What the tripwires found must reach somebody, even if this caller was killed.
	if !c.report(h.name, result, err) {
		for _, warning := range result.Warnings {
			h.warn(warning)
		}
	}
	h.leave(c)
	if c.listened != nil {
		<-c.listened
	}
}

// run takes over fds.
func (h *holder) run(ctx context.Context, c *call, fds []int) (result box.Result, err error) {
	if c.files, err = receiveFiles(c.Call, fds); err != nil {
		return result, err
	}
	defer c.files.close()
	if err := h.checkPeer(c.peer, c.files.namespace); err != nil {
		return result, err
	}
	if err := h.checkVariables(c.Env); err != nil {
		return result, err
	}
	request, err := c.request()
	if err != nil {
		return result, err
	}
	prepared, err := h.commands.Prepare(ctx, request)
	if err != nil {
		return result, err
	}
	for _, warning := range h.takeWarnings() {
		c.warn(warning)
	}
	if _, _, err := c.conn.Receive(); err != nil || ctx.Err() != nil {
		prepared.Discard()
		return box.Result{Cancelled: true}, nil //nolint:nilerr // the caller has gone
	}
	process, err := prepared.Start()
	if err != nil {
		return result, err
	}
	c.files.letGo(c.Redact)
	defer context.AfterFunc(ctx, process.Cancel)()
	c.listened = make(chan struct{})
	go c.listen(process)
	result, err = process.Wait(func() { _ = c.conn.Send(&wire.Stopped{}) }) // listen sees a caller go
	if errors.Is(err, syscall.EPIPE) {
		// The reader of what the holder copies has gone, which ends a plain run by that signal.
		result.ExitCode, result.Signal, err = policy.ExitSignal+int(syscall.SIGPIPE), syscall.SIGPIPE, nil
	}
	return result, err
}

func (c *call) request() (request runner.Request, err error) {
	request = runner.Request{Program: runner.Argv(c.Args), Dir: c.Dir, Environ: append([]string{}, c.Env...), GitWrite: c.GitWrite, Redact: c.Redact, Warn: c.warn}
	if c.Shell != "" {
		request.Program = runner.Script{Shell: c.Shell, Text: c.Args[0], Params: c.Args[1:], Login: c.Login, Errexit: c.Errexit}
	}
	request.Options, err = c.files.options(c.Call)
	return request, err
}

// listen passes signals on, and ends the command if its caller goes.
func (c *call) listen(process *box.Process) {
	defer close(c.listened)
	defer c.cancel()
	for {
		message, fds, _ := c.conn.Receive()
		wire.CloseAll(fds...)
		signal, ok := message.(*wire.Signal)
		if !ok {
			return
		}
		process.Signal(signal.Signal)
	}
}

func (c *call) warn(warning string) {
	var text strings.Builder
	notice.Warn(&text, warning)
	_ = c.conn.Send(&wire.Report{Text: text.String()}) // the next receive sees a caller go
}

// report sends what a plain run would print at its end, and says whether it arrived.
func (c *call) report(name Name, result box.Result, err error) bool {
	var text strings.Builder
	err = foreground.ReportTo(&text, result, err)
	if result.ExitCode != 0 && slices.ContainsFunc(result.Denials, needsRestart) {
		notice.Hint(&text, "give such a flag to `zuno start`, after `zuno stop "+string(name)+"`")
	}
	if err != nil {
		result.ExitCode, result.Signal = notice.Fail(&text, err), 0
	}
	err = c.conn.Send(&wire.Report{Text: text.String(), Last: true, Code: result.ExitCode, Signal: result.Signal})
	return err == nil
}

func needsRestart(denial policy.Denial) bool {
	return denial.Allow.Flag != "" && denial.Remedy != policy.GitRemedy
}
