package serve

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

func script(text string) h.Exec { return h.Exec{Script: text} }

func wantOutput(t *testing.T, a h.Answer, code int, stdout string) {
	t.Helper()
	if a.Status != http.StatusOK || a.ExitCode != code || a.Stdout != stdout {
		t.Errorf("want exit %d and %q, got %d %.2000s", code, stdout, a.Status, a.Body)
	}
}

func wantError(t *testing.T, a h.Answer, status int, code string) {
	t.Helper()
	if a.Status != status || a.Error.Code != code || a.Error.Detail == "" || len(a.Error.Hints) == 0 {
		t.Errorf("want %d %s with a hint, got %d %.2000s", status, code, a.Status, a.Body)
	}
	if status == 401 && strings.Contains(strings.Join(a.Error.Hints, " "), "REDACTED") {
		t.Errorf("the hint was taken for a credential: %s", a.Body)
	}
}

// dial opens a connection and sends text on it.
func dial(w *h.World, api *h.API, text string) net.Conn {
	w.T.Helper()
	conn, err := net.Dial(api.Network, api.Address)
	w.Must(err)
	w.T.Cleanup(func() { _ = conn.Close() })
	w.Must(conn.SetDeadline(time.Now().Add(h.Patience)))
	_, err = io.WriteString(conn, text)
	w.Must(err)
	return conn
}

// post sends a command on a connection that nobody reads.
func post(w *h.World, api *h.API, command h.Exec) net.Conn {
	w.T.Helper()
	var text strings.Builder
	w.Must(api.ExecRequest(command).Write(&text))
	return dial(w, api, text.String())
}

func header(api *h.API, length int) string {
	return fmt.Sprintf("POST /v1/exec HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", api.Token, length)
}

// holding is the start of a script whose every process holds a lock on the file name.
func holding(name string) string { return "exec 9>" + name + "; flock 9; touch " + name + ".up; " }

// held reports whether any such process is alive.
func held(w *h.World, name string) bool {
	file, err := os.Open(w.Path(name))
	w.Must(err)
	defer file.Close()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil
}

const untilGo = "until [ -e go ]; do sleep 0.05; done; echo finished"
