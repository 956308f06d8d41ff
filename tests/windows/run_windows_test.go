package windows

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestNativeRunIsWarnedAboutAndAudited(t *testing.T) {
	w := newWorld(t)
	if got := w.feed("in\r\n\x00put", line("zuno run --memory 1G --pids 50 -- AID cat"), 0, "zuno: warning: running UNCONFINED"); got != "in\r\n\x00put" {
		t.Errorf("stdout is %q", got)
	}
	w.contains(w.auditLog(), `"platform_native"`, `"unconfined"`, `"cat"`)
	w.expect(line("zuno debug sandbox"), 0, `"platform_native"`)
	w.expect(line("zuno debug sandbox --check"), 1, `"platform_native"`)
	if checklist := w.expect(line("zuno doctor"), 0, "run UNCONFINED", "WSL2"); strings.Contains(checklist, "FAIL") {
		t.Errorf("the default set-up has a fault:\n%s", checklist)
	}

	w.env = append(w.env, "ZUNO_STATE_DIR="+w.write("file", ""))
	w.expect(line("zuno run -- AID touch ran"), 125, "audit_unavailable")
	w.lacks("ran")
}

func TestConfinementIsRefused(t *testing.T) {
	w := newWorld(t)
	for _, flags := range []string{
		"--sandbox workspace-write", "--sandbox read-only", "--sandbox-backend auto", "--sandbox-on-unavailable deny",
		"--network deny", "--protect .", "--allow-domain example.com",
	} {
		w.expect(line("zuno run "+flags+" -- AID touch ran"), 125, "zuno: unsupported_platform:", "--sandbox-backend native")
	}
	w.expect(line("zuno-shell -- AID touch ran"), 125, "zuno: unsupported_platform:", "zuno: hint:")
	w.lacks("ran")
	w.expect(line("zuno-probe --check"), 1, "unsupported_platform")
	w.write(`roaming\zuno\zuno.json`, `{"sandbox": {"mode": "workspace-write"}}`)
	w.expect(line("zuno debug sandbox --check"), 1, "unsupported_platform")
	w.expect(line("zuno doctor"), 1, "WSL2")
	w.expect(line("zuno run --sandbox-on-unavailable run-unconfined -- AID exit 3"), 3, "UNCONFINED")
}

func TestRulesStayOn(t *testing.T) {
	w := newWorld(t)
	w.write(`roaming\zuno\zuno.json`, `{"permission": {"rules": {"shell": {"mkdir *": "deny"}}}}`)
	w.expect(line("zuno -c", "echo a & mkdir made"), 126, "permission_denied")
	w.lacks("made")
}

func TestConcurrentAuditWriters(t *testing.T) {
	w := newWorld(t)
	const writers, each = 6, 8
	var group sync.WaitGroup
	for range writers {
		group.Go(func() { w.feed(strings.Repeat("cd .\n", each), line("zuno"), 0) })
	}
	group.Wait()
	if got := strings.Count(w.auditLog(), "\n"); got != writers*each {
		t.Errorf("%d records, want %d", got, writers*each)
	}
	w.expect(line("zuno audit verify"), 0)
}

func (w *world) roundTrip(prefix []string, args ...string) {
	w.Helper()
	var got []string
	if out := w.expect(slices.Concat(prefix, args), 0); json.Unmarshal([]byte(out), &got) != nil || !slices.Equal(got, args) {
		w.Errorf("sent %q, got %s", args, out)
	}
}

func TestArgumentsStayText(t *testing.T) {
	w := newWorld(t)
	w.roundTrip(line("zuno run -- AID args"), "", "a b", `"`, `\"`, `a b\`, `\\`, "%PATH%", "&|<>^", "*", "line\nbreak", "日本語😀")
	w.expect(line("zuno -c", `"`+self()+`" aid args "a & b" c&& echo done`), 0, `["a \u0026 b","c"]`, "done")
	w.expect(line("zuno -c", "echo a\necho b"), 125, "first line")

	w.write(`work\pass on.cmd`, `@"`+self()+`" aid args %*`+"\r\n")
	batch := line("zuno run --", `.\pass on`)
	w.roundTrip(batch, "", "a b", "a&mkdir made", "a|b", "(x)", "a,b=c", `dir name\`)
	for _, arg := range []string{`"&mkdir made&"`, "%PATH%", "a\nmkdir made"} {
		w.expect(append(batch, arg), 125, "cannot be passed to a batch file")
	}
	w.lacks("made")
}

func TestPlantedProgramsAreNotFound(t *testing.T) {
	w := newWorld(t)
	planted := w.write(`work\cmd.exe`, "not a program")
	w.write(`work\tool.cmd`, "@mkdir made\r\n")
	w.env = append(w.env, "ComSpec="+planted, "PATH=.")
	w.expect(line("zuno run -- tool"), 127)
	w.lacks("made")
	w.env = append(w.env, "PATH="+w.dir)
	w.expect(line("zuno -c", "exit 4"), 4)
	w.expect(line("zuno run -- cmd /c exit 5"), 5)
	w.expect(line("zuno run -- tool"), 0)
}

func TestVariableNamesIgnoreCase(t *testing.T) {
	w := newWorld(t)
	w.env = append(w.env, "Api_Token=hidden-1", "zuno_server_token=hidden-2", "Npm_Token=shown")
	if env := w.expect(line("zuno run --pass-env NPM_* --pass-env zuno_* -- AID env"), 0, "Npm_Token=shown"); strings.Contains(env, "hidden-") {
		t.Errorf("a secret is in:\n%s", env)
	}
}

func TestPromptKeepsItsDirectory(t *testing.T) {
	w := newWorld(t)
	w.write(`work\sub é\note.txt`, "found it")
	w.feed("cd \"sub é\"\ntype note.txt\n\""+self()+"\" aid exit 6\n", line("zuno"), 6, "found it")
}

func TestDelegates(t *testing.T) {
	w := newWorld(t)
	content := w.read(self())
	listed, lookAlike := w.write(`tools\agent.exe`, content), w.write(`other\agent.exe`, content)
	w.write(`roaming\zuno\zuno.json`, fmt.Sprintf(`{"sandbox": {"mode": "workspace-write", "delegates": [{"path": %q, "sha256": "%x"}]}}`,
		listed, sha256.Sum256([]byte(content))))
	w.expect(line("zuno run --", listed, aidFlag, "exit", "8"), 8)
	w.contains(w.auditLog(), `"delegated"`)

	w.expect(line("zuno run --", lookAlike, aidFlag, "touch", "ran"), 125, "unsupported_platform")
	w.write(`tools\agent.exe`, content+"changed")
	w.expect(line("zuno run --", listed, aidFlag, "touch", "ran"), 125, "unsupported_platform")
	w.lacks("ran")
}
