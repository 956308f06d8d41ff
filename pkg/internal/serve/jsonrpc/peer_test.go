package jsonrpc

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
)

func withMethods(p *Peer) *Peer {
	Handle(p, "echo", func(_ context.Context, words []string) ([]string, error) { return words, nil })
	Handle(p, "fail", func(context.Context, Empty) (Empty, error) { return Empty{}, io.ErrNoProgress })
	Handle(p, "wait", func(ctx context.Context, _ Empty) (string, error) {
		<-ctx.Done()
		return context.Cause(ctx).Error(), nil
	})
	Listen(p, "cancel", func(ids [1]ID) { p.Cancel(ids[0]) })
	return p
}

// talk serves a peer, and returns a function that sends it text and reads one line back.
func talk(t *testing.T) func(string) string {
	in, feed := io.Pipe()
	replies, out := io.Pipe()
	go func() { _ = withMethods(NewPeer(out)).Serve(t.Context(), in) }()
	t.Cleanup(func() { _, _ = feed.Close(), replies.Close() })
	reader := bufio.NewReader(replies)
	return func(text string) string {
		_, _ = io.WriteString(feed, text+"\n")
		line, _ := reader.ReadString('\n')
		return line
	}
}

func TestEachLineIsAnsweredAndTheConnectionGoesOn(t *testing.T) {
	exchange := talk(t)
	const echo = `{"jsonrpc":"2.0","id":%s,"method":"echo","params":["%s"]}`
	fits := strings.Repeat("x", MaxMessageSize-len(fmt.Sprintf(echo, "8", "")))
	for _, c := range [][2]string{
		{fmt.Sprintf(echo, "12345678901234567890123", "<"), `"id":12345678901234567890123,"result":["<"]`},
		{fmt.Sprintf(echo, `"\u0031<"`, "") + "\r", `"id":"\u0031<","result"`},
		{"\n \n" + fmt.Sprintf(echo, "1.0", ""), `"id":1.0,"result"`},
		{fmt.Sprintf(echo, "8", fits), `"id":8,"result"`},
		{fmt.Sprintf(echo, "8", fits+"x"), `"id":8,"error":{"code":-32600`},
		{fmt.Sprintf(echo, "{}", ""), `"id":null,"error":{"code":-32600`},
		{`{"jsonrpc":"2.0","id":0,"method":"echo"}`, `"id":0,"result":null`},
		{`{"jsonrpc":"2.0","id":2,"method":"echo","params":{}}`, `"id":2,"error":{"code":-32602`},
		{`{"jsonrpc":"2.0","id":3,"method":"fail"}`, `"id":3,"error":{"code":-32603`},
		{`{"jsonrpc":"2.0","method":"other"}` + "\n" + `{"jsonrpc":"2.0","id":4,"method":"other"}`, `"id":4,"error":{"code":-32601`},
		{`{"jsonrpc":"2.0","id":null,"error":{"code":1}}` + "\n" + `{"id":5,"method":"echo"}`, `"id":5,"error":{"code":-32600`},
		{`{"jsonrpc":"2.0","id":6,"method":`, `"id":6,"error":{"code":-32700`},
		{"hello", `"id":null,"error":{"code":-32700`},
		{"[]", "batches"},
	} {
		if got := exchange(c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("%.80s: got %.200s, want %s", c[0], got, c[1])
		}
	}
}

func TestAFullPeerRefusesAndStillHearsCancellations(t *testing.T) {
	exchange := talk(t)
	const wait = `{"jsonrpc":"2.0","id":%d,"method":"wait"}`
	var requests []string
	for id := range MaxRequests + 1 {
		requests = append(requests, fmt.Sprintf(wait, id))
	}
	for _, c := range [][2]string{
		{strings.Join(requests, "\n"), fmt.Sprintf(`"id":%d,"error":{"code":%d`, MaxRequests, Busy)},
		{requests[3], "still running"},
		{`{"jsonrpc":"2.0","method":"cancel","params":["6"]}` + "\n" + `{"jsonrpc":"2.0","method":"cancel","params":[7]}`, `"id":7,"result":"` + ErrCancelled.Error()},
		{`{"jsonrpc":"2.0","id":7,"method":"echo"}`, `"id":7,"result"`},
	} {
		if got := exchange(c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("got %s, want %s", got, c[1])
		}
	}
}

func TestTwoPeers(t *testing.T) {
	nearIn, farOut := io.Pipe()
	farIn, nearOut := io.Pipe()
	near, far := withMethods(NewPeer(nearOut)), NewPeer(farOut)
	var heard, want []int
	Listen(far, "count", func(n [1]int) { heard = append(heard, n[0]) })
	Handle(far, "relay", func(ctx context.Context, words []string) ([]string, error) {
		return Call[[]string](ctx, far, "echo", words)
	})
	ctx, giveUp := context.WithCancel(t.Context())
	cancelled := make(chan error)
	Handle(far, "linger", func(ctx context.Context, _ Empty) (Empty, error) {
		giveUp()
		<-ctx.Done()
		cancelled <- context.Cause(ctx)
		return Empty{}, ErrNoReply
	})
	near.Abandoned = far.Cancel
	var serving, calls sync.WaitGroup
	serving.Go(func() { _ = near.Serve(t.Context(), nearIn) })
	serving.Go(func() { _ = far.Serve(t.Context(), farIn) })

	for n := range 100 {
		want = append(want, n)
		if err := Notify(near, "count", []int{n}); err != nil {
			t.Fatal(err)
		}
		calls.Go(func() {
			words := []string{fmt.Sprint(n)}
			if got, err := Call[[]string](t.Context(), near, "relay", words); !slices.Equal(got, words) {
				t.Errorf("call %d got %q, %v", n, got, err)
			}
		})
	}
	if calls.Wait(); !slices.Equal(heard, want) {
		t.Errorf("heard %v", heard)
	}
	if _, err := Call[Empty](ctx, near, "linger", Empty{}); !errors.Is(err, context.Canceled) || !errors.Is(<-cancelled, ErrCancelled) {
		t.Errorf("an abandoned call: %v", err)
	}
	_, err := Call[Empty](t.Context(), near, "other", Empty{})
	if fault, _ := errors.AsType[*Error](err); fault == nil || fault.Code != MethodNotFound {
		t.Errorf("an unknown method: %v", err)
	}
	_, _ = nearOut.Close(), farOut.Close()
	serving.Wait()
	if _, err := Call[Empty](t.Context(), near, "relay", Empty{}); err == nil || len(near.waiting) > 0 {
		t.Errorf("a call after the end: %v, with %d waiting", err, len(near.waiting))
	}
}

func TestServeEndsThoughNobodyReads(t *testing.T) {
	unread, out := io.Pipe()
	defer unread.Close()
	p := NewPeer(out)
	Handle(p, "ask", func(ctx context.Context, _ Empty) (Empty, error) { return Call[Empty](ctx, p, "question", Empty{}) })
	if err := p.Serve(t.Context(), strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ask"}`)); err != nil {
		t.Error(err)
	}
}

func FuzzServe(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":"a","method":"echo","params":["b"]}` + "\n" + `{"id":1,"result":`)
	f.Add(`{"jsonrpc":"2.0","id":-1e3,"method":"wait"}` + "\n" + `{"jsonrpc":"2.0","method":"cancel","params":[-1e3]}`)
	f.Add("null\n[1]\n\xff\n{\"id\":true}")
	f.Fuzz(func(t *testing.T, input string) {
		var out bytes.Buffer
		if err := withMethods(NewPeer(&out)).Serve(t.Context(), strings.NewReader(input)); err != nil {
			t.Fatal(err)
		}
		if strings.Count(out.String(), "\n") > strings.Count(input, "\n")+1 {
			t.Errorf("more replies than lines: %s", &out)
		}
		for line := range bytes.Lines(out.Bytes()) {
			var reply incoming
			err := json.Unmarshal(line, &reply)
			if err != nil || (reply.Result == nil) == (reply.Error == nil) || reply.ID == (ID{}) ||
				(reply.ID != nullID() && !strings.Contains(input, reply.ID.text)) {
				t.Errorf("bad reply %s: %v", line, err)
			}
		}
	})
}
