//go:build unix

package gitfiles

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

// listing is the entries as `git config --list -z` prints them.
func listing(entries []Entry) string {
	var list strings.Builder
	for _, e := range entries {
		if list.WriteString(e.Key()); !e.Implicit {
			list.WriteString("\n" + e.Value)
		}
		list.WriteByte(0)
	}
	return list.String()
}

func gitList(home, file string) (string, error) {
	git := exec.Command("git", "config", "--list", "-z", "--includes", "--file", file)
	git.Dir, git.Env = home, []string{"HOME=" + home}
	out, err := git.Output()
	return string(out), err
}

func randomConfig(random *rand.Rand) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	text := pick("", "", byteOrderMark) + "[first]"
	for range random.IntN(6) {
		text += pick("", "\t", " ", "\r") + pick("", "", "[Core]", "[a.B] ", `[a "B.c d"]`, "[a.b\t\"\\\"\\x]\"]", "# [x]\\", ";") + pick("", "Key", "k-2", "k\t")
		if random.IntN(4) > 0 {
			text += pick("v=", "v =", "V\t= ")
			for range random.IntN(6) {
				text += pick("a", "B", " ", "\t", `""`, `" ;#"`, `\n`, `\t`, `\b`, `\\`, `\"`, "\\\n", "\\\r\n", "#", ";", "=", "é", "[x]", "\v")
			}
		}
		text += pick("\n", "\n", "\r\n")
	}
	if at := random.IntN(len(text) + 1); random.IntN(3) == 0 && at > 10 {
		text = text[:at] + pick(`"`, `\`, "\n", "]", "[", " ", "\r", "_") + pick(text[at:], "")
	}
	return text
}

func TestParseAgreesWithGit(t *testing.T) {
	// Before 2.45, Git made a space of each unquoted blank inside a value.
	blanks := strings.NewReplacer("\t", " ", "\r", " ")
	dir, valid := t.TempDir(), 0
	for seed := range uint64(400) {
		text := randomConfig(rand.New(rand.NewPCG(seed, 0)))
		write(t, dir+"/config", text)
		want, refusal := gitList(dir, dir+"/config")
		entries, err := Parse(text)
		if (err == nil) != (refusal == nil) || (err == nil && blanks.Replace(listing(entries)) != blanks.Replace(want)) {
			t.Fatalf("%q:\n got %q, %v\nwant %q, %v", text, listing(entries), err, want, refusal)
		}
		if err == nil {
			valid++
		}
	}
	if valid < 150 || valid > 390 {
		t.Errorf("%d of the files were valid", valid)
	}
}

func FuzzParse(f *testing.F) {
	for seed := range uint64(50) {
		f.Add(randomConfig(rand.New(rand.NewPCG(seed, 1))))
	}
	f.Fuzz(func(t *testing.T, text string) {
		entries, err := Parse(text)
		if err != nil || len(entries) == 0 {
			return
		}
		i := len(text) % len(entries)
		e := entries[i]
		if e.Start >= e.ValueStart || e.ValueStart > e.End || strings.ContainsRune(e.Key()+e.Value, 0) {
			t.Fatalf("%q: got %+v", text, e)
		}
		rest, err := Parse(text[:e.Start] + text[e.End:])
		if err != nil || listing(rest) != listing(slices.Delete(entries, i, i+1)) {
			t.Errorf("%q without %+v: got %q, %v", text, e, listing(rest), err)
		}
	})
}

func TestLoadFollowsIncludesAsGitDoes(t *testing.T) {
	home := t.TempDir()
	if err := os.Mkdir(home+"/sub", 0o755); err != nil {
		t.Fatal(err)
	}
	write(t, home+"/config", "[include]\npath = sub/one\npath = absent\n[a]\nlast\n[other]\npath = two\n")
	write(t, home+"/sub/one", "[a]\none\n[Include]\nPath = ~/two\n")
	write(t, home+"/two", "[a]\ntwo\n")
	got := (Reader{}).Load(home, home+"/config")
	if want, err := gitList(home, home+"/config"); err != nil || listing(got.Entries) != want {
		t.Errorf("got %q, want %q, %v", listing(got.Entries), want, err)
	}
	write(t, home+"/two", "[includeIf \"onbranch:x\"]\npath = two\npath = /three\n")
	want := []string{home + "/sub/one", home + "/two", "/three", home + "/absent"}
	if got := (Reader{}).Load(home, home+"/config"); !slices.Equal(got.Includes, want) {
		t.Errorf("got %q, want %q", got.Includes, want)
	}
}

func TestIsSafe(t *testing.T) {
	for want, texts := range map[bool][]string{
		true: {
			"[core]bare", "[Core]FileMode=1", `[branch "a.b"]merge=refs/heads/a`, `[branch "a"]remote=origin`, "[color]ui=auto", "[user]email=a@b",
			`[remote "o"]url=https://h/r`, `[remote "o"]url=git@h:r`, `[remote "o"]url=../a::b`, `[remote "o"]url=ssh://[::1]/r`,
			`[submodule "s"]update=rebase`, `[filter "lfs"]smudge=git-lfs smudge --skip -- %f`,
		},
		false: {
			"[core]fsmonitor=x", "[core]hooksPath=x", "[core]worktree=x", "[core]pager=x", "[include]path=x", "[alias]st=status", "[new]key", "bare",
			`[core "x"]bare`, `[remote "o"]uploadpack=x`, `[remote "o"]url=ext::sh`, `[remote "o"]url=own://h`, `[remote "o"]url=-oX:r`,
			`[branch "a"]remote=ext::sh`, `[submodule "s"]update=!x`, `[filter "lfs"]clean=x`, `[url "ext::sh"]insteadOf=https`, `[diff "x"]textconv=x`,
			"[core \"fsmonitor\x00\"]bare=x",
		},
	} {
		for _, text := range texts {
			if entries, err := Parse(text); (err == nil && entries[0].IsSafe()) != want {
				t.Errorf("%q: safe is not %v (%v)", text, want, err)
			}
		}
	}
}

func TestANamedUsersHomeIsExpandedAsGitDoesIt(t *testing.T) {
	for _, value := range []string{"~root/hooks", "~no-such-user/hooks"} {
		// Git prints nothing for a user that it cannot find.
		want, _ := exec.Command("git", "config", "--file", os.DevNull, "--type=path", "--default", value, "a.b").Output()
		if got := ExpandPath(value, "/elsewhere", "/"); got != strings.TrimSpace(string(want)) {
			t.Errorf("%s is %q, and to Git %q", value, got, want)
		}
	}
}
