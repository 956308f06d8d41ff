package httpapi

import (
	"cmp"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// listener bounds the number of connections, and how long each may stall a write.
type listener struct {
	net.Listener
	url      string
	exposure exposure
	host     string // as the operator wrote it, for TCP
	socket   string // the path, for a Unix socket
	made     fs.FileInfo
	open     atomic.Int32
}

func listen(address string) (*listener, error) {
	open := listenTCP
	where, isSocket := strings.CutPrefix(address, "unix:")
	if isSocket {
		open = listenUnix
	}
	l, err := open(where)
	if err != nil {
		return nil, policy.Errorf(policy.UsageError, "cannot listen on %s: %v", flags.Quote(address), err).
			Hint("give --listen a free HOST:PORT (port 0 picks one), or unix:PATH with an unused path of at most 100 bytes")
	}
	return l, nil
}

func listenTCP(address string) (*listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	network := "tcp"
	if ip, _ := netip.ParseAddr(host); ip.Is4() {
		network = "tcp4" // or 0.0.0.0 would take IPv6 too
	}
	inner, err := net.Listen(network, net.JoinHostPort(host, port))
	if err != nil {
		return nil, err
	}
	bound := *inner.Addr().(*net.TCPAddr)
	l := &listener{Listener: inner, host: cmp.Or(host, "localhost")}
	if !bound.IP.IsLoopback() {
		l.exposure = onNetwork
	}
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	l.url = "http://" + bound.String()
	return l, nil
}

func listenUnix(path string) (*listener, error) {
	if path == "" || path[0] == '@' {
		return nil, errors.New("a socket needs a path, whose permissions protect it")
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := removeStale(path); err != nil {
		return nil, err
	}
	restore := keepFilesPrivate()
	inner, err := net.ListenUnix("unix", &net.UnixAddr{Name: path})
	restore()
	if err != nil {
		return nil, err
	}
	inner.SetUnlinkOnClose(false)
	made, _ := os.Lstat(path) // a failure leaves nothing to remove
	return &listener{Listener: inner, url: "unix:" + path, exposure: onSocket, socket: path, made: made}, nil
}

// removeStale removes a socket that nobody listens on, and nothing else.
func removeStale(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return nil // binding reports any fault
	}
	if info.Mode().Type() != fs.ModeSocket {
		return errors.New("something other than a socket is there")
	}
	conn, err := net.DialTimeout("unix", path, ioTimeout)
	if errors.Is(err, syscall.ECONNREFUSED) {
		return os.Remove(path)
	}
	if err == nil {
		_ = conn.Close()
		return errors.New("another server is listening there")
	}
	return err
}

// removeSocket leaves alone whatever has taken the socket's place.
func (l *listener) removeSocket() {
	if now, err := os.Lstat(l.socket); err == nil && os.SameFile(now, l.made) {
		_ = removeStale(l.socket) // the next server tries again
	}
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		accepted, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &conn{halfCloser: accepted.(halfCloser), release: sync.OnceFunc(func() { l.open.Add(-1) })}
		if l.open.Add(1) <= maxConnections {
			return c, nil
		}
		_, _ = c.Write([]byte("HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"))
		_ = c.Close()
	}
}

// halfCloser lets net/http finish a refusal to a client that is still sending.
type halfCloser interface {
	net.Conn
	CloseWrite() error
}

type conn struct {
	halfCloser
	release func()
}

// Write gives each piece its own deadline, so a response may take any time as
// long as the client keeps reading.
func (c *conn) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, 32<<10) {
		if err := c.SetWriteDeadline(time.Now().Add(ioTimeout)); err != nil {
			return written, err
		}
		n, err := c.halfCloser.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func (c *conn) Close() error {
	c.release()
	return c.halfCloser.Close()
}
