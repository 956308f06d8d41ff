package lookup

import "testing"

func TestFullPathIn(t *testing.T) {
	const header = "\x14\x00\x00\x00\x08\x00\x00\x00"
	for reply, want := range map[string]string{
		header + "\x07\x00\x00\x00/Users\x00\x00": "/Users",
		header + "\x07\x00\x00\x00/Use":           "",
		header + "\x06\x00\x00\x00/Users\x00":     "",
		header + "\x00\x00\x00\x00":               "",
		header + "\xff\xff\xff\xff":               "",
		header:                                    "",
	} {
		if got, ok := fullPathIn([]byte(reply)); ok != (want != "") || (ok && got != want) {
			t.Errorf("%q: got %q, %v", reply, got, ok)
		}
	}
}

func TestSpelling(t *testing.T) {
	for _, c := range []struct {
		asked, kernels string
		hardLinked     bool
		want           string
	}{
		{"/Users/a/.SSH", "/Users/a/.ssh", false, "/Users/a/.ssh"},
		{"/System/Volumes/Data" + "/Users", "/Users", false, "/Users"},
		{"/w/KEY", "/w/key", true, "/w/key"},
		{"/w/key", "/w/other", true, "/w/key"},
		{"/w/key", "/W/key", true, "/w/key"},
	} {
		if got := spelling(c.asked, c.kernels, c.hardLinked); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
