package proxy

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"zuno/pkg/policy"
)

func (p pipeEnd) SetWriteDeadline(t time.Time) error { return p.out.SetWriteDeadline(t) }

// queue is a listener in memory.
type queue struct {
	net.Listener
	waiting chan net.Conn
}

func (q queue) Accept() (net.Conn, error) {
	if conn, ok := <-q.waiting; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func TestConnectionsPastTheCapWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		listener := queue{waiting: make(chan net.Conn, maxConnections+2)}
		for range cap(listener.waiting) {
			_, far := pipe()
			listener.waiting <- far
		}
		close(listener.waiting)
		var served atomic.Int64
		release := make(chan struct{})
		defer close(release)
		go Serve(t.Context(), listener, func(context.Context, Conn) {
			served.Add(1)
			<-release
		})
		for want := int64(maxConnections); want <= maxConnections+1; want++ {
			if synctest.Wait(); served.Load() != want {
				t.Errorf("%d were served, want %d", served.Load(), want)
			}
			release <- struct{}{}
		}
	})
}

// The clock is a fake one.
func TestStalledClientsAreDropped(t *testing.T) {
	const get = "GET http://a.test/ HTTP/1.1\r\n"
	for name, c := range map[string]struct {
		input, drip string
		reads       bool
		limit       time.Duration
	}{
		"silent":      {"", "", true, headTimeout},
		"slow head":   {get + "A: ", "b", true, headTimeout},
		"SOCKS":       {"\x05\x01\x00\x05", "", true, headTimeout},
		"kept alive":  {get + "\r\n", "", true, headTimeout},
		"half a body": {get + "Transfer-Encoding: chunked\r\n\r\n5\r\nab", "", true, 2 * idleTimeout},
		"never reads": {get + "\r\n", "", false, idleTimeout},
	} {
		synctest.Test(t, func(t *testing.T) {
			rules, _ := NewRules(policy.Policy{AllowedDomains: []string{"a.test"}})
			client, far := pipe()
			go func() {
				_, err := io.WriteString(client, c.input)
				for ; err == nil && c.drip != ""; _, err = io.WriteString(client, c.drip) {
					time.Sleep(time.Second)
				}
			}()
			if c.reads {
				go func() { _, _ = io.Copy(io.Discard, client) }()
			}
			start := time.Now()
			(&Proxy{Rules: rules, Network: new(fakeNetwork)}).Handle(t.Context(), far)
			if took := time.Since(start); took < headTimeout || took > c.limit+lingerTimeout {
				t.Errorf("%s: dropped after %v, want about %v", name, took, c.limit)
			}
			_ = far.Close()
			time.Sleep(time.Minute)
		})
	}
}
