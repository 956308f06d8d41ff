package intercept

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// FuzzStream compares any cutting of a text with strings.Replacer, which also prefers the earlier pair.
func FuzzStream(f *testing.F) {
	for _, text := range []string{"", "abab", "xababcx", "abababcabab", "aabaabab", "ababababc", "bcabcababab"} {
		for size := range byte(4) {
			f.Add(text, size)
		}
	}
	all := swaps{}.with("abab", "1").with("ababc", "22222222").with("bca", "333")
	whole := strings.NewReplacer("ababc", "22222222", "abab", "1", "bca", "333")
	f.Fuzz(func(t *testing.T, text string, size byte) {
		s, got := stream{swaps: all}, []byte(nil)
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			got = append(got, s.next(piece, false)...)
		}
		if got = append(got, s.next(nil, true)...); string(got) != whole.Replace(text) {
			t.Errorf("%q in pieces of %d gives %q, want %q", text, int(size)+1, got, whole.Replace(text))
		}
	})
}

type readOnly struct {
	io.Reader
	io.WriteCloser
}

func readFrames(frames []byte, echoes swaps) ([]byte, error) {
	return io.ReadAll(newWebSocket(readOnly{Reader: iotest.HalfReader(bytes.NewReader(frames))}, echoes))
}

func TestWebSocketMessages(t *testing.T) {
	const text, more, ping = 0x01, 0x00, 0x89
	f := func(first byte, payload string) []byte { return frame(first, []byte(payload)) }
	long := strings.Repeat("x", maxFrame-3)
	for name, c := range map[string]struct{ sent, want []byte }{
		"whole":               {f(finalBit|text, "a secret!"), f(finalBit|text, "a standby!")},
		"ending like a start": {f(finalBit|text, "a sec"), f(finalBit|text, "a sec")},
		"of 16-bit length":    {f(finalBit|text, long[:200]+"secret"), f(finalBit|text, long[:200]+"standby")},
		"in fragments": {
			slices.Concat(f(text, "a sec"), f(ping, "secret"), f(finalBit|more, "ret")),
			slices.Concat(f(text, "a "), f(ping, "standby"), f(finalBit|more, "standby")),
		},
		"longer than a read": {f(finalBit|text, long+"secret"), slices.Concat(f(text, long), f(finalBit|more, "standby"))},
	} {
		if got, err := readFrames(c.sent, swaps{}.with("secret", "standby")); err != nil || !bytes.Equal(got, c.want) {
			t.Errorf("%s: got %.60q, %v, want %.60q", name, got, err, c.want)
		}
	}
	if got, err := readFrames(f(finalBit|0x40|text, "deflated"), nil); err == nil || len(got) > 0 {
		t.Errorf("a compressed frame was passed on as %q", got)
	}
}

func FuzzWebSocket(f *testing.F) {
	f.Add(frame(0x81, []byte("a secret")))
	f.Add([]byte("\x82\x7f\xff\xff\xff\xff\xff\xff\xff\xffsecret"))
	f.Fuzz(func(t *testing.T, frames []byte) {
		once, _ := readFrames(frames, swaps{}.with("secret", "-"))
		if again, err := readFrames(once, nil); err != nil || !bytes.Equal(once, again) {
			t.Errorf("%q gives %q, which is not a series of frames: %v", frames, once, err)
		}
	})
}
