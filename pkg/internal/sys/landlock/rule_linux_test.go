package landlock

import (
	"testing"

	"golang.org/x/sys/unix"
)

// A granted socket in /tmp asks for nothing but Connect.
func TestARightThatAnOlderKernelLacksNeedsNoRule(t *testing.T) {
	rules := Ruleset{FD: -1, ABI: UnixSockets - 1}
	if err := rules.AllowAt(unix.AT_FDCWD, t.TempDir(), Connect); err != nil {
		t.Error(err)
	}
}
