package hostrun

import (
	"os"
	"path/filepath"
	"testing"

	"zuno/pkg/internal/confine/gitfiles"
)

func TestMatches(t *testing.T) {
	for path, want := range map[string]bool{
		".mcp.json": true, "a/b/.VSCode/tasks.json": true, "a/.git": true, ".kiro/hooks/x": true, ".claude/worktrees/x/.claude/settings.json": true,
		".claude/worktrees/x/main.go": false, ".claude/worktrees": false, ".kiro/specs/x": false, "my.mcp.json": false, ".github/workflows/x": false, "": false,
	} {
		if Matches(path) != want {
			t.Errorf("%q: want %v", path, want)
		}
	}
}

func TestOnlyTheStockHooksOfLFSAreHarmless(t *testing.T) {
	const start, end = "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { ", "; exit 2; }\ngit lfs pre-push \"$@\"\n"
	hooks := filepath.Join(t.TempDir(), "hooks")
	if err := os.Mkdir(hooks, 0o755); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]bool{
		start + `echo >&2 "\nNot found (see 'x').\n"` + end: true,
		start + `printf >&2 "\n%s\n\n" "Not found."` + end:  true,
		start + `echo >&2 "$(x)"` + end:                     false,
		start + `echo >&2 "";}; x; { : ""` + end:            false,
		start + `echo >&2 "a"` + end + "x\n":                false,
	} {
		if err := os.WriteFile(filepath.Join(hooks, "pre-push"), []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
		if got, _ := IsHarmless(gitfiles.Reader{}, hooks); got != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
