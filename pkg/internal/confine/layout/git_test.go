//go:build unix

package layout

import (
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"zuno/pkg/policy"
)

func TestConfigValues(t *testing.T) {
	file := scratch(t) + "/config"
	for text, want := range map[string][]string{
		"[submodule \"a\"]\n\tpath = a\n\turl = b\n": {"a"},
		"PATH=a\r\npath = \" b\"\npath =\n":          {"a", " b"},
		`path = a\\b=c`:                              {`a\b=c`},
		"# path = a\npathname = b\n":                 nil,
		strings.Repeat("path = a\n", maxValues+1):    slices.Repeat([]string{"a"}, maxValues),
	} {
		write(t, file, text)
		if got := configValues(file, "path"); !slices.Equal(got, want) {
			t.Errorf("%.60q: got %.60q", text, strings.Join(got, ","))
		}
	}
}

func TestOnlyOrdinaryFilesAreRead(t *testing.T) {
	dir := scratch(t)
	must(t, syscall.Mkfifo(dir+"/fifo", 0o600))
	for _, path := range []string{dir, dir + "/fifo", "/dev/zero", "/proc/self/status"} {
		if text := readSmall(path); text != "" {
			t.Errorf("%s: read %.40q", path, text)
		}
	}
}

// Whatever a repository's files say, the workspace alone is writable, its
// pointer file is protected, and nothing else is shown.
func FuzzGitFiles(f *testing.F) {
	f.Add("gitdir: repo\n", "path = sub\n", "..")
	f.Add("gitdir: ../other\r\n", "path = \"..\"\npath = /\npath = .", "/")
	f.Add("gitdir: .", "path = \\\x00\"", "../loop")
	f.Fuzz(func(t *testing.T, dotGit, modules, common string) {
		root := host(t, "w/sub/.git/HEAD", "other/HEAD", "w/loop -> loop")
		for name, text := range map[string]string{".git": dotGit, ".gitmodules": modules, "repo/commondir": common, "repo/worktrees/t/gitdir": common} {
			write(t, root+"/w/"+name, text)
		}
		if path := pointer(root+"/w/.git", "gitdir: ", root); path != "" && !filepath.IsAbs(path) {
			t.Errorf("the pointer leads to %q", path)
		}
		l, err := Resolve(policy.Policy{Workspace: root + "/w"})
		must(t, err)
		if len(l.Writable) != 1 || under(root, l.Writable) != "w" || len(l.Shown) != 0 || !l.IsGuarded(root+"/w/.git") {
			t.Errorf("writable %v, shown %v, protected %v", l.Writable, l.Shown, l.Protected)
		}
	})
}
