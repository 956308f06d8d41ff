package guard

import (
	"os"
	"strings"

	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// command is a guarded command whose supervisor is ready.
type command struct {
	supervisor client.Supervisor
	request    *wire.Start
	parent     parentWatch
}

func (c command) Start() (foreground.Process, error) {
	started, err := client.StartProcess(c.supervisor, c.request, []*os.File{os.Stdin, os.Stdout, os.Stderr})
	if err != nil {
		c.supervisor.Close()
		return nil, err
	}
	go cancelWhenEnded(c.parent, os.Stderr, started.Cancel)
	return process{started, c.supervisor}, nil
}

func (c command) Discard() { c.supervisor.Close() }

// process is a command that takes all that it started with it when it ends.
type process struct {
	*client.Process
	supervisor client.Supervisor
}

func (p process) Wait(onStop func()) (client.Result, error) {
	defer p.supervisor.Close()
	return p.Process.Wait(onStop)
}

// environment is this process's, as any unconfined command gets it: without
// Zuno's own secrets, and with a PWD that names dir.
func environment(dir string) []string {
	env, _ := secret.Scrub(os.Environ(), policy.Policy{Mode: policy.DangerFullAccess})
	for i, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); paths.Fold(name) == "PWD" && !paths.SameFile(value, dir) {
			env[i] = "PWD=" + dir
		}
	}
	return env
}
