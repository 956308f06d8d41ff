//go:build amd64 || arm64

package foreground

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
)

// Package signal takes three threads to start, and two switches between them for each
// signal: a twelfth of a command in a named sandbox. A handler of Zuno's own needs neither.

// handlerAddress is of a handler that writes the signal's number to signalPipe, as one byte.
func handlerAddress() uintptr

var signalPipe int32 //nolint:unused // the handler reads it

// direct catches signals behind the back of package signal, which then gets none of them.
// A process can have one. A nil one catches nothing.
type direct struct {
	pipe     int
	previous map[syscall.Signal]wire.Action
}

// catchDirectly returns nil if package signal has to do it.
func catchDirectly(signals []os.Signal) *direct {
	var blocked unix.Sigset_t
	var ends [2]int
	// Only package signal has a thread on which it can unblock one.
	isBlocked := func(each os.Signal) bool { return blocked.Val[0]&(1<<(each.(syscall.Signal)-1)) != 0 }
	if unix.PthreadSigmask(unix.SIG_BLOCK, nil, &blocked) != nil || slices.ContainsFunc(signals, isBlocked) || unix.Pipe2(ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK) != nil {
		return nil
	}
	signalPipe = int32(ends[1])
	d := &direct{ends[0], map[syscall.Signal]wire.Action{}}
	action := wire.ActionOf(syscall.SIGURG) // for the runtime's flags, mask and stack
	action[0] = uint64(handlerAddress())
	for _, each := range signals {
		d.previous[each.(syscall.Signal)] = wire.SetAction(each.(syscall.Signal), action)
	}
	return d
}

// take passes on the signals that have come, as far as there is room.
func (d *direct) take(to chan<- os.Signal) {
	for number := make([]byte, 1); d != nil && len(to) < cap(to); to <- syscall.Signal(number[0]) {
		if size, _ := unix.Read(d.pipe, number); size <= 0 {
			return
		}
	}
}

// forward passes on each signal from now on.
func (d *direct) forward(to chan<- os.Signal) {
	if d == nil {
		return
	}
	go func() {
		pipe := os.NewFile(uintptr(d.pipe), "signals")
		for number := make([]byte, 1); ; {
			if _, err := pipe.Read(number); err == nil {
				to <- syscall.Signal(number[0])
			} else { // the user is out of epoll's watches, so a read cannot wait
				time.Sleep(20 * time.Millisecond)
			}
		}
	}()
}

func (d *direct) release() {
	if d != nil {
		for each, action := range d.previous {
			wire.SetAction(each, action)
		}
	}
}
