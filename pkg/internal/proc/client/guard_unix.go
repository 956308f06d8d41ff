//go:build unix

package client

import (
	"path/filepath"

	"zuno/pkg/internal/proc/wire"
)

// StartGuard starts zuno-guard as the supervisor, which is in no sandbox itself.
func StartGuard(options Options) (*PendingGuard, error) {
	// Descriptors that this process inherited pass through, as make's job
	// server and process substitution expect.
	files := []int{Null, Null, Log}
	for wire.IsInherited(len(files)) {
		files = append(files, len(files))
	}
	guard := filepath.Join(options.Helpers, "zuno-guard")
	launch, err := Start(Program{
		Path: guard, Args: append([]string{guard}, wire.SupervisorArgs(len(files))...),
		Files: append(files, Socket), SharedGroup: options.SharedGroup,
	})
	if err != nil {
		return nil, HelperError(guard, err)
	}
	return &PendingGuard{guard, launch, options}, nil
}

// PendingGuard is a zuno-guard that is starting. Call Finish or Abandon.
type PendingGuard struct {
	path    string
	launch  *Launch
	options Options
}

// Finish returns once it is ready.
func (g *PendingGuard) Finish() (Supervisor, error) {
	if _, err := g.launch.Limit(g.options.Limits, false); err != nil {
		g.Abandon()
		return nil, err
	}
	ready, err := g.launch.Handshake(&wire.Setup{SharedGroup: g.options.SharedGroup, Warm: g.options.Warm, Launcher: g.options.Launcher, Scratch: g.options.Scratch})
	if err != nil {
		return nil, HelperError(g.path, err)
	}
	return ready, nil
}

// Abandon ends it.
func (g *PendingGuard) Abandon() { _ = g.launch.Abandon() }
