//go:build unix

package supervisor

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// tree sends a signal to a set of processes, and reports whether there were any.
type tree func(syscall.Signal) bool

// killWait bounds the wait for a process that is stuck in the kernel.
const killWait = 5 * time.Second

// endTree sends TERM, and KILL to whatever outlives the grace.
func endTree(signal tree, grace time.Duration) {
	if !signal(syscall.SIGTERM) {
		return
	}
	signal(syscall.SIGCONT) // a stopped process cannot act on TERM
	if !untilGone(signal, 0, grace) {
		untilGone(signal, syscall.SIGKILL, killWait)
	}
}

func untilGone(signal tree, repeated syscall.Signal, limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	for pause := 200 * time.Microsecond; signal(repeated); pause = min(2*pause, 20*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func signalEach(pids []int, signal syscall.Signal) (found bool) {
	for _, pid := range pids {
		found = unix.Kill(pid, signal) == nil || found
	}
	return found
}
