package filter

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/glob"
	"zuno/pkg/internal/sys/paths"
	h "zuno/pkg/tests/internal/harness"
)

func TestGlobsAgreeWithGit(t *testing.T) {
	w := h.NewWorld(t, h.OrdinaryUser())
	var files []string
	for _, dir := range []string{"", "a/", "ab/", "a/a/", "a/B1/", "ab/a/B1/"} {
		for _, name := range []string{"b", ".env", ".env.a", "a.pem", "x-y", "1"} {
			files = append(files, dir+name)
			w.Write(dir+name, "")
		}
	}
	atoms := []string{"a", "b", "*", "*", "?", ".env", ".pem", "[a-b]", "[!a]", "[^.]", "[[:digit:]]", "[[:upper:]x]", "[]a]", "[x-]", `\a`, "-"}
	random, matched := rand.New(rand.NewPCG(3, 4)), 0
	for range 200 {
		var names []string
		for range 1 + random.IntN(3) {
			name := []string{"**", "*", "a", "", "", ""}[random.IntN(6)]
			for more := name == ""; more; more = random.IntN(2) == 0 {
				name += atoms[random.IntN(len(atoms))]
			}
			if name != "**" { // Git's reading of "a**" depends on its version
				name = strings.ReplaceAll(strings.ReplaceAll(name, "**", "*"), "**", "*")
			}
			names = append(names, name)
		}
		text := strings.Join(names, "/") + []string{"", "", "/"}[random.IntN(3)]
		if !glob.Is(text) {
			continue
		}
		w.Write(".git/info/exclude", text+"\n")
		want := strings.Fields(w.Run(append([]string{"git", "check-ignore", "--"}, files...)...).Stdout)
		dir, pattern := glob.Split(glob.Anchor(text))
		matches, _ := glob.Expand(w.Path(dir), []glob.Pattern{pattern})
		got := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			return !slices.ContainsFunc(matches, func(m glob.Match) bool { return paths.Within(w.Path(file), m.Path) })
		})
		if matched += len(want); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, Git says %v", text, got, want)
		}
	}
	if matched < 300 {
		t.Errorf("only %d matches were compared", matched)
	}
}

func TestTheIndexIsReadAsGitReadsIt(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		for version := 2; version <= 4; version++ {
			w := h.NewWorld(t, h.OrdinaryUser())
			w.Shell(fmt.Sprintf(`rm -r .git; git init -q --object-format=%s; long=$(printf %%0200d 1); mkdir -p a/$long
				touch .env a/$long/b a/$long/c a/x ab z; git add .env a ab; [ %[2]d = 2 ] || git add -N z; git update-index --index-version %[2]d; touch .env.local`, format, version))
			var got string
			_, err := gitfiles.WalkIndex([]byte(w.Read(".git/index")), gitfiles.HashSize(w.Read(".git/config")), func(e gitfiles.IndexEntry) { got += string(e.Path) + "\n" })
			checkout := gitfiles.Enclosing(w.Path("a"))
			if want := w.Shell("git ls-files"); err != nil || got != want || !checkout.Tracks(w.Path(".env")) || checkout.Tracks(w.Path(".env.local")) {
				t.Errorf("%s, version %d: %v\n got %s\nwant %s", format, version, err, got, want)
			}
		}
	}
}

func FuzzWalkIndex(f *testing.F) {
	for _, version := range []string{"2", "4"} {
		seed := exec.Command("sh", "-c", "git init -q; touch a ab; git add .; git update-index --index-version "+version+"; cat .git/index")
		seed.Dir = f.TempDir()
		seed.Env = []string{"HOME=" + seed.Dir, "PATH=/usr/bin:/bin"}
		index, err := seed.Output()
		if err != nil {
			f.Fatal(err)
		}
		f.Add(index)
	}
	f.Fuzz(func(t *testing.T, index []byte) {
		_, _ = gitfiles.WalkIndex(index, 20, func(e gitfiles.IndexEntry) {
			if e.Start >= e.Flags || e.Flags+2 >= e.End || e.End > len(index) {
				t.Fatalf("%+v lies outside %d bytes", e, len(index))
			}
		})
	})
}

func TestANestedRepositorysCredentialIsFiltered(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Shell("git init -q dep; git -C dep remote add origin https://me:" + h.Canary + "@example.com/a")
		script := "git -C dep remote get-url origin"
		w.Run("sh", "-c", script).Want(0, "https://me:"+h.Canary+"@example.com/a\n")
		for _, mode := range []string{"workspace-write", "read-only"} {
			w.Run("zuno", "run", "--sandbox", mode, "-c", script).Want(0, "https://me:zuno-filtered@example.com/a\n")
		}
	})
}
