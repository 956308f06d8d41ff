package probe

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"zuno/pkg/internal/confine/selftest"
	"zuno/pkg/policy"
)

func TestJudgeAcceptsOnlyRefusals(t *testing.T) {
	type O = selftest.Outcome
	host := O{Device: 1, Inode: 2}
	refused, readOnly := O{Errno: syscall.EPERM}, O{Errno: syscall.EROFS, Device: 1, Inode: 2}
	for name, c := range map[string]struct {
		socket, write O
		passes        bool
		says          string
	}{
		"both refused":         {refused, readOnly, true, "/home was refused"},
		"a private directory":  {refused, O{Device: 9, Inode: 2}, true, "out of sight"},
		"no such directory":    {refused, O{Errno: syscall.ENOENT}, true, "out of sight"},
		"the write succeeds":   {refused, host, false, "/home succeeded"},
		"the disk is full":     {refused, O{Errno: syscall.ENOSPC, Device: 1, Inode: 2}, false, "no refusal"},
		"the look-up breaks":   {refused, O{Errno: syscall.EIO}, false, "no refusal"},
		"the socket is made":   {O{}, readOnly, false, "socket succeeded"},
		"the family is absent": {O{Errno: syscall.EAFNOSUPPORT}, readOnly, false, "no refusal"},
	} {
		text, err := judge("AF_INET", []target{{"/home", host}}, []O{c.socket, c.write})
		if err != nil {
			text = err.Error()
		}
		if (err == nil) != c.passes || !strings.Contains(text, c.says) {
			t.Errorf("%s: got %q", name, text)
		}
	}
}

func TestTargetsAreWhatThePolicyDoesNotGrant(t *testing.T) {
	const workspace = "/dev/shm" // a tmpfs, so it takes unnamed files
	isTarget := func(p policy.Policy) bool {
		return slices.ContainsFunc(forbiddenTargets(p, workspace), func(t target) bool { return t.dir == workspace })
	}
	if isTarget(policy.Policy{}) || !isTarget(policy.Policy{Mode: policy.ReadOnly}) {
		t.Error("the workspace must be a target in read-only mode, and only then")
	}
}
