package drafts

import (
	"testing"

	"zuno/pkg/tests/internal/harness"
)

func TestAConflictOutlastsWhatTheDraftDoesNext(t *testing.T) {
	for name, c := range map[string]struct{ first, onHost, next string }{
		"a removed tree is made again": {"rm -r dir", "echo host >dir/added", "mkdir dir"},
		"a tree is moved into place":   {"mkdir new; echo draft >new/f", "mv dir new", "true"},
	} {
		harness.EachNamed(t, name, func(_ *testing.T, w *world) {
			w.Shell("mkdir dir; echo old >dir/f")
			in(w, c.first)
			w.Shell(c.onHost + "; sleep 0.02")
			in(w, c.next)
			has(w, draft(w, "apply").WantCode(1).Stderr, "conflict")
		})
	}
}

func TestForcingOnePathSettlesNoOther(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Write("dir/f", "old\n")
		in(w, "rm -r dir")
		w.Write("dir/added", "host\n")
		draft(w, "apply", "--force", "--", "dir/f").WantCode(0)
		has(w, draft(w, "apply").WantCode(1).Stderr, "conflict: dir ")
	})
}

func TestApplyingPartOfATreeKeepsTheTreesConflict(t *testing.T) {
	for name, c := range map[string]struct{ first, next, part string }{
		"a file that was removed first": {"rm dir/f", "rm -r dir", "dir/f"},
		"a file that was edited first":  {"echo draft >dir/f", "rm -r dir", "dir/f"},
		"a file that is new":            {"rm -r dir", "mkdir dir; echo draft >dir/new", "dir/new"},
	} {
		for _, onHost := range []string{"echo host >dir/added", "true"} {
			harness.EachNamed(t, name+", "+onHost[:4], func(_ *testing.T, w *world) {
				w.Shell("mkdir dir; echo old | tee dir/f dir/g")
				in(w, c.first)
				in(w, c.next)
				w.Shell(onHost)
				draft(w, "apply", "--force", "--", c.part).WantCode(0)
				if onHost == "true" {
					draft(w, "apply").WantCode(0)
				} else {
					has(w, draft(w, "apply").WantCode(1).Stderr, "conflict: dir")
					same(w, "the host's file", w.Read("dir/added"), "host\n")
				}
			})
		}
	}
}

func TestARemovalOrANewModeDuringACommandIsAConflict(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Env["ZUNO_STATE_DIR"] = w.Outside + "/state"
		w.Shell("echo old >f; mkdir -m 755 dir")
		process, input, _ := w.StartPiped("zuno", "run", "--draft", "d", "-c", "touch dir/new; echo draft >>f; read _")
		w.Eventually("the change has a base", func() bool { return w.Run("grep", "-rqs", `"f"$`, w.Outside+"/state/drafts").Code == 0 })
		w.Shell("mv f moved; chmod 700 dir")
		w.Must(input.Close())
		process.Wait()
		draft(w, "diff", "--json").Want(0, `{"draft":"d","changes":[{"path":"dir/new","status":"added","binary":false,"added":0,"removed":0},`+
			`{"path":"f","status":"added","binary":false,"added":2,"removed":0}],"ignored":0,"conflicts":["f"]}`+"\n")
	})
}

func TestARemovalIsAConflictHoweverSoonItComes(t *testing.T) {
	for name, c := range map[string]struct{ first, onHost, last, conflict string }{
		"after an edit":                 {"echo draft >>untracked", "rm untracked", ":", "untracked"},
		"after a save":                  {"sed -i s/old/draft/ dir/tracked", "git mv dir/tracked dir/moved", ":", "dir/tracked"},
		"of the directory":              {"sed -i s/old/draft/ dir/tracked", "rm -r dir", ":", "dir"},
		"before a save":                 {":", "git rm -qf dir/tracked; mkdir -p dir; sleep 0.3", "echo draft >dir/tracked", "dir/tracked"},
		"of the directory, long before": {":", "rm -r dir; sleep 0.3", "mkdir dir; echo draft >dir/tracked", "dir"},
		"but not that of another file":  {"echo draft >new; mkdir sub; echo draft >dir/new", "rm untracked dir/tracked", "echo draft >later", ""},
	} {
		harness.EachNamed(t, name, func(_ *testing.T, w *world) {
			w.InitRepository(w.Workspace)
			w.Shell("mkdir dir; echo old | tee untracked dir/tracked; git add dir")
			process, input, output := w.StartPiped("zuno", "run", "--draft", "d", "-c", "sleep 0.02; "+c.first+"; echo; read _; "+c.last)
			_, err := output.Read(make([]byte, 1))
			w.Must(err)
			w.Shell(c.onHost)
			w.Must(input.Close())
			process.Wait().WantCode(0)
			if c.conflict == "" {
				draft(w, "apply").WantCode(0)
			} else {
				has(w, draft(w, "apply").WantCode(1).Stderr, "conflict: "+c.conflict+" ")
			}
		})
	}
}

func TestARenameInTheBackgroundIsNoConflict(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Env["ZUNO_STATE_DIR"] = w.Outside + "/state"
		w.Write("a", "old\n")
		api := w.Serve("--draft", "d")
		api.Exec(harness.Exec{Script: "(sleep 0.2; mv a b) >/dev/null 2>&1 &"})
		w.Eventually("it is renamed", func() bool { return w.Shell(`find "$OUTSIDE"/state/drafts/*/d.draft/upper -name b`) != "" })
		w.Write("neighbour", "host\n")
		api.Stop()
		draft(w, "apply").WantCode(0)
	})
}

func TestAWarmSandboxNeverChangesAFileThatTheUserHasReplaced(t *testing.T) {
	const save = "for f in f new; do echo host >saved; mv saved $f; done; sleep 0.02"
	for name, background := range map[string]string{"idle": "", "with the file held open": "; sleep 600 <f >/dev/null 2>&1 &"} {
		harness.EachNamed(t, name, func(_ *testing.T, w *world) {
			w.Write("f", "old\n")
			api := w.Serve("--draft", "d")
			api.Exec(harness.Exec{Script: "cat f new" + background})
			w.Shell(save)
			api.Exec(harness.Exec{Script: "echo draft | tee -a f new"})
			api.Stop()
			if background != "" {
				has(w, draft(w, "apply").WantCode(1).Stderr, "conflict: f ", "conflict: new ")
				return
			}
			draft(w, "apply").WantCode(0)
			same(w, "the files", w.Shell("cat f new"), "host\ndraft\nhost\ndraft\n")
		})
	}
}

func TestWhatIsAsItWasIsNoConflict(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Shell("echo old >f; echo old >reverted")
		in(w, "echo draft >f; echo draft >reverted")
		in(w, "echo old >reverted")
		w.Run("zuno", "run", "--draft", "other", "-c", "echo other >f").WantCode(0)
		draft(w, "apply", "other").WantCode(0)
		w.Shell("cp f copy; mv copy f")
		draft(w, "undo").WantCode(0)
		w.Shell("echo host >reverted")
		draft(w, "apply", "d").WantCode(0)
		same(w, "the files", w.Shell("cat f reverted"), "draft\nhost\n")
	})
}

func TestUndoSeesAnEditThatKeepsTheTime(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		in(w, "mkdir dir; echo new | tee f dir/f")
		draft(w, "apply").WantCode(0)
		w.Shell(keepingItsTime("f") + ";" + keepingItsTime("dir/f"))
		has(w, draft(w, "undo").WantCode(1).Stderr, "conflict: f ", "conflict: dir ")
	})
}
