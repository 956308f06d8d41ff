package drafts

import (
	"testing"

	"zuno/pkg/tests/internal/harness"
)

const (
	// killedAtItsEnd is an apply that has made every change, and not yet said so.
	killedAtItsEnd = `! strace -fo/dev/null -P "$PWD" --trace=fsync --inject=fsync:signal=KILL zuno draft apply; `
	// killedOnceMoved is one that has said so, and not yet tidied up.
	killedOnceMoved = `! strace -fo/dev/null -P backup --trace=unlinkat --inject=unlinkat:signal=KILL zuno draft apply; `
	// killedRepair ends as it restores a FIFO.
	killedRepair = `! strace -fo/dev/null --trace=mknodat --inject=mknodat:signal=KILL zuno draft list; `
)

func TestWhatIsEditedBeforeARepairIsKept(t *testing.T) {
	for name, count := range map[string]string{"copied": "500", "moved": "1500"} {
		harness.EachNamed(t, name, func(_ *testing.T, w *world) {
			w.Env["ZUNO_STATE_DIR"] = w.Outside + "/state"
			w.Shell("mkdir dir")
			in(w, `cd dir; for f in a b c d $(seq -f m%g `+count+`) z; do echo draft >$f; done`)
			w.Run("strace", "-fo/dev/null", "--trace=renameat2", "--inject=renameat2:signal=KILL:when=20", "zuno", "draft", "apply")
			same(w, "after the kill", w.Shell("cd dir; echo ?"), "a b c d\n")
			w.Shell("cd dir; echo appended >>a; echo saved >new; mv new b; rm d; echo mine >z")
			has(w, draft(w, "list").WantCode(0).Stderr, "dir/a was changed", "dir/b was changed")
			same(w, "the workspace", w.Shell("grep -r . dir"), "dir/z:mine\n")
			same(w, "what was rescued", w.Shell(`cat "$OUTSIDE"/state/drafts/*/rescued-* | sort`), "appended\ndraft\nsaved\n")
			same(w, "the draft", in(w, "cd dir; echo ?; cat ? | uniq; cat m* | wc -l"), "a b c d z\ndraft\n"+count+"\n")
		})
	}
}

// oddTree has each kind of thing that an apply can move.
const oddTree = `mkdir -p a/sealed a/empty; cd a; seq 100000 >large; seq 9 >small; cp small sealed/f; cp small "$(printf 'new\nline')"; cp small marked
	ln -s small link; mkfifo pipe; truncate -s 1G hole; chmod 751 small; chmod 555 sealed; touch -d @1234567890.5 small
	python3 -c 'import os; os.setxattr("marked", "user.note", b"kept")'; cd ..; `

func TestADraftOutlastsWhateverIsDoneBeforeARepair(t *testing.T) {
	const list = `find * \( -type d -printf '%p %m\n' -o -printf '%p %y %m %s %b %T@ %l\n' \) | sort; find * -type f -size -1000k -size +0 -exec cksum {} + | sort
		python3 -c 'import os; print(os.getxattr("a/marked", "user.note"))'`
	for name, meanwhile := range map[string]string{
		"a clean-up":        "chmod -R u+w a; rm -r a kept/*",
		"writes in place":   "echo mine | tee a/small a/large kept/loose1",
		"a renamed parent":  `mv kept "$OUTSIDE"; mkdir kept`,
		"a second kill too": "echo mine >a/small; rm kept/*; " + killedRepair + ":",
	} {
		harness.EachNamed(t, name, func(_ *testing.T, w *world) {
			w.Shell("mkdir kept")
			want := in(w, oddTree+looseFiles+"echo draft >kept/loose1; sync -f .; "+list)
			w.Run("strace", "-fo/dev/null", "--trace=renameat2", "--inject=renameat2:signal=KILL:when=20", "zuno", "draft", "apply")
			w.Shell(meanwhile)
			has(w, draft(w, "list").WantCode(0).Stderr, "put back")
			same(w, "the workspace", w.Shell("find *"), "kept\n")
			draft(w, "apply").WantCode(0)
			same(w, "what was then applied", w.Shell(list), want)
		})
	}
}

func TestAnEditDuringAnApplyThatFailsIsKept(t *testing.T) {
	for name, more := range map[string]string{"copied": "", "moved": largeTree} {
		harness.EachNamed(t, name, func(_ *testing.T, w *world) {
			w.Env["ZUNO_STATE_DIR"] = w.Outside + "/state"
			in(w, more+"echo draft | tee a b c d e f z")
			process := w.Start(w.Command("strace", "-fo/dev/null", "--trace=renameat2", "--inject=renameat2:delay_exit=200ms", "zuno", "draft", "apply"))
			w.AwaitFiles("a")
			w.Shell("echo edited >a; echo mine >z")
			has(w, process.Wait().WantCode(1).Stderr, "conflict: z ", "a was changed")
			same(w, "the workspace", w.Shell("grep -rH . *"), "z:mine\n")
			same(w, "what was rescued", w.Shell(`cat "$OUTSIDE"/state/drafts/*/rescued-*`), "edited\n")
			same(w, "the draft", in(w, "cat a z"), "draft\ndraft\n")
		})
	}
}

// Each processor backs up a share.
func TestEveryShareOfADraftIsRestored(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		in(w, "mkdir a z; for i in $(seq 600); do echo $i >a/$i; echo $i >z/$i; done")
		patch := draft(w, "diff").Stdout
		for _, processors := range []string{"1", "3", "16"} {
			w.Shell("export GOMAXPROCS=" + processors + "; " + killedAtItsEnd + "rm -r a z")
			same(w, "the draft", draft(w, "diff").WantCode(0).Stdout, patch)
		}
	})
}

func TestARepairThatIsKilledTellsOfEachEditOnce(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		in(w, largeTree+"echo draft | tee deleted edited remade; mkfifo z")
		w.Shell(killedAtItsEnd + "echo mine >edited; rm deleted remade z; " + killedRepair + "echo later >remade")
		same(w, "the files that the warnings name", w.Shell(`zuno draft list 2>&1 | sed -n 's/.* its other version is in //p' | xargs cat`), "mine\n")
		same(w, "the workspace", w.Shell("grep -rH . *"), "remade:later\n")
		same(w, "the draft", in(w, "cat deleted edited remade; test -p z"), "draft\ndraft\ndraft\n")
	})
}

func TestListNamesARescuedEditUntilItIsRemoved(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		in(w, "echo draft >file")
		w.Shell(killedAtItsEnd + "echo mine >file; zuno run --draft rescued-too -- true 2>/dev/null")
		same(w, "what the hint names", w.Shell(`kept=$(zuno draft list 2>&1 | sed -n 's/.* remove them: //p'); cat "$kept"; rm "$kept"`), "mine\n")
		same(w, "what is said after that", draft(w, "list").WantCode(0).Stderr, "")
	})
}

func TestOnlyTheDraftsOwnGoesBackToIt(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		in(w, largeTree+"chmod 755 large; echo draft >file")
		w.Shell(killedAtItsEnd + "ln file link; chmod 700 large")
		same(w, "the directory's mode", in(w, "echo more >>file; stat -c %a large"), "755\n")
		same(w, "the user's link", w.Read("link"), "draft\n")
	})
}

func TestAnUndoGivesTheDraftNoFileThatHasAnotherName(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		in(w, largeTree+"echo draft >file")
		w.Shell(killedOnceMoved + `ln file "$OUTSIDE/link"`)
		has(w, draft(w, "undo").WantCode(1).Stderr, "has been finished", "conflict: file ")
		same(w, "the workspace", w.Shell("cat file; ls large | wc -l"), "draft\n1001\n")
	})
}

func TestAnUndoGoesOnWithoutWhatWasRemovedBeforeItsRepair(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Shell("mkdir dir; echo old | tee changed deleted dir/file other")
		in(w, "echo new | tee changed other; rm -r deleted dir")
		draft(w, "apply").WantCode(0)
		w.Shell(`! strace -fo/dev/null -P "$PWD" --trace=fsync --inject=fsync:signal=KILL zuno draft undo; rm -r changed deleted dir`)
		has(w, draft(w, "undo").WantCode(0).Stderr, "changed is not put back", "deleted is not put back", "dir is not put back")
		same(w, "the workspace", w.Shell("grep -rH . *"), "other:old\n")
		same(w, "the draft", in(w, "grep -rH . *"), "changed:new\nother:new\n")
	})
}

// onASmallDisk runs a script in a workspace that shares 24 MiB with the state directory.
func onASmallDisk(w *world, script string) harness.Result {
	w.Env["ZUNO_STATE_DIR"] = w.Outside + "/disk/state"
	return w.Start(w.CommandOnHost(`cd "$OUTSIDE"; mkdir disk; mkfs.ext4 -q -m0 -b4096 -N4000 image 24M >&2; mount -o loop image disk; chmod 777 disk`,
		"sh", "-ec", `mkdir "$OUTSIDE/disk/work"; cd "$OUTSIDE/disk/work"; `+script)).Wait().WantCode(0)
}

// noRoomToRepair leaves an edit to rescue, and a draft to restore.
const noRoomToRepair = `zuno run --draft d -c '` + largeTree + `yes | head -c 3000000 >large/big'
	` + killedAtItsEnd + `echo mine >large/1
	cat /dev/zero >../filler 2>/dev/null || sync -f .
	`

func TestARepairOnAFullDiskWastesNoRoom(t *testing.T) {
	harness.NeedRoot(t)
	harness.Each(t, func(_ *testing.T, w *world) {
		result := onASmallDisk(w, noRoomToRepair+`for _ in 1 2 3; do truncate -s -800K ../filler; sync -f .; zuno draft list || ls; done
			truncate -s -1500K ../filler; sync -f .
			zuno run --draft d -c 'cat large/1; wc -c <large/big'; cat ../state/drafts/*/rescued-*/1`)
		same(w, "the draft, and what was rescued", result.Stdout, "new\n3000000\nmine\n")
		has(w, result.Stderr, "no space left", "large was changed")
	})
}

func TestADraftThatThereIsNoRoomToRestoreCanBeDropped(t *testing.T) {
	harness.NeedRoot(t)
	harness.Each(t, func(_ *testing.T, w *world) {
		result := onASmallDisk(w, noRoomToRepair+`truncate -s -800K ../filler; sync -f .
			zuno draft list 2>&1 | sed -n 's/.* its other version is in //p; s/.*, or .\(zuno draft drop d\).$/\1/p' | { read rescued; read remedy; $remedy; cat "$rescued/1"; }
			sync -f .; head -c 3000000 /dev/zero >../more; zuno draft list; ls`)
		same(w, "the output", result.Stdout, "dropped the draft d\nmine\n")
	})
}

// The hard link shows only late that the directory cannot be moved.
func TestAnApplyNeedsRoomForOneCopy(t *testing.T) {
	harness.NeedRoot(t)
	harness.Each(t, func(_ *testing.T, w *world) {
		result := onASmallDisk(w, `zuno run --draft d -c 'mkdir a; cd a; touch $(seq 1001); yes | head -c 3500000 >big; split -b 100000 big part; echo link >y; ln y z'
			zuno draft apply >&2; cat a/part* | cmp - a/big; cat a/z`)
		same(w, "the link's copy", result.Stdout, "link\n")
	})
}

func TestALargeDirectoryThatCannotBeEnteredIsApplied(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Env["GOMAXPROCS"] = "16"
		in(w, "mkdir a; cd a; "+largeTree+"chmod 600 large")
		w.Shell("for _ in 1 2 3 4; do zuno draft apply; zuno draft undo; done; zuno draft apply")
		same(w, "its mode and size", w.Shell("stat -c %a a/large; chmod 700 a/large; ls a/large | wc -l"), "600\n1001\n")
	})
}
