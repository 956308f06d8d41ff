// Package syscalls tests the tools that need more of the kernel than most: that they
// work, or that a hint says why not.
package syscalls

import (
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

func run(w *h.World, flags, script string) h.Result {
	return w.Run(append(strings.Fields("zuno run "+flags), "-c", script)...)
}

func TestTracersWorkWithTheHintedFlag(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ given, script, want string }{
		"sanitizer": {"gcc -fsanitize=address a.c", "./a.out && echo clean", "clean"},
		"gdb":       {"gcc -g a.c", "gdb -q -batch -ex 'break main' -ex run -ex backtrace ./a.out", "#0  main"},
		"strace":    {"true", "strace -fe exit_group true 2>&1", "exit_group(0)"},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Write("a.c", "int main(void) { return 0; }\n")
			w.Shell(c.given)
			refused := run(w, "", c.script)
			_, flag, _ := strings.Cut(refused.Line("zuno: hint: "), "allow it with ")
			if refused.Code == 0 || flag != "--ptrace allow\n" {
				t.Fatal(refused)
			}
			if cured := run(w, flag, c.script); cured.Code != 0 || !strings.Contains(cured.Stdout, c.want) {
				t.Error(cured)
			}
		})
	}
}

func TestATracerGainsNothing(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		run(w, "--ptrace allow", `exec 2>/dev/null
			for thread in $(ls /proc/1/task); do
				timeout 5 strace -p $thread 2>&1 | grep -q 'not permitted' || echo traced
				(: < /proc/$thread/mem) && echo opened
			done; true`).Want(0, "")
		for _, call := range []string{"socket inet stream", "try io_uring_setup", "try unshare-user"} {
			script := "strace --seccomp-bpf -fo /dev/null -e trace=socket,io_uring_setup,unshare testaid " + call
			w.Shell(script)
			if result := run(w, "--ptrace allow", script); result.Code == 0 || result.Line("testaid: ") == "" {
				t.Error(result)
			}
		}
	})
}

// gdb 12 has no other way to set a breakpoint.
func TestATracerCanWriteMemoryThroughProc(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		const script = `for file in /proc/self/mem /proc/1/mem /proc/1/oom_score_adj /proc/sys/kernel/core_pattern /proc/sys/user/max_user_namespaces; do
			testaid try open-for-writing $file > /dev/null 2>&1 && echo $file
		done; true`
		want := "/proc/self/mem\n"
		if w.User.IsRoot() {
			want = ""
		}
		run(w, "", script).Want(0, "")
		for _, host := range []string{"env", "testaid without setns", "testaid without landlock"} {
			w.Run(append(strings.Fields(host+" zuno run --ptrace allow -c"), script)...).Want(0, want)
		}
	})
}

func TestAProjectCannotAllowTracing(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("zuno.json", `{"sandbox": {"ptrace": "allow"}}`)
		run(w, "", "true").WantRefusal("invalid_config")
	})
}

func TestRefusedCallsAreExplained(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for script, want := range map[string]string{
			"bwrap --dev-bind / / true":  "create a namespace for bwrap: sandboxes cannot nest",
			"unshare --user true":        "create a namespace for unshare: sandboxes cannot nest",
			"testaid try io_uring_setup": "use io_uring for testaid: no setting",
			"testaid try keyctl":         "use the kernel's keyrings for testaid: no setting",
			"prlimit --pid 1 --cpu=1":    "set another process's limits for prlimit: ",
		} {
			for _, flags := range []string{"", "--network loopback"} {
				if result := run(w, flags, script); result.Line("zuno: hint: the sandbox refused to "+want) == "" {
					t.Error(result)
				}
			}
		}
	})
}

func TestInterfacesCanBeListed(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		run(w, "", `python3 -c 'import socket; print(socket.if_nameindex()[0])'`).Want(0, "(1, 'lo')\n")
		run(w, "", "testaid socket inet dgram").WantCode(1)
	})
}

func TestAProcessSetsItsOwnLimitsByNumber(t *testing.T) {
	const script = `import os, resource as r, threading
def lower():
    locks = r.getrlimit(10)
    r.prlimit(os.getpid(), r.RLIMIT_NOFILE, (99, 99))
    r.prlimit(os.getpid(), 10, (5, 5))
    print(r.getrlimit(r.RLIMIT_NOFILE), r.getrlimit(10) == locks)
threading.Thread(target=lower).start()`
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Run("zuno", "run", "--", "python3", "-c", script).Want(0, "(99, 99) False\n")
		// Limit 10 marks a command's processes in a warm sandbox.
		w.Run("testaid", "warm", "--", "python3", "-c", script).Want(0, "(99, 99) True\n")
	})
}

func TestNamedPipesAreInherited(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("file", "")
		for _, zuno := range []string{"zuno run --", "zuno-shell --", "zuno run --sandbox danger-full-access --"} {
			for script, want := range map[string]string{
				" paste <(echo a) <(echo b)":                                                   "a\tb\n",
				" dd status=none if=/proc/self/fd/3 3< <(echo low)":                            "low\n",
				" cat /dev/fd/5 /dev/fd/11 5< <(echo five) 11< <(echo eleven)":                 "five\neleven\n",
				" cp <(echo out) >(cat > got); wait $!; until [ -s got ]; do :; done; cat got": "out\n",
			} {
				if result := w.Run("bash", "-c", zuno+script); result.Stdout != want {
					t.Error(result)
				}
			}
		}
		// Neither a pipe that is not named, nor a file that is, nor any of Zuno's own.
		const open = `for n in $(seq 3 70); do [ -e /proc/$$/fd/$n ] && echo $n; done; true`
		w.Run("bash", "-c", `zuno run -- sh -c "$0" /dev/fd/{3..9} <(:) 8< file 20< <(:)`, open).Want(0, "63\n")
	})
}
