package proxy

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
)

// relayed is what a client gets of a server's answer.
func relayed(t *testing.T, answer string) string {
	return talk(t, &Proxy{Rules: Rules{open: true}, Network: &fakeNetwork{answer: answer}}, "GET http://a.test/ HTTP/1.1\r\n\r\n")
}

func mendedResponses() map[string]string {
	const (
		ok      = "HTTP/1.1 200 OK\r\n"
		counted = "Content-Length: 2\r\nConnection: keep-alive\r\n\r\nok"
		chunks  = "Transfer-Encoding: chunked\r\nConnection: keep-alive\r\n\r\n2\r\nok\r\n0\r\n\r\n"
		extra   = ok + "Content-Length: 4\r\n\r\nevil"
	)
	return map[string]string{
		"HTTP/1.1 200 OK\nContent-Length: 2\n\nok" + extra:                                        ok + counted,
		"\r\nHTTP/1.1  200 OK\r\r\nContent-Length : 2\r\n\r\nok":                                  ok + counted,
		ok + "Content-Length: 2\r\ncontent-length: 02, 2\r\n\r\nok" + extra:                       ok + counted,
		ok + "Transfer-Encoding: identity\r\nContent-Length: 2\r\n\r\nok":                         ok + counted,
		ok + "no name\r\nA b: c\r\nContent-Length: 2\r\n\r\nok":                                   ok + counted,
		ok + "A: b\r\n Content-Length: 9\r\nContent-Length: 2\r\n\r\nok":                          ok + "A: b Content-Length: 9\r\n" + counted,
		ok + "A: b\rContent-Length: 9\r\nContent-Length: 2\r\n\r\nok":                             ok + "A: b Content-Length: 9\r\n" + counted,
		ok + "Content-Length: 1\nTransfer-Encoding: Chunked\n\n2\nok\n0\n\n" + extra:              ok + chunks,
		"HTTP/1.0 200 OK\nTransfer-Encoding: chunked\nTransfer-Encoding: chunked\n\n2\nok\n0\n\n": ok + chunks,
		ok + "Transfer-Encoding: gzip\r\nContent-Length: 1\r\n\r\nok":                             ok + "Transfer-Encoding: gzip\r\nConnection: close\r\n\r\nok",
		ok + strings.Repeat("A: b\r\n", 300) + "Content-Length: 2\r\n\r\nok":                      ok + strings.Repeat("A: b\r\n", 300) + counted,
	}
}

func TestSloppyResponsesAreMended(t *testing.T) {
	for answer, want := range mendedResponses() {
		if got := relayed(t, answer); got != want {
			t.Errorf("%.200q became %.200q", answer, got)
		}
	}
}

func TestAmbiguousResponsesAreRefused(t *testing.T) {
	for _, framing := range []string{
		"Content-Length: 1\nContent-Length: 2", "Content-Length: 1, 2", "Content-Length: -1", "Content-Length: 1\n 2", "Transfer-Encoding: chunked, gzip",
		"Transfer-Encoding: x chunked", "A: " + strings.Repeat("x", maxResponseHead),
	} {
		if got := relayed(t, "HTTP/1.1 200 OK\n"+framing+"\n\nok"); !strings.HasPrefix(got, "HTTP/1.1 502") {
			t.Errorf("%.80q became %.80q", framing, got)
		}
	}
}

// Whatever a server sends, another parser finds no second response to one request.
func FuzzServer(f *testing.F) {
	for answer := range mendedResponses() {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, answer string) {
		got := relayed(t, answer)
		in := bufio.NewReader(strings.NewReader(got))
		response, err := http.ReadResponse(in, nil)
		if err != nil || response.StatusCode < 200 {
			return
		}
		if _, err := io.ReadAll(response.Body); err == nil && in.Buffered() > 0 {
			t.Errorf("%q became %q", answer, got)
		}
	})
}
