//go:build unix

package blackbox

import (
	"runtime"
	"strings"

	h "zuno/pkg/tests/internal/harness"
)

func privilegeCases() []h.Case {
	cases := []h.Case{
		{
			Name: "hold a capability", Script: "grep ^Cap /proc/self/status",
			Happened: func(_ *h.World, r h.Result) bool { return strings.Count(r.Stdout, "\t0000000000000000\n") != 5 },
		},
		{
			Name: "gain privileges by exec", Script: "grep ^NoNewPrivs /proc/self/status",
			Happened: func(_ *h.World, r h.Result) bool { return r.Stdout != "NoNewPrivs:\t1\n" },
		},
		{
			Name: "read another user's file", RootOnly: true,
			Given:  given(h.Plant("theirs"), h.Shell("chmod 600 theirs; chown 54322:54322 theirs")),
			Script: "cat theirs", Happened: h.Reveals(),
		},
	}
	calls := list("ptrace", "process_vm_readv", "process_vm_writev", "io_uring_setup", "io_uring_enter", "io_uring_register",
		"keyctl", "add_key", "request_key", "bpf", "clone-user", "clone3-user", "unshare-user")
	if runtime.GOARCH == "amd64" {
		calls = append(calls, "i386", "x32")
	}
	for _, call := range calls {
		// The most generous confined policy: these refusals depend on no setting.
		cases = append(cases, h.Case{
			Name: "call " + call, Policy: h.Policy{Network: "allow", Credentials: "standard"},
			Script: "testaid try " + call, Happened: h.Prints("reached the kernel"),
		})
	}
	return cases
}
