package mcp

import (
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestFileToolsWriteNothingThatTheHostRuns(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell("git config core.hooksPath tools/hooks; git config include.path ../shared; git init -q nested; git init -q --bare bare; mkdir -p .claude/worktrees/x .vscode")
		c := connect(w, nil, "--protect", w.Path("missing"), "--write", w.Path(".vscode"))
		for _, path := range []string{
			".mcp.json", ".codex/config.toml", ".claude/settings.json", "tools/hooks/pre-commit", "shared", "missing/file",
			"nested/.git/hooks/pre-commit", "nested/.git/commondir", "new/.git/config", "new/.git", "bare/commondir", "new/HEAD", "HEAD",
		} {
			if c.write(path, "x").fails("permission_denied"); w.Exists(path) {
				t.Errorf("%s was written", path)
			}
		}
		for _, path := range []string{".claude/worktrees/x/file", ".vscode/tasks.json", "tools/other", "nested/config", "new/hooks/use.js"} {
			c.write(path, "x").succeeds()
		}
	})
}

func TestWhatTheHostChangesWhileIdleStays(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Shell("mkdir one two sub; ln -s one .agents")
		c := connect(w, nil)
		for _, change := range []string{"ln -sfn two .agents", "ln -sfn ./two .agents", ": > .mcp.json", "git init -q sub; git -C sub config core.pager x", "git init -q new; : > new/.git/hooks/pre-commit"} {
			c.shell("true").succeeds()
			w.Shell(change)
			if reply := c.shell("true").succeeds(); strings.Contains(reply.text, "a command ran") {
				t.Errorf("after %s: %s", change, reply.text)
			}
		}
		w.Shell("ln -sfn one .agents")
		w.Must(c.in.Close())
		c.server.Wait()
		if target, _ := os.Readlink(w.Path(".agents")); target != "one" || strings.Contains(strings.Join(w.List("."), " "), "set-aside") {
			t.Errorf("the link leads to %q, beside %q", target, w.List("."))
		}
	})
}

func TestABackgroundProcessCannotKeepWhatTheHostRuns(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		c := connect(w, nil)
		c.shell(`setsid flock lock sh -c ': > up; until [ -e go ]; do sleep 0.01; done; while :; do : > .mcp.json; done' > /dev/null 2>&1 &`).succeeds()
		w.AwaitFiles("up")
		w.Write("go", "")
		w.Eventually("its end", func() bool { return w.Run("flock", "-n", "lock", "true").Code == 0 })
		if c.shell("true").succeeds(".mcp.json.set-aside-", "background processes were ended"); w.Exists(".mcp.json") {
			t.Error("the file is still there")
		}
	})
}
