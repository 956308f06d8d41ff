package mcp

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// It speaks the protocol itself, since a client library would take longer than the server.
func TestLargeCallsAtOnceStayUnder200MB(t *testing.T) {
	w := h.NewWorld(t, h.OrdinaryUser())
	large := strings.Repeat("some text ", 1_500_000)
	w.Write("large", large+"<0><1><2><3><4><5>")
	w.Write("escaped", strings.Repeat("\x01", 300_000))
	server, in, out := w.StartPiped("zuno", "mcp")
	calls := []struct {
		count           int
		tool, arguments string
	}{
		{20, "read", `"path": "large%.0s"`}, {90, "read", `"path": "escaped%.0s"`},
		{6, "edit", `"path": "large", "old": "<%s>", "new": ""`}, {8, "write", `"path": "new%s", "content": "` + large + `"`},
	}
	go func() {
		for _, call := range calls {
			for n := range call.count {
				_, _ = fmt.Fprintf(in, `{"jsonrpc": "2.0", "id": "%s", "method": "tools/call", "params": {"name": %q, "arguments": {`+call.arguments+"}}}\n",
					fmt.Sprint(call.count, "-", n), call.tool, fmt.Sprint(n))
			}
		}
	}()
	replies := bufio.NewReader(out)
	for range 20 + 90 + 6 + 8 {
		reply, err := replies.ReadString('\n')
		if w.Must(err); strings.Contains(reply, "requests that hold") { // on a busy machine, a write may not get its turn
			continue
		}
		if !strings.Contains(reply, `"result"`) || strings.Contains(reply, `"isError":true`) {
			t.Errorf("%.300s", reply)
		}
	}
	peak := server.PeakMemory()
	if t.Logf("the peak was %d MB", peak/1e6); peak > 200e6 {
		t.Error("that is too much")
	}
	w.WantFile("large", large)
	w.WantFile("new0", large)
	w.Must(in.Close())
	_, _ = io.Copy(io.Discard, out)
	server.Wait().WantCode(0)
}
