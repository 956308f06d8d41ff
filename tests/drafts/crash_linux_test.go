package drafts

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"zuno/pkg/tests/internal/harness"
)

const (
	manyFiles   = `mkdir gone kept; for i in $(seq 60); do echo old >f$i; echo old >gone/$i; echo old >kept/$i; done`
	manyChanges = `rm -r gone kept/1*; mkdir new; chmod 700 kept; for i in $(seq 60); do echo new >f$i; echo new >new/$i; echo new >kept/n$i; done`
)

// These have enough in them for an apply to move new files, and not copy them.
const (
	largeTree  = `mkdir large; (cd large; seq 1001 | xargs touch; echo new >1); `
	looseFiles = `seq -f kept/loose%g 1001 | xargs touch; `
)

func TestKillingApplyOrUndoLeavesAllOrNothing(t *testing.T) {
	killAtRandom(t, "copied", manyChanges)
	killAtRandom(t, "moved", largeTree+looseFiles+manyChanges)
}

func killAtRandom(t *testing.T, name, changes string) {
	harness.EachNamed(t, name, func(t *testing.T, w *world) {
		w.Shell(manyFiles)
		in(w, changes)
		old, patch := snapshot(w, w.Workspace), draft(w, "diff").Stdout
		start := time.Now()
		draft(w, "apply").WantCode(0)
		took, applied := time.Since(start), snapshot(w, w.Workspace)
		draft(w, "undo").WantCode(0)
		random, repairs := rand.New(rand.NewPCG(1, 2)), 0
		killed := func(action string) (isApplied bool) {
			process := w.Start(w.Command("zuno", "draft", action))
			time.Sleep(time.Duration(random.Int64N(int64(took))))
			_ = syscall.Kill(process.PID, syscall.SIGKILL) // it may have ended
			process.Wait()
			if draft(w, "list").WantCode(0).Stderr != "" {
				repairs++
			}
			if snapshot(w, w.Workspace) == applied {
				return true
			}
			same(w, "after a killed "+action, snapshot(w, w.Workspace), old)
			return false
		}
		for range harness.Rounds(8, 200) {
			if killed("apply") && killed("undo") {
				draft(w, "undo").WantCode(0)
			}
			same(w, "the draft", draft(w, "diff").WantCode(0).Stdout, patch)
		}
		t.Logf("%d kills needed a repair", repairs)
	})
}

func TestAnInterruptLeavesNothingToRepair(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		in(w, "seq 50 | xargs touch")
		for _, signal := range []string{"INT", "TERM", "HUP", "QUIT"} {
			for _, step := range [][2]string{{"apply", "50\n"}, {"undo", "0\n"}} {
				result := w.Run("strace", "-fo/dev/null", "--trace=renameat2", "--inject=renameat2:signal="+signal+":when=10", "zuno", "draft", step[0])
				if result.Code == 0 || result.Stdout == "" {
					w.T.Fatalf("want a report, and then an end by the signal: %s", result)
				}
				same(w, "the files after "+step[0]+" and "+signal, w.Shell("ls | wc -l"), step[1])
			}
		}
		same(w, "the prompt's exit code, and the files", w.Shell(`printf '/apply\nsleep 5\n' |
			strace -fo/dev/null --trace=renameat2 --inject=renameat2:signal=HUP:delay_exit=5ms:when=10+ zuno --draft d >/dev/null || echo $?; ls | wc -l`), "129\n50\n")
	})
}

// The disk is the workspace's alone, so the stage is there and the store elsewhere.
func TestAFullDiskLeavesAllOrNothing(t *testing.T) {
	harness.NeedRoot(t)
	harness.Each(t, func(_ *testing.T, w *world) {
		result := w.Start(w.CommandOnHost(`mount -t tmpfs -o size=1m,mode=777 none "$WORKSPACE"`, "sh", "-ec", `
			cd "$WORKSPACE"; echo old >a; head -c 700000 /dev/zero >filler
			zuno run --draft d -c 'echo new >a; head -c 600000 /dev/zero >big'
			zuno draft apply || echo refused; zuno draft list >/dev/null; ls -A; cat a
			rm filler; zuno draft apply >/dev/null; ls -A; cat a
			zuno draft undo >/dev/null; ls -A; cat a`)).Wait().WantCode(0)
		same(w, "the steps", result.Stdout, "refused\na\nfiller\nold\na\nbig\nnew\na\nold\n")
		has(w, result.Stderr, "no space left")
	})
}

// The room runs out while the workspace's directory grows, and so with a part of the files there.
func TestAFullDiskTakesMovedFilesBack(t *testing.T) {
	harness.NeedRoot(t)
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Env["ZUNO_STATE_DIR"] = w.Outside + "/disk/state"
		result := w.Start(w.CommandOnHost(`cd "$OUTSIDE"; mkdir disk; mkfs.ext4 -q -m0 -b4096 -N3000 image 16M >&2; mount -o loop image disk; chmod 777 disk`, "sh", "-ec", `
			mkdir -p "$OUTSIDE/disk/work/dir"; cd "$OUTSIDE/disk/work"
			zuno run --draft d -c 'cd dir; seq -f %0200g 1500 | xargs touch'
			cat /dev/zero >../filler 2>/dev/null || sync -f .
			until truncate -s -200K ../filler; sync -f .; zuno draft apply >/dev/null; do
				zuno draft list | grep -q ' 1500 changes'; test -z "$(ls dir)"
			done
			ls dir | wc -l`)).Wait().WantCode(0)
		same(w, "the files", result.Stdout, "1500\n")
		has(w, result.Stderr, "create "+w.Outside+"/disk/work/dir/")
	})
}

func TestApplyDoesNotFollowADirectoryOutOfTheWorkspace(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Shell("mkdir -p top/dir; echo old >top/dir/z")
		in(w, "cd top/dir; seq 200 | xargs touch; echo draft >z")
		process := w.Start(w.Command("strace", "-fo/dev/null", "--trace=renameat2", "--inject=renameat2:delay_exit=50ms", "zuno", "draft", "apply"))
		w.AwaitFiles("top/dir/1")
		moved := w.Shell(`mv top "$OUTSIDE"; ln -s "$OUTSIDE/top" top; sleep 0.1; ls "$OUTSIDE/top/dir"`)
		if process.Wait().Code == 0 {
			w.T.Fatal("the apply succeeded")
		}
		same(w, "the moved directory", w.Shell(`cd "$OUTSIDE/top/dir"; ls; cat z`), moved+"old\n")
	})
}

func TestAKilledZunoFreesTheDraftOnlyAfterItsCommands(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		process := w.Start(w.Command("zuno", "run", "--draft", "d", "-c", "echo x >>log; echo up; while :; do echo x >>log; done"))
		process.Expect("up")
		second := w.Run("zuno", "run", "--draft", "d", "--", "true")
		second.WantRefusal("unsupported_policy")
		has(w, second.Stderr, "--in")
		draft(w, "drop").WantRefusal("unsupported_policy")
		process.Signal(syscall.SIGKILL)
		w.Eventually("the draft is free", func() bool { return draft(w, "apply").Code == 0 })
		applied := len(w.Read("log"))
		draft(w, "undo").WantCode(0)
		if now := len(in(w, "cat log")); now != applied {
			w.T.Fatalf("%d bytes were applied, and the draft then had %d", applied, now)
		}
	})
}

// The store is on a disk of its own, so what an apply replaced has to be copied there.
func TestAFullStoreKeepsWhatAnApplyReplaced(t *testing.T) {
	harness.NeedRoot(t)
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Env["ZUNO_STATE_DIR"] = w.Outside + "/disk/state"
		result := w.Start(w.CommandOnHost(`cd "$OUTSIDE"; mkdir disk; mkfs.ext4 -q image 4M >&2; mount -o loop image disk; chmod 777 disk`, "sh", "-ec", `
			cd "$WORKSPACE"; yes | head -c 5000000 >big; zuno run --draft d -- rm big
			zuno draft apply >/dev/null; ls; zuno draft undo >/dev/null; ls -A; wc -c <big`)).Wait().WantCode(0)
		same(w, "the steps", result.Stdout, ".git\nbig\n5000000\n")
		has(w, result.Stderr, "no space left")
	})
}

// powerCut runs zuno draft $1, and cuts the power after $2 seconds, or else when it has ended. Another
// file is synced just before: the disk then has the latest renames, but only such contents as were synced.
const powerCut = `
	mount -o loop "$OUTSIDE/image" "$OUTSIDE/disk"; cd "$OUTSIDE/disk/work"
	zuno draft $1 >/dev/null 2>&1 &
	if [ -n "$2" ]; then sleep $2; else wait $!; fi
	` + cutPower + `
	wait; cd /; umount "$OUTSIDE/disk"`

const cutPower = `perl -MIO::Handle -e 'open F, ">", "../other"; F->sync; ioctl F, 0x8004587d, $how = pack "L", 2 or die $!' # EXT4_IOC_SHUTDOWN`

func TestAPowerCutSparesWhatACommandSyncedOrHadCopied(t *testing.T) {
	harness.NeedRoot(t)
	w := harness.NewWorld(t, harness.User{Name: "root"})
	w.Env["ZUNO_STATE_DIR"] = w.Outside + "/disk/state"
	result := w.Start(w.CommandOnHost("true", "sh", "-ec", `
		cd "$OUTSIDE"; mkdir disk; mkfs.ext4 -q image 32M >&2; mount -o loop image disk; mkdir disk/work; cd disk/work; echo old >copied; sync -f .
		zuno run --draft d -c 'chmod +x copied; echo lost >unsynced; echo kept >synced; sync synced; while echo; do sleep 0.05; done' | {
			read _; `+cutPower+`
		}
		cd "$OUTSIDE"; cp image after; mkdir again; mount -o loop after again; cd again/state/drafts/*/d.draft/upper; cat copied synced unsynced`)).Wait()
	same(w, "the draft after "+result.Stderr, result.WantCode(0).Stdout, "old\nkept\n")
}

func TestAPowerCutLeavesAllOrNothing(t *testing.T) {
	harness.NeedRoot(t)
	for name, state := range map[string]string{"one disk": "/disk/state", "two disks": "/state"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := harness.NewWorld(t, harness.User{Name: "root"})
			w.Env["ZUNO_STATE_DIR"] = w.Outside + state
			run := func(script string, args ...string) string {
				return w.Start(w.CommandOnHost("true", append([]string{"sh", "-ec", script, "sh"}, args...)...)).Wait().WantCode(0).Stdout
			}
			onDisk := func(script string) string {
				return run(`mount -o loop "$OUTSIDE/image" "$OUTSIDE/disk"; cd "$OUTSIDE/disk"; mkdir -p work; cd work; ` + script + `
					zuno draft list >/dev/null; ls -AR; grep -r . . | sort; cd /; umount "$OUTSIDE/disk"`)
			}
			run(`cd "$OUTSIDE"; mkdir disk; mkfs.ext4 -q image 32M`)
			old := onDisk(manyFiles + `; zuno run --draft d -c '` + largeTree + looseFiles + manyChanges + `'`)
			applied := onDisk("zuno draft apply >/dev/null")
			onDisk("zuno draft undo >/dev/null")
			start := time.Now()
			run(powerCut, "apply")
			took := time.Since(start)
			same(w, "after an apply that had ended", onDisk(":"), applied)
			random, action := rand.New(rand.NewPCG(1, 2)), "undo"
			for range harness.Rounds(4, 100) {
				run(powerCut, action, fmt.Sprintf("%.3f", random.Float64()*took.Seconds()/2))
				now := onDisk(":")
				if action = "undo"; now != applied {
					same(w, "after a power cut", now, old)
					action = "apply"
				}
			}
			same(w, "at the end", onDisk("zuno draft undo >/dev/null 2>&1 || true; zuno draft apply >/dev/null"), applied)
		})
	}
}
