// Package attach runs a command of package sandbox in the foreground: on this
// process's stdio, as a member of its job.
package attach

import (
	"os"
	"sync"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/sandbox"
)

// Prepare makes a command ready to start.
type Prepare func(sandbox.Command) (*sandbox.PreparedCommand, error)

// Run runs c as this program's last act, and returns the code to exit with.
// Set c.Stdout only if prepare will have this process write there itself.
func Run(c sandbox.Command, prepare Prepare) int {
	keepStdout := c.Stdout != nil
	if !keepStdout {
		c.Stdout = os.Stdout
	}
	c.Stdin, c.Stderr, c.Foreground = os.Stdin, os.Stderr, true
	var job *foreground.Job
	c.Meanwhile = sync.OnceFunc(func() { job = foreground.CatchSignals() })
	ready, err := prepare(c)
	if err != nil {
		return notice.Fail(os.Stderr, err)
	}
	job.KeepStdout = keepStdout
	return job.Run(prepared{ready})
}

// RunIn runs c as the next command of a series.
func RunIn(series *foreground.Series, c sandbox.Command, prepare Prepare) (sandbox.Result, error) {
	c.Stdin, c.Stdout, c.Stderr, c.Foreground = os.Stdin, os.Stdout, os.Stderr, true
	result, err := series.Run(func() (foreground.Command, error) {
		ready, err := prepare(c)
		return prepared{ready}, err
	})
	return sandbox.Result(result), err
}

type prepared struct{ *sandbox.PreparedCommand }

func (p prepared) Start() (foreground.Process, error) {
	started, err := p.PreparedCommand.Start()
	if err != nil {
		return nil, err
	}
	return process{started}, nil
}

type process struct{ *sandbox.Process }

func (p process) Wait(onStop func()) (client.Result, error) {
	p.OnStop = onStop
	result, err := p.Process.Wait()
	return client.Result(result), err
}
