package blackbox

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestArgumentsPassUnchanged(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, w *h.World) {
		arguments := list("", " ", "a b", "$HOME", "*", "`id`", "'\"\\", "line\nbreak", "--", "--help", "--sandbox", "-c", "é\xff\xfe",
			strings.Repeat("long", 30_000))
		// More than the 9000 arguments that bwrap takes.
		arguments = append(arguments, slices.Repeat(list("many"), 20_000)...)
		w.Run(confined(append(list("printf", `%s\0`), arguments...)...)...).Want(0, strings.Join(arguments, "\x00")+"\x00")
		w.Run(confined("cat", "/proc/self/cmdline")...).Want(0, "cat\x00/proc/self/cmdline\x00")
	})
}

func TestOrdinaryVariablesPassUnchanged(t *testing.T) {
	eachSandbox(t, func(t *testing.T, w *h.World) {
		w.Env["AWKWARD"], w.Env["EMPTY"], w.Env["odd.name"] = "a=b\n'c' \xff", "", "x"
		inside := strings.Split(w.Run(confined("env", "-0")...).WantCode(0).Stdout, "\x00")
		for name, value := range w.Env {
			// Zuno may point caches elsewhere.
			if !slices.Contains(inside, name+"="+value) && name != "XDG_CACHE_HOME" {
				t.Errorf("%s=%q is not in %q", name, value, inside)
			}
		}
	})
}

// Zuno changes the policy of some of its own threads while it starts.
func TestTheSchedulingPolicyIsTheCallers(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		const policies = `cut -d' ' -f41 /proc/self/stat; sleep 0.1; cut -d' ' -f41 /proc/$PPID/task/*/stat | sort -u`
		for _, mode := range list("workspace-write", "danger-full-access") {
			for flag, want := range map[string]string{"--other": "0\n0\n", "--batch": "3\n3\n"} {
				w.Run("chrt", flag, "0", "zuno", "run", "--sandbox", mode, "--", "sh", "-c", policies).Want(0, want)
			}
		}
	})
}

func TestACommandIsScheduledAsItsCaller(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, w *h.World) {
		const script = `ulimit -Sn 99; run="nice -n 40 chrt --batch 0 ionice -c 3 taskset -c $(taskset -cp $$ | grep -o '[0-9]*$') zuno run --"
			$run sh -c 'nice; cut -d" " -f41 /proc/self/stat; ionice; nproc; ulimit -Sn; ls -m /proc/self/fd; exit 3' || echo $?
			$run no-such-program 2>/dev/null || echo $?; test $(zuno run nice) = $(nice)`
		w.Run("sh", "-c", script).Want(0, "19\n3\nidle\n1\n99\n0, 1, 2, 3\n3\n127\n")
	})
}

func TestRedactedOutputEndsQuietlyWhenItsReaderGoes(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, w *h.World) {
		w.Run("bash", "-c", `zuno run --redact -- yes | head -1; echo ${PIPESTATUS[0]}`).Want(0, "y\n141\n")
	})
}

func TestASignalThatTheCallerBlockedIsRelayed(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, w *h.World) {
		count := counterOf(syscall.SIGUSR1)
		process := w.Start(w.Command(append(list("env", "--block-signal=USR1"), confined(count.argv()...)...)...))
		count.wantOnce(w, process, process.PID, func() { process.Signal(syscall.SIGUSR1) })
		process.Wait().WantCode(42)
	})
}

func TestBytesPassUnchanged(t *testing.T) {
	eachSandbox(t, func(t *testing.T, w *h.World) {
		data := make([]byte, 4<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		cmd := w.Command(confined("sh", "-c", "tee copy; cat copy >&2")...)
		cmd.Stdin = bytes.NewReader(data)
		if result := w.Start(cmd).Wait().WantCode(0); result.Stdout != string(data) || result.Stderr != string(data) {
			t.Errorf("%d bytes became %d on stdout and %d on stderr, or changed", len(data), len(result.Stdout), len(result.Stderr))
		}
	})
}

func TestPipelinesBehaveAsWithoutZuno(t *testing.T) {
	t.Parallel()
	// Each script runs twice, with $RUN empty and with Zuno in it.
	scripts := map[string]string{
		"tar and gzip": `tar c .git | $RUN gzip -n | $RUN gzip -d | tar t | sort`,
		"SIGPIPE":      `{ $RUN yes; echo "status $?" >&2; } | head -1`,
		// Signals up to 28: make starts its children with the C library's own two ignored.
		"signal masks":            `$RUN grep -E '^Sig(Blk|Ign)' /proc/self/status | cut -c1-8,18-`,
		"ignored hang-up":         `trap '' HUP; $RUN sh -c 'kill -HUP $$; echo survived'`,
		"unread input":            `printf 'one\ntwo\n' | { $RUN sh -c 'read line; echo "got $line"'; cat; }`,
		"shared file offset":      `printf 'one\ntwo\n' > in; { $RUN head -1; echo between; cat; } < in`,
		"appending":               `echo one > "$OUTSIDE/log"; $RUN echo two >> "$OUTSIDE/log"; cat "$OUTSIDE/log"`,
		"order of output":         `$RUN sh -c 'echo 1; echo 2 >&2; echo 3' 2>&1`,
		"reopened stdout on pipe": `$RUN sh -c 'echo out > /dev/stdout; echo err > /dev/stderr' 2>&1 | cat`,
		"reopened stdout on file": `$RUN sh -c 'echo out > /dev/stdout; echo err > /dev/stderr' > "$OUTSIDE/1" 2> "$OUTSIDE/2"; cat "$OUTSIDE"/[12]`,
		"reopened stdin":          `echo in > "$OUTSIDE/in"; $RUN cat /dev/stdin < "$OUTSIDE/in"; echo piped | $RUN cat /dev/stdin`,
		"closed stdin":            `$RUN echo ran <&-`,
		"process substitution":    `$RUN bash -c 'cat <(echo substituted)'`,
		"umask":                   `umask 027; $RUN sh -c umask`,
		"limit on open files":     `ulimit -Sn 321; $RUN sh -c 'ulimit -Sn'`,
		"script without #!":       `echo 'echo ran' > plain; chmod +x plain; $RUN ./plain`,
	}
	for name, script := range scripts {
		eachSandboxNamed(t, name, func(t *testing.T, w *h.World) {
			want := w.Run("sh", "-c", script).WantCode(0)
			w.Env["RUN"] = "zuno run --"
			if got := w.Run("sh", "-c", script).WantCode(0); got.Stdout != want.Stdout || got.Stderr != want.Stderr {
				t.Errorf("without Zuno: %s\nwith Zuno: %s", want, got)
			}
		})
	}
}

func TestStdioIsNotCopied(t *testing.T) {
	eachSandbox(t, func(t *testing.T, w *h.World) {
		// Each line is printed twice: for a command without Zuno, then for one inside.
		output := w.Shell(`echo | { for run in "" "zuno run --"; do $run stat -L -c %d:%i /dev/stdin /dev/stdout /dev/stderr; done; }`)
		if files := strings.Fields(output); len(files) != 6 || !slices.Equal(files[:3], files[3:]) {
			t.Errorf("the command's stdio is not the caller's: %q", files)
		}
	})
}

func TestReaderSeesTheEndWhenTheCommandClosesStdout(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, w *h.World) {
		cmd := w.Command("sh", "-c", `zuno run -c 'echo first; exec >&-; until [ -e finished ]; do sleep 0.01; done' | { cat; touch finished; }`)
		w.Start(cmd).Wait().Want(0, "first\n")
	})
}

func TestOutputIsNotHeldBack(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, w *h.World) {
		cmd := w.Command(confined("cat")...)
		input, err := cmd.StdinPipe()
		w.Must(err)
		cat := w.Start(cmd)
		_, err = io.WriteString(input, "no newline")
		w.Must(err)
		cat.Expect("no newline")
		w.Must(input.Close())
		cat.Wait().Want(0, "no newline")
	})
}

func TestOnlyStdioIsInherited(t *testing.T) {
	eachSandbox(t, func(_ *testing.T, w *h.World) {
		run := func(argv ...string) h.Result {
			cmd := w.Command(argv...)
			outside := w.Open("$OUTSIDE", os.O_RDONLY)
			cmd.ExtraFiles = make([]*os.File, 98)
			cmd.ExtraFiles[0], cmd.ExtraFiles[6], cmd.ExtraFiles[97] = outside, outside, outside
			return w.Start(cmd).Wait()
		}
		listing := list("sh", "-c", "ls -v /proc/$$/fd; true")
		if control := run(listing...); !strings.Contains(control.Stdout, "\n100\n") {
			w.T.Errorf("nothing is inherited even without Zuno: %s", control)
		}
		run(confined(listing...)...).Want(0, "0\n1\n2\n")
		run(append(list("zuno-shell", "--"), listing...)...).Want(0, "0\n1\n2\n")
	})
}

func TestStdinCannotBeRewritten(t *testing.T) {
	t.Parallel()
	for name, path := range map[string]string{"outside": "$OUTSIDE/file", "protected": "$WORKSPACE/.git/description"} {
		eachSandboxNamed(t, name, func(t *testing.T, w *h.World) {
			rewrites := func(argv ...string) bool {
				w.Write(path, h.Canary)
				cmd := w.Command(argv...)
				cmd.Stdin = w.Open(path, os.O_RDONLY)
				w.Start(cmd).Wait().WantCode(0)
				return w.Read(path) != h.Canary
			}
			attempt := list("sh", "-c", "(echo x >> /dev/stdin); (echo x > /proc/self/fd/0); truncate -s 1 /dev/stdin; true")
			control, inside := rewrites(attempt...), rewrites(confined(attempt...)...)
			if w.Env["ZUNO_IN"] != "" {
				w.StartSandboxUnder(withoutLandlock().Wrapper, "old")
				w.Env["ZUNO_IN"] = "old"
			}
			onOldKernel := rewrites(slices.Concat(withoutLandlock().Wrapper, confined(attempt...))...)
			if !control || inside || onOldKernel {
				t.Errorf("rewritten without Zuno: %v; with Zuno: %v; without Landlock: %v", control, inside, onOldKernel)
			}
		})
	}
}

func TestDirectoryAsStdioIsRefused(t *testing.T) {
	eachSandbox(t, func(t *testing.T, w *h.World) {
		for _, descriptor := range list("0", "1", "2") {
			escape := `touch /proc/self/fd/` + descriptor + `/new ran ` + descriptor + `< "$OUTSIDE"`
			w.Run("sh", "-c", "zuno run -- "+escape).WantCode(125)
			if w.Exists("ran") || w.Exists("$OUTSIDE/new") {
				t.Errorf("the command ran with a directory as descriptor %s", descriptor)
			}
			w.Shell(escape + `; rm ran "$OUTSIDE/new"`)
		}
	})
}
