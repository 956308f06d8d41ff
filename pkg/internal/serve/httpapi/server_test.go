package httpapi

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzTextWriter(f *testing.F) {
	for size := range uint8(6) {
		f.Add("aé€😀\uFFFDz", size)
		f.Add("\xff\xf0\x9f\x98a\x80\xe2\x82", size)
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		var got strings.Builder
		w := textWriter{send: func(piece string) error {
			if piece == "" || (utf8.ValidString(text) && !utf8.ValidString(piece)) {
				t.Errorf("%q gave the piece %q", text, piece)
			}
			got.WriteString(piece)
			return nil
		}}
		for rest := text; rest != ""; {
			n, _ := w.Write([]byte(rest[:min(len(rest), int(size)+1)]))
			rest = rest[n:]
		}
		if w.flush(); got.String() != text {
			t.Errorf("%q became %q", text, &got)
		}
	})
}

func TestOwnHosts(t *testing.T) {
	// Each is judged on loopback, on a network and on a socket.
	for host, want := range map[string][3]bool{
		"localhost": {true, true, true}, "127.0.0.2": {true, true, true}, "::1": {true, true, true}, "Listed.test": {true, true, true},
		"192.0.2.1": {false, true, true}, "2001:db8::1": {false, true, true},
		"other.test": {false, false, true}, "127.0.0.1.other.test": {false, false, true}, "": {false, false, true},
	} {
		for _, where := range []exposure{onLoopback, onNetwork, onSocket} {
			if got := (access{exposure: where, names: []string{"listed.test"}}).isOwn(host); got != want[where] {
				t.Errorf("%q with exposure %d: got %v", host, where, got)
			}
		}
	}
}
