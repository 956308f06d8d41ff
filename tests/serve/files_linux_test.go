package serve

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func get(api *h.API, path string) h.Answer {
	return api.Do(api.Request(http.MethodGet, "/v1/files/"+path, ""))
}

func put(api *h.API, path, content string) h.Answer {
	return api.Do(api.Request(http.MethodPut, "/v1/files/"+path, content))
}

func TestFilesAreExactWhereOutputIsRedacted(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		content := "\uFEFF\x00\xff\r\ntoken ghp" + "_" + strings.Repeat("a1B2", 9) + "\n"
		api := w.Serve()
		if a := put(api, "new%20dir/a%3F", content); a.Status != http.StatusNoContent || w.Read("new dir/a?") != content {
			t.Errorf("PUT gave %d %s", a.Status, a.Body)
		}
		for _, path := range []string{"new%20dir/a%3F", w.Workspace + "/new%20dir/a%3F"} {
			if a := get(api, path); a.Status != http.StatusOK || a.Body != content {
				t.Errorf("GET gave %d %q", a.Status, a.Body)
			}
		}
		shown := api.Exec(script("tail -n 1 new*/a* >&2"))
		if !shown.Redacted || api.Exec(script("echo plain")).Redacted {
			t.Errorf("only this should say that it was redacted: %s", shown.Body)
		}
		if events := api.Exec(h.Exec{Script: "cat new*/a*", Stream: true}).Body; !strings.Contains(events, `"redacted":true`) {
			t.Errorf("the stream does not say so: %s", events)
		}
		wantError(t, api.Exec(h.Exec{Script: "cat > copy", Stdin: shown.Stderr}), 400, "invalid_command")
		if log := w.Run("zuno", "audit", "list").Stdout; !strings.Contains(log, "write ") || !strings.Contains(log, "read ") {
			t.Errorf("the log is %s", log)
		}
	})
}

func TestFilesObeyThePolicy(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("zuno.json", `{"sandbox": {"hiddenPaths": ["hidden"]}, "permission": {"rules": {"read": {"*.log": "deny"}, "edit": {"*.lock": "ask"}}}}`)
		w.Shell(`mkdir dir; touch hidden a.log; ln -s hidden link; ln -s "$OUTSIDE/file" out; mkfifo fifo`)
		api := w.Serve()
		for _, path := range []string{"hidden", "link", "a.log", api.TokenFile, "/proc/self/environ"} {
			wantError(t, get(api, path), 403, "permission_denied")
		}
		for _, path := range []string{"hidden", "zuno.json", "out", "../file", w.Outside + "/file", "new?agent=plan"} {
			wantError(t, put(api, path, "x"), 403, "permission_denied")
		}
		wantError(t, put(api, "a.lock", "x"), 403, "approval_required")
		wantError(t, put(api, "what?", "x"), 400, "invalid_request")
		wantError(t, get(api, "missing"), 404, "not_found")
		for _, path := range []string{"", "dir", "dir/", "fifo", "a%00"} {
			wantError(t, get(api, path), 422, "invalid_path")
			wantError(t, put(api, path, "x"), 422, "invalid_path")
		}
		wantError(t, api.Do(api.Request(http.MethodDelete, "/v1/files/a.log", "")), 405, "method_not_allowed")
		if api.Token = "wrong"; get(api, "zuno.json").Status != http.StatusUnauthorized || w.Exists("$OUTSIDE/file") {
			t.Error("a file was read with no token, or written outside")
		}
	})
}

func TestAnUploadThatIsCutOffChangesNothing(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("dir/file", "old")
		api := w.Serve()
		start := func(length int) string {
			return strings.Replace(header(api, length), "POST /v1/exec", "PUT /v1/files/dir/file", 1) + "new"
		}
		conn := dial(w, api, start(100))
		w.Eventually("the upload to begin", func() bool { return len(w.List("dir")) == 2 })
		w.Must(conn.Close())
		w.Eventually("it to be cleared away", func() bool { return len(w.List("dir")) == 1 })
		response, err := http.ReadResponse(bufio.NewReader(dial(w, api, start(1<<30+1))), nil)
		w.Must(err)
		defer response.Body.Close()
		if response.StatusCode != http.StatusRequestEntityTooLarge || w.Read("dir/file") != "old" {
			t.Errorf("got %s, and the file holds %q", response.Status, w.Read("dir/file"))
		}
	})
}

// Python's clients, among others, read nothing until they have sent everything.
func TestARefusalReachesAClientThatIsStillSending(t *testing.T) {
	w := h.NewWorld(t, h.OrdinaryUser())
	api, body := w.Serve(), strings.Repeat(" ", 30<<20)
	head := header(api, len(body))
	for _, c := range []struct {
		status  int
		request []string
	}{
		{413, []string{head, body}},
		{413, []string{strings.Replace(head, fmt.Sprint("Content-Length: ", len(body)), "Transfer-Encoding: chunked", 1), fmt.Sprintf("%x\r\n", len(body)), body, "\r\n0\r\n\r\n"}},
		{401, []string{strings.Replace(head, api.Token, "wrong", 1), body}},
	} {
		response, err := http.ReadResponse(bufio.NewReader(dial(w, api, strings.Join(c.request, ""))), nil)
		w.Must(err)
		answer, err := io.ReadAll(response.Body)
		if w.Must(response.Body.Close()); err != nil || response.StatusCode != c.status {
			t.Errorf("want %d, got %s %s: %v", c.status, response.Status, answer, err)
		}
	}
}

func TestLargeRequestsAtOnceStayUnder200MB(t *testing.T) {
	w := h.NewWorld(t, h.OrdinaryUser())
	api, large := w.Serve(), strings.Repeat("some text ", 800_000)
	// Each waits for the rest with both of its outputs full.
	const loud = "yes | head -c 1500000; yes | head -c 1500000 >&2; touch up.$$; until [ -e go ]; do sleep 0.5; done"
	var outputs, inputs []func() h.Answer
	for range 50 {
		outputs = append(outputs, api.Begin(api.ExecRequest(script(loud))))
	}
	w.Eventually("the outputs to fill", func() bool {
		return len(slices.DeleteFunc(w.List("."), func(name string) bool { return !strings.HasPrefix(name, "up.") })) == 50
	})
	body := `{"script": "wc -c", "stdin": "` + large + `"}`
	for range 13 {
		inputs = append(inputs, api.Begin(api.Request(http.MethodPost, "/v1/exec", body)))
	}
	huge := strings.Repeat(large, 8)
	if put(api, "huge", huge); get(api, "huge").Body != huge {
		t.Error("a file did not come back the same")
	}
	w.Write("go", "")
	var answers []h.Answer
	for _, wait := range inputs {
		answers = append(answers, wait())
	}
	for _, a := range answers {
		if a.Status == http.StatusTooManyRequests { // on a busy machine, nothing may have ended in time
			a = api.Do(api.Request(http.MethodPost, "/v1/exec", body))
		}
		wantOutput(t, a, 0, "8000000\n")
	}
	for _, wait := range outputs {
		if a := wait(); !a.Truncated || a.Stdout != a.Stderr || strings.Trim(a.Stdout, "y\n") != "[zuno: 451424 bytes left out]" || len(a.Stdout) < 1<<20 {
			t.Errorf("got %.300s", a.Body)
		}
	}
	peak := api.PeakMemory()
	if t.Logf("the peak was %d MB", peak/1e6); peak > 200e6 {
		t.Error("that is too much")
	}
}
