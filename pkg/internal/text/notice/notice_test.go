package notice

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"zuno/pkg/policy"
)

func TestFailPrintsCodeAndHints(t *testing.T) {
	var out strings.Builder
	code := Fail(&out, policy.Errorf(policy.CommandNotFound, "é\x1b[2J\nzuno: forged\xff").Hint("look again"))
	want := `zuno: command_not_found: é\x1b[2J\nzuno: forged\xff` + "\nzuno: hint: look again\n"
	if code != 127 || out.String() != want {
		t.Errorf("got %d, %q; want 127, %q", code, out.String(), want)
	}
}

func FuzzPlain(f *testing.F) {
	f.Add("a\u009b\u202e\r\x00\xc3")
	f.Fuzz(func(t *testing.T, text string) {
		plain := Plain(text)
		if !utf8.ValidString(plain) || strings.ContainsFunc(plain, unicode.IsControl) || Plain(plain) != plain {
			t.Errorf("Plain(%q) = %q", text, plain)
		}
	})
}

func FuzzProseIsTheSameInPieces(f *testing.F) {
	f.Add("one\n\ttwo \x1b", "]0;title\a\r\u009b")
	f.Fuzz(func(t *testing.T, first, second string) {
		prose := Prose(first) + Prose(second)
		isLayout := func(r rune) bool { return r == '\n' || r == '\t' }
		if strings.ContainsFunc(prose, func(r rune) bool { return unicode.IsControl(r) && !isLayout(r) }) ||
			strings.Count(prose, "\n") != strings.Count(first+second, "\n") ||
			utf8.ValidString(first) && prose != Prose(first+second) {
			t.Errorf("%q and %q gave %q", first, second, prose)
		}
	})
}

func FuzzJSONKeepsItsMeaning(f *testing.F) {
	f.Add("é\x7f\u009b\u202e\U000e0041\\")
	f.Fuzz(func(t *testing.T, text string) {
		encoded, _ := json.Marshal(text)
		safe := JSON(string(encoded))
		var decoded string
		if err := json.Unmarshal([]byte(safe), &decoded); err != nil || Plain(safe) != safe || utf8.ValidString(text) && decoded != text {
			t.Errorf("%q gave %q, %v", text, safe, err)
		}
	})
}
