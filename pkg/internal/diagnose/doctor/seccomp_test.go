package doctor

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheProfileInTheDocsIsThePrintedOne(t *testing.T) {
	const path = "docs/containers/seccomp.json"
	saved, err := os.ReadFile("../../../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := PrintSeccompProfile(&out); err != nil {
		t.Fatal(err)
	}
	if string(saved) != out.String() {
		t.Errorf("out of date: go run ./zuno doctor --seccomp-profile > %s", path)
	}
}

// The allowed arguments are those in a trace of bwrap, in the kernel's own numbers.
func TestTheProfileAllowsWhatBubblewrapDoesAndNoMore(t *testing.T) {
	type args = [4]uint32
	for name, c := range map[string]struct {
		call    string
		args    args
		allowed bool
	}{
		"a thread":                 {"clone", args{0xd0f00}, true},
		"a sandbox":                {"clone", args{0x7c020011}, true},
		"one on the host network":  {"clone", args{0x3c020011}, true},
		"a network alone":          {"clone", args{0x50000011}, false},
		"a cgroup namespace":       {"clone", args{0x7e020011}, false},
		"unreadable flags":         {"clone3", args{}, false},
		"the inner user namespace": {"unshare", args{0x10000000}, true},
		"unsharing more":           {"unshare", args{0x10020000}, false},
		"a slave root":             {"mount", args{3: 0x8c000}, true},
		"a private root":           {"mount", args{3: 0x4c000}, true},
		"a new proc":               {"mount", args{3: 0xe}, true},
		"a bind":                   {"mount", args{3: 0xd000}, true},
		"the root's bind":          {"mount", args{3: 0xc0edd000}, true},
		"a read-only remount":      {"mount", args{3: 0x209027}, true},
		"a mount with setuid":      {"mount", args{}, false},
		"a shared mount":           {"mount", args{3: 0x10c000}, false},
		"a move":                   {"mount", args{3: 0x2002}, false},
		"a forced unmount":         {"umount2", args{1: 1}, false},
		"routing netlink":          {"socket", args{16, 3, 0}, true},
		"netfilter's netlink":      {"socket", args{16, 3, 12}, false},
		"a packet socket":          {"socket", args{17, 3}, false},
		"Landlock":                 {"landlock_restrict_self", args{}, true},
		"joining any namespace":    {"setns", args{}, false},
		"joining a network":        {"setns", args{1: newNet}, false},
		"joining a sandbox":        {"setns", args{1: newUser}, true},
		"the newer mount calls":    {"fsopen", args{}, true},
		"tracing":                  {"ptrace", args{}, true},
	} {
		differs := func(arg maskedArg) bool { return c.args[arg.Index]&arg.Mask != arg.Want }
		allowed := slices.ContainsFunc(seccompRules(), func(rule seccompRule) bool {
			return rule.Action == "SCMP_ACT_ALLOW" && slices.Contains(rule.Names, c.call) && !slices.ContainsFunc(rule.Args, differs)
		})
		if allowed != c.allowed {
			t.Errorf("%s: %s%#x allowed = %t", name, c.call, c.args, allowed)
		}
	}
}
