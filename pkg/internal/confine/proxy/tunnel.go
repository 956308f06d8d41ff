package proxy

import (
	"context"
	"errors"
	"io"
	"net/netip"
	"os"
	"time"

	"zuno/pkg/internal/text/domain"
	"zuno/pkg/policy"
)

// Tunnel is a client for programs in a sandbox, such as ssh, that can use a
// command in place of a connection. It returns when the server has finished.
func Tunnel(ctx context.Context, host, port string, in io.Reader, out io.Writer) error {
	number, _ := policy.ParsePort(port) // the proxy refuses zero
	target, err := domain.ParseHost(host, number)
	if err != nil {
		return err
	}
	upstreams, err := ReadUpstreams(os.Getenv)
	via := upstreams.tunnel
	if err != nil || via == nil || !via.Addr.IsLoopback() {
		return errors.New("HTTPS_PROXY no longer names Zuno's proxy")
	}
	conn, err := Host{}.Dial(ctx, netip.AddrPortFrom(via.Addr, via.Port))
	if err != nil {
		return err
	}
	defer closeWith(ctx, conn)()
	server := newServer(conn)
	if err := via.connect(server, target); err != nil {
		return err
	}
	_ = server.SetDeadline(time.Time{})
	go func() {
		_, _ = io.Copy(conn, in) // a failure also ends the other direction
		_ = conn.CloseWrite()
	}()
	_, err = io.Copy(out, server.in)
	return err
}
