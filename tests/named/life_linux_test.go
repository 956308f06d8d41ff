package named

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

func TestStartListAndStop(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Run("zuno", "ps", "--json").Want(0, "[]\n")
		w.StartSandbox("dev", "--network", "loopback")
		w.StartSandbox("other", "--idle", "0")
		all := ps(w)
		if len(all) != 2 || all[0].Name != "dev" || all[0].Workspace != w.Workspace || all[0].IdleSeconds != 3600 || all[1].IdleSeconds != 0 ||
			!slices.Equal(all[0].Flags, []string{"--network", "loopback"}) {
			t.Fatalf("got %+v", all)
		}
		if table := w.Shell("zuno ps"); !strings.Contains(table, "\ndev ") || !strings.Contains(table, "--network loopback") {
			t.Errorf("got %q", table)
		}
		daemon(w)
		running := w.Start(w.Command(in(holding("running"))...))
		w.AwaitFiles("running.up")
		w.Run("zuno", "stop", "dev").Want(0, "")
		if lives(w, "server") || lives(w, "running") || len(ps(w)) != 1 || w.Exists(socket) {
			t.Errorf("something is left: %+v", ps(w))
		}
		running.Wait().WantRefusal("no_such_sandbox")
		w.Run("zuno", "stop", "dev").WantRefusal("no_such_sandbox")
	})
}

func TestStartKeepsNothingOfItsCaller(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.T.Cleanup(func() { w.Run("zuno", "stop", "dev") })
		// The pipe would not end, the lock would stay taken, and Ctrl-C would be ignored.
		w.Shell(`(trap '' INT HUP TSTP; exec 9> lock; flock 9; zuno start dev 2>&1 7>&1) | cat; flock -n lock true`)
		w.Run(in("grep SigIgn /proc/self/status | cut -c18-")...).Want(0, "0000000\n")
		// Nor does one command's caller leave anything to the next.
		const show = "umask; ulimit -Sn; grep SigIgn /proc/self/status | cut -c18-"
		odd := w.Shell(`trap '' HUP; umask 077; ulimit -Sn 99; zuno run --in dev -c '` + show + `'`)
		if w.Run(in(show)...).Want(0, w.Shell(show)); odd != "0077\n99\n0000001\n" {
			w.T.Errorf("got %q", odd)
		}
	})
}

func TestAMissingSandboxRunsNothing(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Run(in("touch ran")...).WantRefusal("no_such_sandbox")
		for _, name := range []string{"", "../dev", "a b", ".hidden", strings.Repeat("x", 65)} {
			w.Run("zuno", "run", "--in", name, "touch", "ran").WantRefusal("usage_error")
			w.Run("zuno", "start", name).WantRefusal("usage_error")
		}
		w.Run("zuno", "start", "dev", "--network", "allow").WantRefusal("usage_error")
		w.Run("zuno", "start", "--idle", "soon", "dev").WantRefusal("invalid_config")
		w.Env["ZUNO_IN"] = "dev"
		w.Run("zuno", "-c", "touch ran").WantRefusal("no_such_sandbox")
		if w.Exists("ran") {
			t.Error("a command ran")
		}
	})
}

func TestWhatIsUnconfinedIsNotStarted(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.T.Cleanup(func() { w.Run("zuno", "stop", "dev") })
		w.Run("zuno", "start", "--sandbox", "danger-full-access", "dev").WantRefusal("invalid_policy")
		w.Run("zuno", "start", "--sandbox-backend", "native", "dev").WantRefusal("invalid_policy")
		fallback := []string{"testaid", "without", "user-namespaces", "zuno", "run", "--sandbox-on-unavailable", "run-unconfined"}
		w.Run(append(fallback, "true")...).WantCode(0)
		fallback[4] = "start"
		w.Run(append(fallback, "dev")...).WantCode(125)
		if len(ps(w)) > 0 {
			t.Error("one was started")
		}
	})
}

func TestIdleCountsFromTheLastProcess(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.StartSandbox("dev", "--idle", "2s")
		w.Run(in("until [ -e finish ]; do sleep 0.1; done > /dev/null 2>&1 &")...).Want(0, "")
		time.Sleep(3 * time.Second)
		w.Write("finish", "")
		if len(ps(w)) != 1 {
			t.Fatal("it stopped while it had a process")
		}
		w.Eventually("it to stop", func() bool { return !w.Exists(socket) })
		w.Run(in("true")...).WantRefusal("no_such_sandbox")
	})
}

// A reboot leaves the same files as a kill.
func TestAKilledHolderLeavesNoProcessAndAClearError(t *testing.T) {
	withDev(t, func(t *testing.T, w *h.World) {
		daemon(w)
		running := w.Start(w.Command(in(holding("running"))...))
		w.AwaitFiles("running.up")
		w.Must(syscall.Kill(ps(w)[0].PID, syscall.SIGKILL))
		running.Wait().WantRefusal("helper_failed")
		w.Eventually("everything to end", func() bool { return !lives(w, "server") && !lives(w, "running") && len(ps(w)) == 0 })
		stale := w.Run(in("touch ran")...)
		stale.WantRefusal("no_such_sandbox")
		wantSaid(w, stale, "restarted")
		if !w.Exists(socket) || w.Exists("ran") {
			t.Error("the socket was not stale, or the command ran")
		}
		w.StartSandbox("dev")
		w.Run(in("echo again")...).Want(0, "again\n")
	})
}

func TestOfManyStartsAtOnceOneWins(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.T.Cleanup(func() { w.Run("zuno", "stop", "dev") })
		var starts []*h.Process
		for range 6 {
			// Whether it wins or not, the sandbox is ready by then.
			starts = append(starts, w.Start(w.Command("sh", "-c", "zuno start dev; code=$?; zuno run --in dev true && exit $code; exit 1")))
		}
		won := 0
		for _, start := range starts {
			if result := start.Wait(); result.Code == 0 {
				won++
			} else {
				result.WantRefusal("sandbox_exists")
			}
		}
		if won != 1 || len(ps(w)) != 1 {
			t.Errorf("%d won", won)
		}
	})
}

func TestALongSocketPath(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		name := strings.Repeat("n", 64)
		w.Env["ZUNO_STATE_DIR"] = filepath.Join(w.Home, strings.Repeat("long", 50))
		w.StartSandbox(name)
		w.Run("zuno", "run", "--in", name, "echo", "ran").Want(0, "ran\n")
		w.Run("zuno", "stop", name).Want(0, "")
	})
}

func TestAHolderOfAnotherVersionCanOnlyBeListedAndStopped(t *testing.T) {
	withDev(t, func(t *testing.T, w *h.World) {
		version := ps(w)[0].Version
		program, err := os.ReadFile(h.BinDir() + "/zuno")
		w.Must(err)
		// Each version has the release that it leads up to, or is, in front.
		release, _, _ := strings.Cut(version, "-")
		w.Must(os.WriteFile(w.Path("$OUTSIDE/zuno"), bytes.ReplaceAll(program, []byte(release), []byte("9"+release[1:])), 0o755))
		var refusal h.Result
		w.Eventually("the copy to be closed in every child", func() bool {
			refusal = w.Run("sh", "-c", `"$OUTSIDE/zuno" run --in dev touch ran`)
			return refusal.Code != 126
		})
		refusal.WantRefusal("helper_failed")
		wantSaid(w, refusal, "was started by Zuno "+version)
		if w.Exists("ran") || !strings.Contains(w.Shell(`"$OUTSIDE/zuno" ps; "$OUTSIDE/zuno" stop dev`), "\ndev ") || len(ps(w)) > 0 {
			t.Error("the command ran, or the sandbox was not listed and stopped")
		}
	})
}

func TestAServerSurvivesANewProtection(t *testing.T) {
	withDev(t, func(t *testing.T, w *h.World) {
		w.Run(in("touch /tmp/kept")...).Want(0, "")
		w.Mkdir(".agents")
		w.Run(in("touch .agents/x 2> /dev/null; ls /tmp .agents")...).Want(0, ".agents:\n\n/tmp:\nkept\n")
		daemon(w)
		w.InitRepository("sub")
		w.Write(".gitmodules", "[submodule \"s\"]\n\tpath = sub\n")
		w.Run(in("touch sub/file sub/.git/x 2> /dev/null; mv sub moved 2> /dev/null; ls /tmp")...).Want(0, "kept\n")
		// While a process runs, Zuno cannot tell who made such a name, and sets it aside.
		w.Shell("mkdir .zuno") // in one step, since it may be gone at once
		w.Run(in("ls /tmp")...).WantCode(0).WantWarning(".zuno")
		if !lives(w, "server") || !w.Exists("sub/file") || w.Exists("sub/.git/x") {
			t.Errorf("the server lives: %v; the workspace has %q", lives(w, "server"), w.List("."))
		}
	})
}

func TestStopLetsAServerCleanUpButDoesNotWaitForEver(t *testing.T) {
	withDev(t, func(t *testing.T, w *h.World) {
		w.Run(in(`(trap 'sleep 0.1; : > cleaned; exit' TERM; touch polite.up; sleep 600 & wait) > /dev/null 2>&1 &
			(trap '' TERM; `+holding("deaf")+`) > /dev/null 2>&1 &`)...).Want(0, "")
		w.AwaitFiles("polite.up", "deaf.up")
		if w.Run("zuno", "stop", "dev").WantCode(0); !w.Exists("cleaned") || lives(w, "deaf") {
			t.Errorf("the workspace has %q; the deaf one lives: %v", w.List("."), lives(w, "deaf"))
		}
	})
}

func TestStopSaysWhatWasFoundLast(t *testing.T) {
	withDev(t, func(_ *testing.T, w *h.World) {
		w.Run(in("(until [ -e go ]; do sleep 0.01; done; mkdir .agents; touch made; sleep 600) > /dev/null 2>&1 &")...).Want(0, "")
		w.Write("go", "")
		w.AwaitFiles("made")
		w.Run("zuno", "stop", "dev").WantCode(0).WantWarning(".agents")
	})
}

// Through /proc/PID/exe, another command could change the modes of the host's file.
func TestNoCommandRunsASupervisorFileThatItsUserOwns(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell(`mkdir "$OUTSIDE/bin"; cp '` + h.BinDir() + `'/zuno* "$OUTSIDE/bin"`)
		w.Run(w.Outside+"/bin/zuno", "start", "dev").Want(0, "")
		defer w.Run("zuno", "stop", "dev")
		w.Run(in(`printf '#!/proc/self/exe\n' > again; chmod +x again
			(while :; do readlink /proc/[0-9]*/exe | grep zuno-shell > found && mv found seen && exit; done) > /dev/null 2>&1 &`)...).Want(0, "")
		for deadline := time.Now().Add(time.Minute); !w.Exists("seen") && time.Now().Before(deadline); {
			w.Run("zuno", "run", "--in", "dev", "--", "./again")
		}
		if seen := w.Shell("cat seen"); !strings.HasPrefix(seen, "/memfd:") {
			t.Errorf("it ran as %q", seen)
		}
	})
}

func TestAServerSurvivesProtectedNamesUntilOneComesBack(t *testing.T) {
	withDev(t, func(t *testing.T, w *h.World) {
		daemon(w)
		appear := func(name string) {
			w.Shell("mkdir " + name)
			w.Eventually("its move", func() bool { return !w.Exists(name) })
		}
		for _, name := range []string{".vscode", ".idea", ".zuno"} {
			appear(name)
			if w.Run(in("true")...).WantCode(0).WantWarning(name); !lives(w, "server") {
				t.Fatalf("%s ended the server", name)
			}
		}
		appear(".idea")
		w.Eventually("the server's end", func() bool { return !lives(w, "server") })
	})
}

func TestAProcessThatKeepsFindingNewNamesIsEnded(t *testing.T) {
	withDev(t, func(_ *testing.T, w *h.World) {
		plant := `for n in $(seq 1000); do git init -q r$n; git -C r$n config core.fsmonitor x; sleep 0.1; done; sleep 600`
		w.Run(in(`flock server sh -c 'touch up; ` + plant + `' > /dev/null 2>&1 &`)...).WantCode(0)
		w.AwaitFiles("up")
		w.Eventually("its end", func() bool { return !lives(w, "server") })
		wantSaid(w, w.Run(in("true")...).WantCode(0), "background processes were ended")
	})
}

// serveInHookedRepository has a hook, with which a worktree brings protected names: those of the hook managers' settings.
func serveInHookedRepository(w *h.World) {
	w.InitRepository(".")
	w.Shell("git add .; git commit -q --allow-empty -m one; echo '#!/bin/sh' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit")
	w.StartSandbox("dev")
	daemon(w)
}

func TestAServerSurvivesANewWorktree(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		serveInHookedRepository(w)
		w.Shell("git worktree add -q wt")
		pointer := w.Read("wt/.git")
		w.Run(in("echo x > wt/.git; touch wt/file wt/lefthook.yml")...).WantCode(0).WantWarning("wt/lefthook.yml")
		if !lives(w, "server") || w.Read("wt/.git") != pointer || w.Exists("wt/lefthook.yml") || !w.Exists("wt/file") {
			t.Errorf("the server lives: %v; the worktree has %q", lives(w, "server"), w.List("wt"))
		}
	})
}

func TestASignalEndsTheCallerOfAStoppedHolder(t *testing.T) {
	withDev(t, func(_ *testing.T, w *h.World) {
		holder, running := ps(w)[0].PID, w.Start(w.Command(in("exec 9> running; flock 9; touch running.up; exec sleep 600")...))
		w.AwaitFiles("running.up")
		w.Must(syscall.Kill(holder, syscall.SIGSTOP))
		w.Eventually("the holder's stop", func() bool {
			return w.Shell("cut -d ' ' -f 3 /proc/"+strconv.Itoa(holder)+"/task/*/stat | sort -u") == "T\n"
		})
		w.Must(syscall.Kill(running.PID, syscall.SIGTERM))
		w.Eventually("the caller's end", func() bool { return w.Run("readlink", "/proc/"+strconv.Itoa(running.PID)+"/exe").Code != 0 })
		w.Must(syscall.Kill(holder, syscall.SIGCONT))
		running.Wait().WantCode(143).WantWarning("does not answer")
		w.Eventually("the command's end", func() bool { return !lives(w, "running") })
	})
}

// A checkout of another branch does this.
func TestAServerSurvivesANewGapWhereAProtectedPathWas(t *testing.T) {
	for name, c := range map[string]struct{ remove, plant, path string }{
		"directory":  {"rm -r .vscode", "mkdir .vscode; echo x > .vscode/tasks.json", ".vscode"},
		"renamed":    {"mv .vscode old", "mkdir .vscode; echo x > .vscode/tasks.json", ".vscode"},
		"file":       {"rm .envrc", "echo x > .envrc", ".envrc"},
		"configured": {"rm Makefile", "echo x > Makefile", "Makefile"},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Shell("mkdir .vscode; touch .vscode/settings.json .envrc Makefile")
			w.StartSandbox("dev", "--protect", "Makefile")
			daemon(w)
			w.Shell(c.remove)
			for _, outcome := range []bool{true, false} { // the second time, it has come back
				wantSaid(w, w.Run(in(c.plant)...), "set-aside")
				if w.Exists(c.path) || lives(w, "server") != outcome {
					t.Errorf("the server lives: %v; the workspace has %q", lives(w, "server"), w.List("."))
				}
			}
		})
	}
}

func TestAServerSurvivesANewFileOfAWorktreeWhichThenGetsATripwire(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("lefthook.yml", "")
		serveInHookedRepository(w)
		const file = "trees/b/lefthook.yml"
		w.Run(in("(until [ -e go ]; do sleep 0.01; done; echo x > " + file + "; touch written) > /dev/null 2>&1 &")...).WantCode(0)
		w.Shell("git worktree add -q trees/b")
		w.Run(in("true")...).Want(0, "")
		w.Shell("rm " + file + "; sleep 2.5; touch go") // longer than an editor's save may take
		w.AwaitFiles("written")
		w.Eventually("its move", func() bool { return !w.Exists(file) })
		if !lives(w, "server") {
			t.Error("the server has ended")
		}
	})
}
