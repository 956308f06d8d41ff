package secret

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"zuno/pkg/policy"
)

// madeUp matches «KIND LENGTH» in a table. The text is drawn when the test runs, so
// that no scanner finds a token in the source.
var madeUp = regexp.MustCompile(`«([a-z]+) ?(\d*)»`)

func fill(entry string, random *rand.Rand) string {
	const digits, small, capitals = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphabets := map[string]string{
		"hex": digits + "abcdef", "num": digits, "low": digits + small, "up": digits + capitals,
		"mix": digits + small + capitals, "base": digits + small + capitals + "+/", "url": digits + small + capitals + "-_",
	}
	entry = strings.ReplaceAll(entry, "«uuid»", "«hex 8»-«hex 4»-«hex 4»-«hex 4»-«hex 12»")
	entry = strings.ReplaceAll(entry, "¦", "") // which breaks up what a scanner would match
	return madeUp.ReplaceAllStringFunc(entry, func(field string) string {
		parts := madeUp.FindStringSubmatch(field)
		length, _ := strconv.Atoi(parts[2])
		text := make([]byte, length)
		for i := range text {
			text[i] = alphabets[parts[1]][random.IntN(len(alphabets[parts[1]]))]
		}
		return string(text)
	})
}

func table(t testing.TB, name string) (entries []string) {
	content, err := os.ReadFile("testdata/" + name + ".txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(line, "#") {
			entries = append(entries, strings.TrimRight(line, "\r\n"))
		}
	}
	return entries
}

// The tables are model-labelled. A row that starts with ! is known to be misjudged.
func TestTablesOfVariables(t *testing.T) {
	for name, want := range map[string]bool{"secret-1": true, "plain-1": false, "secret-2": true, "plain-2": false} {
		entries, wrong := table(t, name), 0
		for _, entry := range entries {
			entry, known := strings.CutPrefix(entry, "!")
			variable, value, _ := strings.Cut(fill(entry, rand.New(rand.NewPCG(uint64(len(entry)), 1))), "=")
			misjudged := Withheld(variable, value, policy.Policy{}) != want
			if misjudged {
				wrong++
			}
			if misjudged != known {
				t.Errorf("%s: %s: misjudged is %v", name, entry, misjudged)
			}
		}
		t.Logf("%s: %d of %d misjudged", name, wrong, len(entries))
	}
}

func BenchmarkScrub(b *testing.B) {
	env := table(b, "plain-1")
	for b.Loop() {
		Scrub(env, policy.Policy{})
	}
}

func FuzzSetting(f *testing.F) {
	for _, entry := range table(f, "secret-1")[:20] {
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !Setting(text, text+" ghp"+"_"+strings.Repeat("a1", 18)) {
			t.Error("the text hid a token that follows it")
		}
	})
}
