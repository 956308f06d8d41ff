package serve

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func statusOn(w *h.World, conn net.Conn) int {
	w.T.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	w.Must(err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestOversizedRequests(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := w.Serve()
		if status := statusOn(w, dial(w, api, header(api, 1<<40))); status != 413 {
			t.Errorf("a declared length gets %d", status)
		}
		chunked := api.ExecRequest(h.Exec{Script: "true", Stdin: strings.Repeat("x", 8<<20)})
		chunked.ContentLength = -1
		wantError(t, api.Do(chunked), 413, "body_too_large")
		if status := statusOn(w, dial(w, api, "GET /healthz HTTP/1.1\r\nX: "+strings.Repeat("x", 32<<10))); status != 431 {
			t.Errorf("a long header gets %d", status)
		}
		wantOutput(t, api.Exec(h.Exec{Script: "wc -c", Stdin: strings.Repeat("x", 8e6)}), 0, "8000000\n")
	})
}

func TestStalledClients(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := w.Serve()
		long := api.Begin(api.ExecRequest(script("touch long; " + untilGo)))
		w.AwaitFiles("long")
		silent, midHeader, midBody := dial(w, api, ""), dial(w, api, "POST /v1/exec HT"), dial(w, api, header(api, 100)+"{")
		post(w, api, h.Exec{Script: holding("unread") + "yes", Stream: true})
		w.AwaitFiles("unread.up")

		if status := statusOn(w, midBody); status != 408 {
			t.Errorf("a stalled body gets %d", status)
		}
		for _, conn := range []net.Conn{silent, midHeader} {
			_, err := io.ReadAll(conn)
			w.Must(err)
		}
		w.Eventually("the command that nobody reads to end", func() bool { return !held(w, "unread") })
		w.Write("go", "")
		wantOutput(t, long(), 0, "finished\n")
	})
}

func TestClientLeaves(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := w.Serve()
		bystander := api.Begin(api.ExecRequest(script(untilGo)))
		for _, stream := range []bool{false, true} {
			name := strconv.FormatBool(stream)
			conn := post(w, api, h.Exec{Script: holding(name) + "setsid sleep 100 & sleep 100", Stream: stream})
			if w.AwaitFiles(name + ".up"); !held(w, name) {
				t.Fatal("the command ended early")
			}
			w.Must(conn.Close())
			w.Eventually("the command's tree to end", func() bool { return !held(w, name) })
		}
		w.Write("go", "")
		wantOutput(t, bystander(), 0, "finished\n")
	})
}

func TestPushBack(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := w.Serve()
		w.Write("gate", "")
		gate := w.Open("gate", os.O_RDONLY)
		w.Must(syscall.Flock(int(gate.Fd()), syscall.LOCK_EX))
		var running []func() h.Answer
		for i := range 64 {
			running = append(running, api.Begin(api.ExecRequest(script(fmt.Sprintf(": > up%d; flock -s gate echo %[1]d", i)))))
		}
		for i := range running {
			w.AwaitFiles(fmt.Sprint("up", i))
		}
		full := api.Exec(script("touch ran"))
		if wantError(t, full, 429, "too_many_requests"); full.Header.Get("Retry-After") == "" || w.Exists("ran") {
			t.Error(full.Header)
		}
		wantOutput(t, api.Do(api.Request("GET", "/healthz", "")), 0, "")
		w.Must(gate.Close())
		for i, wait := range running {
			wantOutput(t, wait(), 0, fmt.Sprintln(i))
		}
		wantOutput(t, api.Exec(script("true")), 0, "")
	})
}

func TestConnectionLimit(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api := w.Serve()
		first := dial(w, api, "")
		for range 511 {
			dial(w, api, "")
		}
		if status := statusOn(w, dial(w, api, "")); status != 503 {
			t.Errorf("one too many gets %d", status)
		}
		w.Must(first.Close())
		w.Eventually("room for another", func() bool {
			return statusOn(w, dial(w, api, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")) == 200
		})
	})
}

func beginDrain(w *h.World, api *h.API) {
	w.T.Helper()
	api.Signal(syscall.SIGTERM)
	w.Eventually("the server to stop listening", func() bool {
		conn, err := net.Dial(api.Network, api.Address)
		if err == nil {
			w.Must(conn.Close())
		}
		return err != nil
	})
}

func TestDrain(t *testing.T) {
	h.EachNamed(t, "requests finish", func(t *testing.T, w *h.World) {
		api := w.Serve("--listen", "unix:"+w.Outside+"/s")
		wait := api.Begin(api.ExecRequest(script(holding("lock") + "sleep 100 & " + untilGo)))
		w.AwaitFiles("lock.up")
		beginDrain(w, api)
		w.Write("go", "")
		wantOutput(t, wait(), 0, "finished\n")
		if api.Wait().WantCode(0); held(w, "lock") {
			t.Error("a background process outlived the server")
		}
	})
	h.EachNamed(t, "time runs out", func(t *testing.T, w *h.World) {
		api := w.Serve("--drain", "100ms")
		wait := api.Begin(api.ExecRequest(script(holding("lock") + "sleep 100")))
		w.AwaitFiles("lock.up")
		api.Stop().WantCode(0)
		if a := wait(); !a.Cancelled || a.ExitCode != 143 || held(w, "lock") {
			t.Error(a.Body)
		}
	})
	h.EachNamed(t, "second signal", func(t *testing.T, w *h.World) {
		api := w.Serve("--drain", "1h", "--listen", "unix:"+w.Outside+"/s")
		post(w, api, script("trap '' TERM; "+holding("lock")+"sleep 100"))
		w.AwaitFiles("lock.up")
		beginDrain(w, api)
		if api.Stop().WantCode(143); held(w, "lock") || w.Exists(api.TokenFile) {
			t.Error("the command or the token outlived the server")
		}
	})
}

func TestAsInit(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		// The server inherits a child that it knows nothing of.
		api := w.ServeBy(w.CommandAsInit("sh", "-c", "("+untilGo+" >&2) & echo $! > orphan; exec zuno serve"))
		entry := fmt.Sprintf("/proc/%d/root/proc/%s", api.PID, strings.TrimSpace(w.Read("orphan")))
		if !w.Exists(entry) {
			t.Fatal("there is no orphan to reap")
		}
		w.Write("go", "")
		w.Eventually("the orphan to be reaped", func() bool { return !w.Exists(entry) })
		wantOutput(t, api.Exec(script("exit 3")), 3, "")
		if body := api.Do(api.Request("GET", "/v1/sandbox", "")).Body; !strings.Contains(body, `"ready":true`) {
			t.Error(body)
		}
		api.Stop().WantCode(0)
	})
}
