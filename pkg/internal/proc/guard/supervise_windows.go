package guard

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/windows"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/winexec"
	"zuno/pkg/policy"
)

// killWait bounds the wait for a killed job: Windows may drop the news of its end.
const killWait = 5 * time.Second

// supervise runs the one command that arrives on stdin.
func supervise(int) error {
	// Ignoring Ctrl-C would be inherited, so it is caught instead.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := wire.Write(os.Stdout, &wire.Ready{}); err != nil {
		return err
	}
	given, start, err := wire.ReadStart(os.Stdin)
	if errors.Is(err, io.EOF) {
		os.Exit(0)
	} else if err != nil {
		return err
	}
	if err := runInJob(given, start); err != nil {
		reply(&wire.Failed{ID: start.ID, Err: *policy.AsError(err)})
	}
	os.Exit(0)
	return nil
}

func reply(m wire.Message) { _ = wire.Write(os.Stdout, m) } // fails only if the caller has gone

// runInJob replies unless it fails, and returns when the job is empty.
func runInJob(given wire.Job, start *wire.Start) error {
	job, err := winexec.NewJob(given.Memory, given.PIDs)
	if err != nil {
		return policy.Errorf(policy.HelperFailed, "cannot make a Job Object, so nothing ran: %v", err).Hint("use Windows 10 or later")
	}
	if start.Foreground {
		// A new process group starts out deaf to Ctrl-C. Without a console there is none to hear.
		_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(0, 0)
	}
	stdio := [3]windows.Handle{windows.Handle(given.Stdio[0]), windows.Handle(given.Stdio[1]), windows.Handle(given.Stdio[2])}
	process, err := job.Start(start.Args, start.Env, start.Dir, stdio)
	for _, handle := range stdio {
		_ = windows.CloseHandle(handle)
	}
	if err != nil {
		return err
	}
	ended, cancelled := make(chan error, 1), make(chan struct{})
	go func() { ended <- parentWatch(process).wait() }()
	go func() {
		awaitCancel(start.Foreground)
		close(cancelled)
	}()
	var timeout <-chan time.Time
	if start.Timeout > 0 {
		timeout = time.After(start.Timeout)
	}
	exited := &wire.Exited{ID: start.ID}
	lingers := false
	select {
	case err := <-ended:
		ended <- err
		lingers = given.Warm
	case <-cancelled:
	case <-timeout:
		exited.TimedOut = true
	}
	if !lingers {
		endTree(job, start.Grace)
	}
	var code uint32
	if err := errors.Join(<-ended, windows.GetExitCodeProcess(process, &code)); err != nil {
		return err
	}
	exited.Code = int(code)
	reply(exited)
	if lingers {
		select {
		case <-job.Empty:
		case <-cancelled:
			endTree(job, start.Grace)
		}
	}
	return nil
}

// awaitCancel returns when the caller hangs up or wants the command ended.
func awaitCancel(foreground bool) {
	for {
		message, _ := wire.Read(os.Stdin)
		if relayed, ok := message.(*wire.Signal); !ok || relayed.Signal != syscall.SIGINT {
			return
		}
		if !foreground { // otherwise the console has told the command itself
			breakGroup()
		}
	}
}

// breakGroup sends Ctrl-Break, which is the nearest that Windows has to TERM.
func breakGroup() (sent bool) {
	return windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(os.Getpid())) == nil
}

func endTree(job *winexec.Job, grace time.Duration) {
	emptiesWithin := func(limit time.Duration) bool {
		select {
		case <-job.Empty:
			return true
		case <-time.After(limit):
			return false
		}
	}
	if !breakGroup() || !emptiesWithin(grace) {
		job.Kill(policy.ExitSignal + uint32(syscall.SIGKILL))
		emptiesWithin(killWait)
	}
}
