package tools

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAnExcerptDoesNotDependOnHowItIsWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var whole strings.Builder
		excerpt := NewExcerpt(30)
		for range random.IntN(8) {
			piece := make([]byte, random.IntN(1<<random.IntN(7)))
			for i := range piece {
				piece[i] = 'a' + byte(random.IntN(26))
			}
			whole.Write(piece)
			if n, err := excerpt.Write(piece); n != len(piece) || err != nil {
				t.Fatal(n, err)
			}
		}
		want := whole.String()
		if len(want) > 30 {
			want = fmt.Sprintf("%s\n[zuno: %d bytes left out]\n%s", want[:10], len(want)-30, want[len(want)-20:])
		}
		if got := excerpt.String(); got != want || len(*excerpt.store.(*Memory)) > 30 {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestReplaceOnce(t *testing.T) {
	for _, c := range [][4]string{
		{"\uFEFFa\r\nb\r\n", "a\nb", "c\nd", "\uFEFFc\r\nd\r\n"},
		{"a\r\nb\n", "b\n", "c\n", "a\r\nc\n"},
		{"caf\xe9 x", "x", "", "caf\xe9 "},
		{"aaa", "aa", "b", ""},
		{"a", "b", "c", ""},
	} {
		var got []byte
		edited, err := replaceOnce([]byte(c[0]), c[1], c[2])
		if err == nil {
			got, _ = io.ReadAll(edited)
		}
		if string(got) != c[3] || (err != nil) != (c[3] == "") {
			t.Errorf("%q: got %q, %v", c, got, err)
		}
	}
}
