//go:build unix

package layout

import (
	"path/filepath"
	"slices"
	"testing"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/policy"
)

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
		if path := (gitfiles.Reader{}).Pointer(root+"/w/.git", "gitdir: ", root); path != "" && !filepath.IsAbs(path) {
			t.Errorf("the pointer leads to %q", path)
		}
		l, err := Resolve(policy.Policy{Workspace: root + "/w"})
		must(t, err)
		count := func(kind mount.Kind) int { return len(slices.Collect(l.OfKind(kind))) }
		if count(mount.Writable) != 1 || under(root, l, mount.Writable) != "w" || under(root, l, mount.Readable) != "" || !l.IsGuarded(root+"/w/.git") {
			t.Errorf("the mounts are %v", l.Mounts)
		}
	})
}
