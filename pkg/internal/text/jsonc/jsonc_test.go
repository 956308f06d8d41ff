package jsonc

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// plain is v as encoding/json would decode it.
func plain(v *Value) any {
	switch v.Kind {
	case Object:
		members := map[string]any{}
		for _, child := range v.Children {
			members[child.Key] = plain(child)
		}
		return members
	case Array:
		items := []any{}
		for _, child := range v.Children {
			items = append(items, plain(child))
		}
		return items
	case String:
		return v.Text
	case Number:
		return json.Number(v.Text)
	case Bool:
		return v.Text == "true"
	default:
		return nil
	}
}

// compare requires Parse to agree with encoding/json, but where it differs on purpose.
func compare(t *testing.T, text string) {
	t.Helper()
	got, err := Parse(text)
	if syntax, ok := errors.AsType[*Error](err); err != nil && (!ok || syntax.At.Line < 1 || syntax.At.Column < 1 || syntax.Remedy == "") {
		t.Fatalf("%q: the error %#v lacks a position or a remedy", text, err)
	}
	if !json.Valid([]byte(text)) {
		if got != nil && !strings.ContainsAny(text, "/"+byteOrderMark) && !hasTrailingComma(got) {
			t.Fatalf("%q is not JSON, but was accepted", text)
		}
		return
	}
	if err != nil {
		for _, stricter := range []string{"repeated", "nested", "not UTF-8", "bad escape", "larger"} {
			if strings.Contains(err.Error(), stricter) {
				return
			}
		}
		t.Fatalf("%q: %v", text, err)
	}
	var want any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(plain(got), want) {
		t.Fatalf("%q gave %#v, want %#v (%v)", text, plain(got), want, err)
	}
}

func hasTrailingComma(v *Value) bool {
	found := v.trailingComma
	for _, child := range v.Children {
		found = found || hasTrailingComma(child)
	}
	return found
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

// randomText writes a value with gap between its tokens, and end after the last item of each list.
func randomText(r *rand.Rand, depth int, gap, end func() string) string {
	kind := r.IntN(4)
	if depth == 0 || kind > 1 {
		return pick(r, "null", "true", "false", "0", "-1.5e+3", "20E2", `""`, `"é😀"`, `"\ud83d\ude00\u00e9"`, `"a\\\"\/\b\f\n\r\t"`, `"// /* ,]"`)
	}
	var items []string
	for _, key := range []string{`"a"`, `"b"`, `"\u0063"`}[:r.IntN(4)] {
		item := gap() + randomText(r, depth-1, gap, end) + gap()
		if kind == 0 {
			item = gap() + key + gap() + ":" + item
		}
		items = append(items, item)
	}
	body := strings.Join(items, ",")
	if body != "" {
		body += end()
	}
	return "{["[kind:kind+1] + body + gap() + "}]"[kind:kind+1]
}

func nothing() string { return "" }

// randomPair is one value as plain JSON and as a person might write it.
func randomPair(seed uint64) (clean, written string) {
	r := rand.New(rand.NewPCG(seed, 2))
	gap := func() string { return pick(r, "", " ", "\r\n\t", "\n", "/* \" } */", " // ', ] \n", "//\r") }
	return randomText(rand.New(rand.NewPCG(seed, 1)), 4, nothing, nothing),
		pick(r, "", byteOrderMark) + gap() + randomText(rand.New(rand.NewPCG(seed, 1)), 4, gap, func() string { return pick(r, "", ",") }) + gap()
}

func TestAgreesWithEncodingJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for seed := range uint64(3000) {
		clean, written := randomPair(seed)
		want, cleanErr := Parse(clean)
		got, err := Parse(written)
		if err != nil || cleanErr != nil || !reflect.DeepEqual(plain(got), plain(want)) {
			t.Fatalf("%q differs from %q: %v, %v", written, clean, err, cleanErr)
		}
		compare(t, clean)
		i := r.IntN(len(clean))
		compare(t, clean[:i]+pick(r, "", ",", `"`, "0", "-", ".", "e", "}", "]", `\`, ":", "\t")+clean[i+r.IntN(2):])
	}
}

func TestEmptyTexts(t *testing.T) {
	for _, text := range []string{"", byteOrderMark, " \r\n", "// only this", "/**/"} {
		if v, err := Parse(text); v != nil || err != nil {
			t.Errorf("%q gave %v, %v", text, v, err)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		byteOrderMark + `{"é😀": x}`:    "1:8: expected a value",
		"{\r\n\"a\": 1,\r\n \"a\": 2}": "3:2: this key is repeated: it is also at 2:1",
		`{"a": 1, "\u0061": 2}`:        "1:10: this key is repeated",
		"[1\r2]":                       "2:1: expected a comma or ]",
		`{"a": 90s}`:                   "1:7: expected a value",
		`[,]`:                          "1:2: expected a value",
		`{"a" 1}`:                      "1:6: expected a colon",
		`{"a": [`:                      "1:8: the text ends",
		`{} {}`:                        "1:4: there is more text",
		`{} /*/`:                       "1:4: this comment never ends",
		`["C:\Users"]`:                 "1:5: a string has a bad escape",
		`["\ud83d"]`:                   "1:3: a string has a bad escape",
		"[\"a\n\"]":                    "1:2: this string does not end",
		"[\"caf\xe9\"]":                "1:6: a string is not UTF-8",
		"\xff\xfe{\x00}\x00":           "1:1: the text is UTF-16",
		"{\x00}\x00":                   "1:1: the text is UTF-16",
		strings.Repeat("[", 33):        "1:33: values are nested",
		strings.Repeat(" ", MaxSize+1): "1:1: the text is larger",
	} {
		if _, err := Parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %s", text, err, want)
		}
	}
}

func TestAtTheLimits(t *testing.T) {
	if _, err := Parse(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth)); err != nil {
		t.Error(err)
	}
	const items = MaxSize/2 - 1
	v, err := Parse("[" + strings.Repeat("0,", items) + "]")
	if err != nil || v.Children[items-1].At != (Position{1, 2 * items}) {
		t.Errorf("one line of 1 MiB: %v", err)
	}
}

func TestSet(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "{\n  \"a\": { \"b\": 7 }\n}\n",
		"// mine":                              "// mine\n{\n  \"a\": { \"b\": 7 }\n}\n",
		`{"a": {"b": /* was */ 1 /* ! */}}`:    `{"a": {"b": /* was */ 7 /* ! */}}`,
		`{"a": {"c": 1}}`:                      `{"a": {"c": 1, "b": 7}}`,
		"{\n\t\"c\": 1 // why \n}":             "{\n\t\"c\": 1, // why \n\t\"a\": { \"b\": 7 }\n}",
		byteOrderMark + "{\r\n \"c\": 1,\r\n}": byteOrderMark + "{\r\n \"c\": 1,\r\n \"a\": { \"b\": 7 },\r\n}",
	} {
		if got, err := Set(text, []string{"a", "b"}, "7"); got != want || err != nil {
			t.Errorf("%q became %q, %v; want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"[]", `{"a": 1}`, "{", "{}" + strings.Repeat(" ", MaxSize-2)} {
		if got, err := Set(text, []string{"a", "b"}, "7"); err == nil {
			t.Errorf("%.20q became %.20q", text, got)
		}
	}
}

// checkSet requires that adding a member changes no other value and removes no byte.
func checkSet(t *testing.T, text string) {
	t.Helper()
	before, _ := Parse(text)
	if before == nil || before.Kind != Object || len(text) > MaxSize/4 {
		return
	}
	want := plain(before).(map[string]any)
	if _, there := want["new"]; there {
		return
	}
	want["new"] = map[string]any{"key": true}
	edited, err := Set(text, []string{"new", "key"}, "true")
	if after, _ := Parse(edited); err != nil || !reflect.DeepEqual(plain(after), want) {
		t.Fatalf("%q became %q, %v", text, edited, err)
	}
	kept := 0
	for i := range len(edited) {
		if kept < len(text) && edited[i] == text[kept] {
			kept++
		}
	}
	if kept < len(text) {
		t.Fatalf("%q lost text in %q", text, edited)
	}
}

func TestSetKeepsTheRest(t *testing.T) {
	for seed := range uint64(3000) {
		_, written := randomPair(seed)
		checkSet(t, written)
	}
}

func FuzzParse(f *testing.F) {
	for seed := range uint64(20) {
		clean, written := randomPair(seed)
		f.Add(clean)
		f.Add(written)
	}
	f.Fuzz(func(t *testing.T, text string) {
		compare(t, text)
		checkSet(t, text)
	})
}
