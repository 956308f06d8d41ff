package explain

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"

	h "zuno/pkg/tests/internal/harness"
)

// host is a world with servers of its own. Names under .test lead nowhere but to its
// upstream proxy, which serves $OUTSIDE/www for them, and passes tunnels to sshd.
type host struct {
	*h.World
	// strays counts the connections to what no hint should open.
	strays atomic.Int64
	sshd   func(net.Conn)
}

// privateEtc gives the user an account, which ssh needs, and leaves the resolver no server to ask.
const privateEtc = `for name in hosts nsswitch.conf passwd ssh; do mount --bind "$ETC/$name" /etc/$name; done`

func giveEtc(w *h.World) {
	w.Env["ETC"] = w.Path("$OUTSIDE/etc")
	w.Write("$ETC/hosts", "127.0.0.1 localhost\n")
	w.Write("$ETC/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
	w.Write("$ETC/passwd", fmt.Sprintf("me:x:%d:%d::%s:/bin/sh\n", w.User.UID, w.User.GID, w.Home))
	// These are root's, and laid out as on Fedora and with systemd.
	ssh := w.Path("$ETC/ssh")
	w.Must(os.MkdirAll(ssh+"/ssh_config.d", 0o755))
	w.Must(os.WriteFile(ssh+"/ssh_config", []byte("Include /etc/ssh/ssh_config.d/*.conf\nHost other\n  Port 2\n"), 0o644))
	w.Must(os.WriteFile(ssh+"/linked", []byte("Include nested\n"), 0o644))
	w.Must(os.WriteFile(ssh+"/nested", []byte("ConnectionAttempts 1\nServerAliveInterval 77\n"), 0o644))
	w.Must(os.Symlink("../linked", ssh+"/ssh_config.d/20-linked.conf"))
}

func newHost(w *h.World) *host {
	h.NeedRoot(w.T)
	on := &host{World: w}
	giveEtc(w)
	files := http.FileServer(http.Dir(w.Path("$OUTSIDE/www")))
	web := http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, "stray") {
			on.strays.Add(1)
		} else if r.Method != http.MethodConnect {
			files.ServeHTTP(out, r)
		} else if conn, _, err := http.NewResponseController(out).Hijack(); err == nil && r.Host == "git.test:22" {
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
			on.sshd(conn)
		}
	})
	for name, address := range map[string]string{
		"UPSTREAM": "127.0.0.1:0", "WEB": "127.0.0.1:0", "STRAY": "127.0.0.1:0", "SOCKET": "$OUTSIDE/web.sock", "STRAY_SOCKET": "$OUTSIDE/stray.sock",
	} {
		server := &http.Server{Handler: web}
		listener := on.listen(name, address)
		go func() { _ = server.Serve(listener) }()
		w.T.Cleanup(func() { _ = server.Close() })
	}
	go serveEach(on.listen("PG", "127.0.0.1:0"), greetLikePostgres)
	w.Env["http_proxy"], w.Env["no_proxy"] = "http://127.0.0.1:"+w.Env["UPSTREAM"], "127.0.0.1,localhost,::1"
	w.Env["https_proxy"] = w.Env["http_proxy"]
	w.Write("$OUTSIDE/www/file", "hello")
	return on
}

// listen names the port, or the socket's path, in a variable.
func (on *host) listen(name, address string) net.Listener {
	network := "tcp"
	if address = on.Expand(address); address[0] == '/' {
		network = "unix"
	}
	listener, err := net.Listen(network, address)
	on.Must(err)
	on.T.Cleanup(func() { _ = listener.Close() })
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok {
		address = strconv.Itoa(tcp.Port)
	} else {
		on.Own(address)
	}
	on.Env[name] = address
	return listener
}

func serveEach(listener net.Listener, serve func(net.Conn)) {
	for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
		go serve(conn)
	}
}

// greetLikePostgres declines encryption, and lets anybody in.
func greetLikePostgres(conn net.Conn) {
	defer conn.Close()
	const encryptionRequest = 8
	for size := uint32(0); binary.Read(conn, binary.BigEndian, &size) == nil; {
		if _, _ = io.CopyN(io.Discard, conn, int64(size)-4); size != encryptionRequest {
			_, _ = io.WriteString(conn, "R\x00\x00\x00\x08\x00\x00\x00\x00Z\x00\x00\x00\x05I")
			_, _ = io.Copy(io.Discard, conn)
			return
		}
		_, _ = io.WriteString(conn, "N")
	}
}

// shell runs a script outside any sandbox.
func (on *host) shell(script string, args ...string) h.Result {
	return on.Start(on.CommandOnHost(privateEtc, append([]string{"sh", "-c", script}, args...)...)).Wait()
}

// run goes through a shell, as a user who pastes the flags would.
func (on *host) run(flags, script string) h.Result {
	return on.shell("zuno run "+flags+` -c "$0"`, script)
}

// startSSH gives the user an agent with a key, and git.test a real sshd that takes
// the key and holds the repository $REMOTE.
func (on *host) startSSH() {
	far := h.NewWorld(on.T, h.OrdinaryUser())
	giveEtc(far)
	on.Env["SSH_AUTH_SOCK"], on.Env["REMOTE"] = on.TempDir("/tmp")+"/agent", "me@git.test:"+far.Path("$OUTSIDE/remote.git")
	on.Start(on.Command("ssh-agent", "-D", "-s", "-a", on.Env["SSH_AUTH_SOCK"])).Expect("SSH_AUTH_SOCK=")
	on.shell(`mkdir -m 700 ~/.ssh && ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519 && ssh-add -q ~/.ssh/id_ed25519`).WantCode(0)
	far.Write("$OUTSIDE/authorized", on.Read("$HOME/.ssh/id_ed25519.pub"))
	(&host{World: far}).shell(`cd $OUTSIDE && ssh-keygen -q -t ed25519 -N '' -f key && git init -q --bare remote.git`).WantCode(0)
	far.Write("$OUTSIDE/config", far.Expand("HostKey $OUTSIDE/key\nAuthorizedKeysFile $OUTSIDE/authorized\nStrictModes no\nAuthenticationMethods publickey\nKexAlgorithms curve25519-sha256\n"))
	on.Write("$HOME/.ssh/known_hosts", "git.test "+far.Read("$OUTSIDE/key.pub"))
	on.sshd = func(conn net.Conn) {
		defer conn.Close()
		if file, err := conn.(*net.TCPConn).File(); err == nil {
			defer file.Close()
			cmd := far.CommandOnHost(privateEtc, "/usr/sbin/sshd", "-i", "-e", "-f", far.Path("$OUTSIDE/config"))
			cmd.Stdin, cmd.Stdout = file, file
			_ = cmd.Run() // the client sees how it went
		}
	}
}
