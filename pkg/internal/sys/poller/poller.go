// Package poller makes sure that Go's poller has taken a file. When the user is out of epoll's
// watches, package os says nothing: reads then fail or block, and deadlines have no effect.
package poller

import (
	"os"
	"runtime"
	"time"

	"zuno/pkg/policy"
)

// Check closes the files, and fails, if the poller has not taken the first.
func Check(files ...*os.File) error {
	if runtime.GOOS != "linux" || files[0].SetDeadline(time.Time{}) == nil {
		return nil
	}
	for _, file := range files {
		_ = file.Close() // nothing has been written
	}
	return Shortage()
}

// Shortage says that there are no more watches, which package net reports as a full disk.
func Shortage() error {
	return policy.Errorf(policy.IOError, "your programs have used up epoll's watches").
		Hint("end the one that holds them, or raise the sysctl fs.epoll.max_user_watches")
}

// Pipe is [os.Pipe], checked.
func Pipe() (readEnd, writeEnd *os.File, err error) {
	if readEnd, writeEnd, err = os.Pipe(); err == nil {
		err = Check(writeEnd, readEnd) // the poller takes that one last
	}
	return readEnd, writeEnd, err
}
