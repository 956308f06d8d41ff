package main

import (
	"os"
	"os/exec"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// inFlight leaves 200 descriptors unread in a socket for a time, as a user's other programs may.
func inFlight(args []string) error {
	hold, err := time.ParseDuration(args[0])
	if err != nil {
		return err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	if err := unix.Sendmsg(ends[0], []byte(message), unix.UnixRights(slices.Repeat([]int{2}, 200)...), nil, 0); err != nil {
		return err
	}
	time.AfterFunc(hold, func() { _ = unix.Close(ends[1]) })
	cmd := exec.Command(args[1], args[2:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}
