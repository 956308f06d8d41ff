package drafts

import (
	"hash/fnv"
	"strconv"
	"strings"
	"testing"

	"zuno/pkg/tests/internal/harness"
)

// keepingItsTime edits a file of four bytes, and leaves its size and modification time.
func keepingItsTime(file string) string {
	return `sleep 0.02; touch -r ` + file + ` "$OUTSIDE/time"; echo own >` + file + `; touch -r "$OUTSIDE/time" ` + file
}

func TestTheUsersEditsAreNeverLost(t *testing.T) {
	for name, c := range map[string]struct{ inDraft, onHost string }{
		"an edit":                     {"echo draft >dir/f", "echo host >dir/f"},
		"an edit that keeps the time": {"echo draft >dir/f", keepingItsTime("dir/f")},
		"the same in a removed tree":  {"rm -r dir", keepingItsTime("dir/f")},
		"an edit of a removed file":   {"rm dir/f", "echo host >dir/f"},
		"a removal":                   {"echo draft >dir/f", "rm dir/f"},
		"the same new name":           {"echo draft >new", "echo host >new"},
		"a file in a removed tree":    {"rm -r dir", "echo host >dir/added"},
		"a file in a replaced tree":   {"rm -r dir; mkdir dir; echo draft >dir/g", "echo host >dir/added"},
		"a file in a renamed tree":    {"mv dir other", "echo host >dir/added"},
		"a link in place of the tree": {"echo draft >dir/f", `mv dir "$OUTSIDE/dir"; ln -s "$OUTSIDE/dir" dir`},
	} {
		harness.EachNamed(t, name, func(_ *testing.T, w *world) {
			w.Write("dir/f", "old\n")
			in(w, c.inDraft+"; echo draft >unrelated")
			w.Shell(c.onHost)
			in(w, "true")
			before, outside := snapshot(w, w.Workspace), snapshot(w, w.Outside)
			has(w, draft(w, "diff").WantCode(0).Stderr, "conflict")
			has(w, draft(w, "apply").WantCode(1).Stderr, "conflict")
			same(w, "after a conflict", snapshot(w, w.Workspace), before)
			draft(w, "apply", "d", "--force").WantCode(0)
			same(w, "outside", snapshot(w, w.Outside), outside)
			draft(w, "undo").WantCode(0)
			same(w, "after the undo", snapshot(w, w.Workspace), before)
		})
	}
}

func TestAConflictCountsFromTheCommandsStart(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Shell("echo old >early; echo old >during; echo old >touched")
		in(w, "touch touched")
		w.Shell("echo host >early; echo host >touched")
		process, input, output := w.StartPiped("zuno", "run", "--draft", "d", "-c", "echo draft >>early; echo; read _; echo draft >during")
		_, err := output.Read(make([]byte, 1))
		w.Must(err)
		w.Shell("sleep 0.02; echo host >during")
		w.Must(input.Close())
		process.Wait()
		has(w, draft(w, "apply").WantCode(1).Stderr, "during")
		draft(w, "apply", "--", "early").WantCode(0)
		same(w, "the files", w.Shell("cat early during touched"), "host\ndraft\nhost\nhost\n")

		w.Shell("echo later >>early")
		has(w, draft(w, "undo").WantCode(1).Stderr, "early")
		same(w, "the later edit", w.Read("early"), "host\ndraft\nlater\n")
		has(w, w.Run("zuno", "audit", "list").Stdout, "zuno draft apply d -- early", "zuno draft undo")
		w.Run("zuno", "audit", "verify").WantCode(0)
	})
}

func TestBuildsNoticeAnApplyAndAnUndo(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		const build = "sleep 0.02; make -s; cat out; sleep 0.02"
		w.Write("Makefile", "out: in\n\tcp in out\n")
		w.Shell("echo old >in; echo old >dated")
		in(w, "sleep 0.02; echo new | tee in dated; touch -d @1000000000 dated")
		same(w, "before", w.Shell(build), "old\n")
		draft(w, "apply").WantCode(0)
		same(w, "after the apply", w.Shell(build+"; stat -c %Y dated"), "new\n1000000000\n")
		draft(w, "undo").WantCode(0)
		same(w, "after the undo", w.Shell(build), "old\n")
	})
}

func TestApplyKeepsAttributesAndHoles(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Shell(`echo old >f; python3 -c 'import os; os.setxattr("f", "user.tag", b"mine")'`)
		in(w, "echo new >>f; echo a >sparse; truncate -s 50M sparse; echo b >>sparse; truncate -s 100M sparse")
		draft(w, "apply").WantCode(0)
		same(w, "the attributes", w.Shell(`python3 -c 'import os; print(os.listxattr("f"), os.getxattr("f", "user.tag"))'`), "['user.tag'] b'mine'\n")
		same(w, "the sparse file", w.Shell("test $(du -k sparse | cut -f1) -lt 1000; head -c2 sparse; tail -c +52428801 sparse | head -c2; stat -c %s sparse"), "a\nb\n104857600\n")
	})
}

func TestALargeApplyMovesOnlyWhatIsSafe(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.Env["ZUNO_STATE_DIR"] = w.Outside + "/state"
		w.Shell("echo old >renamed")
		in(w, largeTree+`mv renamed large; mkdir linked setuid socket; echo new | tee linked/f setuid/f; ln linked/f kept; chmod 4755 setuid/f
			python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("socket/s")'`)
		patch, inode := draft(w, "diff").Stdout, w.Shell(`stat -c %i "$OUTSIDE"/state/drafts/*/d.draft/upper/large/1`)
		draft(w, "apply", "--", "large", "linked", "setuid", "socket", "renamed").WantCode(0)
		same(w, "applied", w.Shell(`stat -c %i large/1; stat -c %h linked/f; stat -c %a setuid/f; ls socket
			python3 -c 'import os; print(os.listxattr("large") + os.listxattr("large/renamed"))'`), inode+"1\n755\n[]\n")
		draft(w, "undo").WantCode(0)
		same(w, "the workspace", w.Shell("ls"), "renamed\n")
		same(w, "the draft", draft(w, "diff").Stdout, patch)
	})
}

func TestUndoGivesBackATreeInWhichTheDraftWorkedOn(t *testing.T) {
	for name, more := range map[string]string{"copied": "", "moved": largeTree} {
		harness.EachNamed(t, name, func(_ *testing.T, w *world) {
			in(w, more+"mkdir -p large/sealed; echo first | tee kept large/a large/b large/c large/sealed/f; chmod 555 large/sealed")
			draft(w, "apply", "--", "large").WantCode(0)
			in(w, "echo second >large/a; rm large/b; chmod 555 large")
			draft(w, "undo").WantCode(0)
			same(w, "the workspace", w.Shell("ls"), "")
			same(w, "the draft", in(w, "cat large/[a-c] large/sealed/f; stat -c %a large large/sealed"), "second\nfirst\nfirst\n555\n555\n")
			draft(w, "apply").WantCode(0)
			same(w, "applied", w.Shell("cat large/[a-c]"), "second\nfirst\n")
		})
	}
}

func TestGitTakesThePatchOfAWorkspaceBelowItsTop(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.InitRepository(w.Workspace)
		same(w, "the file", w.Shell(`mkdir sub; cd sub; zuno run --workspace . --draft d -c 'echo new >f'; zuno draft diff --workspace . | git apply; cat f`), "new\n")
	})
}

func TestApplyLeavesOutWhatTheHostWouldRun(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.InitRepository(w.Workspace)
		w.Shell("git config core.hooksPath tools/hooks")
		in(w, `mkdir -p .vscode a/b/.claude a/bare/objects a/bare/refs elsewhere/hooks node_modules/p/.idea
			touch .vscode/tasks.json a/b/.claude/x a/b/.mcp.json a/bare/HEAD a/bare/config a/ok later node_modules/p/.idea/x node_modules/p/index.js
			git init -q a/clone; ln -s elsewhere .github; ln -s elsewhere tools; echo x >setuid; chmod 6755 setuid`, "--protect", "later")
		has(w, draft(w, "apply", "--", ".").WantCode(0).Stderr, ".vscode", "a/b/.claude", "a/clone/.git")
		same(w, "the files", w.Shell("find . -path ./.git -prune -o ! -type d -print | sort; stat -c %a setuid"), "./a/ok\n./node_modules/p/index.js\n./setuid\n755\n")
		draft(w, "apply", "--", ".vscode").WantCode(0)
		same(w, "what was named", w.Shell("ls .vscode"), "tasks.json\n")
	})
}

func TestPackagesSettingsKeepNoDraftAlive(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		in(w, "mkdir -p node_modules/p/.vscode; touch node_modules/p/.vscode/x node_modules/p/index.js")
		same(w, "warnings", draft(w, "apply").WantCode(0).Stderr, "")
		same(w, "the package", w.Shell("ls -A node_modules/p"), "index.js\n")
		draft(w, "list", "--json").Want(0, "[]\n")
	})
}

func TestDiffOnlyCountsIgnoredPaths(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		w.InitRepository(w.Workspace)
		w.Shell(`printf 'out/\n*.log\n!keep.log\n' >.gitignore; echo old >tracked.log; git add -f tracked.log`)
		in(w, "mkdir -p src/out; for f in src/out/a src/x.log src/keep.log tracked.log; do echo new >$f; done")
		draft(w, "diff", "d", "--json").Want(0, `{"draft":"d","changes":[{"path":"src/keep.log","status":"added","binary":false,"added":1,"removed":0},`+
			`{"path":"tracked.log","status":"modified","binary":false,"added":1,"removed":1}],"ignored":2}`+"\n")
		has(w, draft(w, "diff", "--stat", "--", "src").Stdout, "1 change; 2 ignored changes")
		has(w, draft(w, "diff", "--", "src/out").Stdout, "+++ b/src/out/a")
		draft(w, "list", "--json").Want(0, `[{"name":"d","changes":4,"bytes":16}]`+"\n")
		for _, args := range [][]string{{"diff", "other"}, {"diff", "--", "typo"}, {"apply", "d", "src"}, {"drop", "../d"}, {"drop", "d", "--help"}, {"undo"}} {
			draft(w, args...).WantRefusal("usage_error")
		}
	})
}

func TestTryAsksOnATerminalAndKeepsElsewhere(t *testing.T) {
	harness.Each(t, func(t *testing.T, w *world) {
		kept := w.Run("zuno", "try", "-c", "echo x >f; exit 3").WantCode(3)
		draft(w, "drop", strings.TrimSpace(kept.Stdout)).WantCode(0)
		w.Run("zuno", "try", "--", "true").WantCode(0)
		draft(w, "list").Want(0, "")

		terminal := w.StartOnTerminal(w.Command("env", "TERM=xterm", "zuno", "try", "-c", `printf '\033]0;title\a\n' >"$(printf 'f\033[2J')"`))
		terminal.Expect("[a/s/k/d]")
		terminal.Type("s\n")
		terminal.Expect("\x1b[32m+\\x1b]0;title")
		terminal.Expect("[a/s/k/d]")
		terminal.Type("a\n")
		if terminal.Wait().WantCode(0); strings.Contains(terminal.Output(), "\x1b]") || strings.Contains(terminal.Output(), "\x1b[2J") {
			t.Errorf("the terminal got %q", terminal.Output())
		}
		same(w, "the file", w.Read("f\x1b[2J"), "\x1b]0;title\a\n")
	})
}

// Every later release must open this store: a draft, and an apply to undo.
func TestAStoreOfFormat1Opens(t *testing.T) {
	harness.Each(t, func(_ *testing.T, w *world) {
		hash := fnv.New64a()
		_, _ = hash.Write([]byte(w.Workspace))
		w.Env["ZUNO_STATE_DIR"] = w.Outside + "/state"
		w.Env["STORE"] = w.Outside + "/state/drafts/" + strconv.FormatUint(hash.Sum64(), 16)
		w.Shell(`umask 022; echo old >edited; echo old >removed; mkdir tree; echo old >tree/f; echo applied >was; touch -d @1000000000 edited removed tree/f was
			mkdir -p -m 700 "$ZUNO_STATE_DIR"; mkdir -p "$STORE/d.draft/upper/tree" "$STORE/d.draft/work" "$STORE/applied/stage" "$STORE/applied/draft/upper"; cd "$STORE"
			printf 'zuno drafts 1\n%s' "$WORKSPACE" >workspace
			echo earlier >applied/stage/0; touch -d @1000000000 applied/stage/0; touch applied/moved
			printf '"last" true\nswap 77ad9a5d9fb01bdd 77ad9a5d9fb01bdd true false false "was"\n' >applied/journal
			cd d.draft; echo new >upper/edited; mknod upper/removed c 0 0; printf later >guarded; touch upper/later
			python3 -c 'import os; os.setxattr("upper/tree", "user.overlay.opaque", b"y")'
			{ echo 1; printf 'c455f31547948251 1 1ad1264a8baeb745 false "%s"\n' edited removed tree/f; } >bases`)
		draft(w, "undo").WantCode(0)
		same(w, "in the draft", in(w, "cat edited; ls . tree"), "new\n.:\nedited\nlater\ntree\nwas\n\ntree:\n")
		draft(w, "apply", "d").WantCode(0)
		same(w, "applied", w.Shell("cat edited was; ls . tree"), "new\nearlier\n.:\nedited\ntree\nwas\n\ntree:\n")
		w.Shell(`sed -i s/1$/2/ "$STORE/workspace"`)
		has(w, draft(w, "list").WantCode(125).Stderr, "later format")
	})
}
