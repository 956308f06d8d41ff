package sockets

import (
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	h "zuno/pkg/tests/internal/harness"
)

// passOff puts the host's file in place of its own, and listens.
const passOff = `python3 -c 'import os, socket
own = socket.socket(socket.AF_UNIX)
own.bind("own")
os.rename("s", "own")
own.listen()
os.rename("own", "s")'`

// A server that has bound its socket may listen at any instant, so the broker must
// never try it. Even a refused connect sets the file's access time, so no race need be won.
func TestTheBrokerNeverTriesAHostsSocketThatIsStarting(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		path := w.Path("s")
		server, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		w.Must(err)
		defer func() { _ = unix.Close(server) }()
		w.Must(unix.Bind(server, &unix.SockaddrUnix{Name: path}))
		w.Own(path)
		w.Must(os.Chtimes(path, time.Unix(1, 0), time.Time{}))
		tried := func() bool {
			var stat unix.Stat_t
			w.Must(unix.Stat(path, &stat))
			return stat.Atim.Sec != 1
		}
		if run(w, brokered, "", passOff).Want(0, ""); tried() {
			t.Error("the broker tried to connect to the host's socket")
		}
		if run(w, unconfined, "", "testaid send unix s").WantCode(1); !tried() {
			t.Skip("this file system keeps no access times")
		}
	})
}
