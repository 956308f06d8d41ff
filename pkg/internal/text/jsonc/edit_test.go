package jsonc

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestRemove(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": {"b": 1}}`:                                   `{}`,
		`{"x": 1, "a": {"b": 1}}`:                           `{"x": 1}`,
		`{"a": {"b": 1 /* c */, "x": 2}}`:                   `{"a": { /* c */ "x": 2}}`,
		`{"a": {/* why */ "b": 1}}`:                         `{"a": {/* why */}}`,
		`{"a": {"x": 1}}`:                                   `{"a": {"x": 1}}`,
		"{\n  \"x\": 1, // one\n  \"a\": {\"b\": 1}\n}":     "{\n  \"x\": 1 // one\n}",
		"{\r\n  \"a\": {\"b\": 1},\r\n  \"x\": 1,\r\n}\r\n": "{\r\n  \"x\": 1,\r\n}\r\n",
	} {
		if got, err := Remove(text, []string{"a", "b"}); got != want || err != nil {
			t.Errorf("%q became %q, %v; want %q", text, got, err, want)
		}
	}
}

// What is added can be read back, and removing it loses no comment.
func FuzzAddAndRemove(f *testing.F) {
	for _, text := range []string{"", "{}", "// c\n{\"x\": 1, /* d */\n}", "{\n\t\"a\": {\"x\": [] // c\n\t}\n}", "{\"x\": 1 // c\r}"} {
		f.Add(text, "/p.q \"\\\n\u202e", "\x00é\U0001F600")
	}
	f.Fuzz(func(t *testing.T, text, key, item string) {
		before, err := Parse(text)
		if err != nil || !utf8.ValidString(key+" "+item) || before.Member("a").Member(key) != nil {
			return
		}
		path := []string{"a", key, "b", "c"}
		added, err := Add(text, path, item)
		if err != nil {
			return // something on the way is no object
		}
		root, _ := Parse(added)
		if list := root.Member("a").Member(key).Member("b").Member("c"); len(list.Children) != 1 || list.Children[0].Text != item {
			t.Fatalf("%q lacks %q", added, item)
		}
		if again, _ := Add(added, path, item); again != added {
			t.Fatalf("adding it again gave %q", again)
		}
		removed, err := Remove(added, path)
		root, fault := Parse(removed)
		if err != nil || fault != nil || root.Member("a").Member(key) != nil || strings.Count(removed, "/") < strings.Count(text, "/") {
			t.Fatalf("%q became %q: %v, %v", added, removed, err, fault)
		}
	})
}
