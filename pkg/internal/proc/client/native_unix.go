//go:build unix

package client

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/wire"
)

// Native starts zuno-guard as the supervisor, which is in no sandbox itself.
func Native(options Options) (Pending, error) {
	// Descriptors that this process inherited pass through, as make's job
	// server and process substitution expect.
	files := []int{Null, Null, Log}
	for inherited(len(files)) {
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
	return &pendingGuard{guard, launch, options}, nil
}

type pendingGuard struct {
	path    string
	launch  *Launch
	options Options
}

func (g *pendingGuard) Finish(_ *layout.Layout, _ [3]*os.File, meanwhile func()) (Link, error) {
	meanwhile()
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

func (g *pendingGuard) Abandon() { _ = g.launch.Abandon() }

func inherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}
