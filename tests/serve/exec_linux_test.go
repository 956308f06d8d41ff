package serve

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestExec(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir("sub")
		api := w.Serve()
		wantOutput(t, api.Exec(h.Exec{Argv: []string{"echo", "$HOME", "a  b"}}), 0, "$HOME a  b\n")
		wantOutput(t, api.Exec(h.Exec{Argv: []string{"cat"}, Stdin: "né\x00\n"}), 0, "né\x00\n")
		wantOutput(t, api.Exec(h.Exec{Script: "pwd", Workdir: "sub"}), 0, w.Path("sub")+"\n")
		wantOutput(t, api.Exec(h.Exec{Script: "echo $GREETING | tee /tmp/kept", Env: map[string]string{"GREETING": "hi"}}), 0, "hi\n")
		wantOutput(t, api.Exec(script("echo $GREETING; cat /tmp/kept")), 0, "\nhi\n")

		if a := api.Exec(script("echo oops >&2; exit 3")); a.ExitCode != 3 || a.Stderr != "oops\n" || a.ResolutionKind != "confined" || a.Truncated {
			t.Error(a.Body)
		}
		if a := api.Exec(h.Exec{Argv: []string{"no-such-program"}}); a.Status != 200 || a.ExitCode != 127 || a.Error.Code != "command_not_found" {
			t.Error(a.Body)
		}
		if a := api.Exec(h.Exec{Script: "sleep 100", Timeout: "50ms"}); a.ExitCode != 124 || !a.TimedOut {
			t.Error(a.Body)
		}
		a := api.Exec(script("echo first; seq 2000000; echo last"))
		if !a.Truncated || len(a.Stdout) > 1<<20+100 || !strings.HasPrefix(a.Stdout, "first\n") || !strings.HasSuffix(a.Stdout, "last\n") {
			t.Errorf("%d bytes: %.200s", len(a.Stdout), a.Body)
		}
		if a := api.Exec(h.Exec{Script: "touch new", Workdir: w.Outside}); a.ExitCode == 0 || w.Exists("$OUTSIDE/new") || len(a.Denials) == 0 {
			t.Errorf("want an explained refusal: %s", a.Body)
		}
		if a := api.Exec(h.Exec{Script: "true", Workdir: "missing"}); a.Status/100 != 4 || !strings.Contains(a.Error.Detail, "missing") {
			t.Error(a.Status, a.Body)
		}
		var report h.Report
		w.Must(json.Unmarshal([]byte(api.Do(api.Request("GET", "/v1/sandbox", "")).Body), &report))
		if !report.Ready || report.Workspace != w.Workspace {
			t.Errorf("%+v", report)
		}
		if log := w.Read("$XDG_STATE_HOME/zuno/audit.jsonl"); !strings.Contains(log, `"surface":"serve"`) {
			t.Error(log)
		}
	})
}

func TestBadRequests(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := w.Serve()
		for _, body := range []string{
			"", "null", "[]", "{}", `{"script":`, `{"argv":[]}`, `{"argv":"ls"}`, `{"script":"touch ran","argv":["ls"]}`,
			`{"script":"touch ran","network":"allow"}`, `{"script":"touch ran"} {}`, `{"script":"touch ran","timeout":-1}`,
			`{"script":"touch ran","agent":"nobody"}`, `{"script":"touch ran","env":{"A=B":""}}`, "{\"script\":\"touch ran \xff\"}",
		} {
			wantError(t, api.Do(api.Request("POST", "/v1/exec", body)), 400, "invalid_request")
		}
		wantError(t, api.Exec(script("touch ran\x00")), 400, "invalid_command")
		wantError(t, api.Do(api.Request("GET", "/v1/exec", "")), 405, "method_not_allowed")
		wantError(t, api.Do(api.Request("GET", "/v2", "")), 404, "not_found")
		if w.Exists("ran") {
			t.Error("a bad request ran")
		}
	})
}

func TestGatesApply(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["ZUNO_CONFIG_CONTENT"] = `{"permission":{"rules":{"shell":{"touch *":"deny","mkdir *":"ask"}}}}`
		api := w.Serve()
		wantError(t, api.Exec(h.Exec{Script: "touch a", Stream: true}), 403, "permission_denied")
		wantError(t, api.Exec(script("mkdir a")), 403, "approval_required")
		if w.Exists("a") {
			t.Error("a refused command ran")
		}
	})
}

func TestRequestsOnlyNarrow(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["NPM_TOKEN"] = h.Canary
		planner := w.Serve("--agent", "plan", "--timeout", "1m")
		wantError(t, planner.Exec(h.Exec{Script: "touch new", Agent: "build"}), 403, "wider_than_server")
		wantError(t, planner.Exec(h.Exec{Script: "true", Timeout: "61s"}), 403, "wider_than_server")
		wantOutput(t, planner.Exec(h.Exec{Script: "true", Timeout: "60s", Agent: "plan"}), 0, "")

		api := w.Serve("--permission-mode", "allow_all")
		wantOutput(t, api.Exec(h.Exec{Script: "touch new", Agent: "plan"}), 1, "")
		if w.Exists("new") {
			t.Error("a read-only agent wrote")
		}
		for _, name := range []string{"HOME", "PATH", "BASH_ENV", "NPM_TOKEN", "ZUNO_SANDBOX_PASS_ENV", "ZUNO_SERVER_TOKEN"} {
			wantError(t, api.Exec(h.Exec{Script: "true", Env: map[string]string{name: "*"}}), 403, "wider_than_server")
		}

		// With variables, a command gets no Git grant, and they reach nothing outside.
		commit := h.Exec{Script: "git commit -q --allow-empty -m one", Env: map[string]string{"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": w.Outside + "/loaded"}}
		if a := api.Exec(commit); a.ExitCode == 0 || w.Exists(".git/refs/heads/main") || len(w.List(w.Outside)) > 0 {
			t.Errorf("%.2000s", a.Body)
		}
		commit.Env = nil
		wantOutput(t, api.Exec(commit), 0, "")

		native := w.Serve("--sandbox-backend", "native")
		wantError(t, native.Exec(script("true")), 403, "approval_required")
	})
}

func TestStream(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := w.Serve()
		const text = `printf '\342\202'; sleep 0.1; printf '\254\n'; yes '€😀' | head -n 200000; echo oops >&2; exit 3`
		accepting := api.ExecRequest(script(text))
		accepting.Header.Set("Accept", "text/event-stream")
		for _, request := range []*http.Request{accepting, api.ExecRequest(h.Exec{Script: text, Stream: true})} {
			a := api.Do(request)
			got, last := map[string]string{}, ""
			var data struct {
				Text     string
				ExitCode int
			}
			for event := range strings.SplitSeq(strings.TrimSuffix(a.Body, "\n\n"), "\n\n") {
				name, line, _ := strings.Cut(strings.TrimPrefix(event, "event: "), "\ndata: ")
				w.Must(json.Unmarshal([]byte(line), &data))
				got[name], last = got[name]+data.Text, name
			}
			if got["stdout"] != "€\n"+strings.Repeat("€😀\n", 200000) || got["stderr"] != "oops\n" || last != "exit" || data.ExitCode != 3 {
				t.Errorf("%.300q ... %s %+v", got["stdout"], last, data)
			}
		}

		live := post(w, api, h.Exec{Script: "echo early; sleep 100", Stream: true})
		for seen := ""; !strings.Contains(seen, `{"text":"early\n"}`); {
			piece := make([]byte, 1024)
			n, err := live.Read(piece)
			w.Must(err)
			seen += string(piece[:n])
		}
	})
}
