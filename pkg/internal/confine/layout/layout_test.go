//go:build unix

package layout

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scratch(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

// host makes a home, a workspace "w", and files given as "PATH", "PATH=TEXT" or
// "PATH -> TARGET". It returns their parent.
func host(t *testing.T, files ...string) string {
	t.Helper()
	root := scratch(t)
	t.Setenv("HOME", root+"/home")
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "ZUNO_STATE_DIR"} {
		t.Setenv(name, "")
	}
	for _, file := range append([]string{"home/file", "w/file"}, files...) {
		if path, target, isLink := strings.Cut(file, " -> "); isLink {
			must(t, os.Symlink(target, lookup.Join(root, path)))
		} else {
			path, text, _ := strings.Cut(file, "=")
			write(t, lookup.Join(root, path), text)
		}
	}
	return root
}

// under lists the mounts of a kind that are in root, by their paths from there.
// It leaves the home out, whose need of masks depends on where temporary files are.
func under(root string, l *Layout, kind mount.Kind) string {
	var names []string
	for m := range l.OfKind(kind) {
		if name, ok := strings.CutPrefix(m.Target, root+"/"); ok && m.IsPresent() && !strings.HasPrefix(name, "home/") {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func TestLayouts(t *testing.T) {
	type want struct{ writable, protected, hidden, pinned string }
	for name, c := range map[string]struct {
		files  []string
		policy policy.Policy
		want   want
	}{
		"metadata": {
			files: []string{"w/.git/HEAD", "w/.zuno/a", "w/.agents/a", "w/nested/.git/HEAD"},
			want:  want{writable: "w", protected: "w/.agents w/.git w/.zuno"},
		},
		"read-only": {
			files:  []string{"w/.git/HEAD", "other/a"},
			policy: policy.Policy{Mode: policy.ReadOnly, WritableRoots: []string{"../other"}},
		},
		"nested roots": {
			files:  []string{"w/sub/.git/HEAD", "other/a"},
			policy: policy.Policy{WritableRoots: []string{"sub", "../other"}},
			want:   want{writable: "other w", protected: "w/sub/.git", pinned: "w/sub"},
		},
		"hidden beats protected, which beats writable": {
			files:  []string{"w/a/b/c", "w/p/q/r"},
			policy: policy.Policy{WritableRoots: []string{"a/b", "p/q"}, ProtectedPaths: []string{"a/b/c", "p"}, HiddenPaths: []string{"a/b"}},
			want:   want{writable: "w", protected: "w/p", hidden: "w/a/b", pinned: "w/a"},
		},
		"linked metadata": {
			files: []string{"w/docs/agents/a", "w/.agents -> docs/agents", "w/.zuno -> ."},
			want:  want{writable: "w", protected: "w/docs/agents", pinned: "w/docs"},
		},
		"submodule that .gitmodules omits": {
			files: []string{"w/.git/modules/x/y/HEAD", "w/.git/modules/x/y/config=[core]\n\tworktree = ../../../../x/y\n", "w/x/y/.git=gitdir: ../../.git/modules/x/y\n"},
			want:  want{writable: "w", protected: "w/.git w/x/y/.git", pinned: "w/x/y w/x"},
		},
		"submodule with its own repository": {
			files: []string{"w/.git/HEAD", "w/.gitmodules=[submodule \"s\"]path = \"a b\"\r\n", "w/a b/.git/HEAD"},
			want:  want{writable: "w", protected: "w/.git w/a b/.git", pinned: "w/a b"},
		},
		"worktree inside": {
			files: []string{"w/.git/worktrees/t/gitdir=../../../t/.git\n", "w/t/.git=gitdir: ../.git/worktrees/t\n"},
			want:  want{writable: "w", protected: "w/.git w/t/.git", pinned: "w/t"},
		},
		"a pointer grants nothing": {
			files: []string{"w/.git=gitdir: ../other\n", "other/HEAD"},
			want:  want{writable: "w", protected: "w/.git"},
		},
		"a link to nowhere takes no other claim's place": {
			files: []string{"w/.agents/a", "w/.zuno -> missing/../.agents"},
			want:  want{writable: "w", protected: "w/.agents"},
		},
		"credentials kept in the workspace": {
			files: []string{"w/keys/id", "w/netrc", "home/.ssh/config", "home/.ssh/id -> ../../w/keys/id", "home/.netrc -> ../w/netrc"},
			want:  want{writable: "w", hidden: "w/keys/id w/netrc", pinned: "w/keys"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := host(t, c.files...)
			c.policy.Workspace = root + "/w"
			l, err := Resolve(c.policy)
			must(t, err)
			got := want{under(root, l, mount.Writable), under(root, l, mount.Protected), under(root, l, mount.Hidden), under(root, l, mount.Pin)}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for name, c := range map[string]struct {
		policy policy.Policy
		want   policy.Code
	}{
		"home as workspace":        {policy.Policy{Workspace: "home"}, policy.InvalidPolicy},
		"above home":               {policy.Policy{Workspace: "."}, policy.InvalidPolicy},
		"file as workspace":        {policy.Policy{Workspace: "w/file"}, policy.InvalidPath},
		"hidden workspace":         {policy.Policy{Workspace: "w", HiddenPaths: []string{"."}}, policy.InvalidPolicy},
		"root over absent config":  {policy.Policy{Workspace: "w", WritableRoots: []string{"../home/.config"}}, policy.InvalidPolicy},
		"device as root":           {policy.Policy{Workspace: "w", WritableRoots: []string{"/dev/null"}}, policy.InvalidPolicy},
		"missing path":             {policy.Policy{Workspace: "w", HiddenPaths: []string{"missing"}}, policy.InvalidPath},
		"empty path":               {policy.Policy{Workspace: "w", HiddenPaths: []string{""}}, policy.InvalidPath},
		"link in a writable place": {policy.Policy{Workspace: "w", WritableRoots: []string{"link"}}, policy.InvalidPath},
	} {
		t.Run(name, func(t *testing.T) {
			root := host(t, "home/.config/other", "other/a", "w/link -> ../other")
			c.policy.Workspace = lookup.Join(root, c.policy.Workspace)
			if _, err := Resolve(c.policy); err == nil || policy.AsError(err).Code != c.want {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestRepositoryIsShownOnlyIfItPointsBack(t *testing.T) {
	for back, want := range map[string]bool{"../../../../w/.git": true, "../../../../elsewhere/.git": false} {
		root := host(t, "w/.git=gitdir: ../main/.git/worktrees/w\n", "main/.git/HEAD=x", "main/.git/objects/x", "main/.git/worktrees/w/gitdir="+back+"\n")
		b := &builder{Layout: new(Layout)}
		b.Workspace = b.follow(root + "/w").File
		if repository, got := b.ownRepository(); got != want || (got && repository.Path != root+"/main/.git") {
			t.Errorf("pointing to %s: got %q, %v", back, repository.Path, got)
		}
	}
}

// Random claims on a small tree, judged by what the policy says and by replaying the list.
func TestListAndTreeAgreeWithThePolicy(t *testing.T) {
	root := host(t)
	dirs := []string{root + "/w", root + "/other"}
	for i := 0; len(dirs) < 24; i++ {
		dirs = append(dirs, dirs[i]+"/a", dirs[i]+"/a b")
	}
	for _, dir := range dirs {
		must(t, os.MkdirAll(dir, 0o755))
	}
	random := rand.New(rand.NewPCG(3, 4))
	some := func(from []string) (chosen []string) {
		for range random.IntN(5) {
			chosen = append(chosen, from[random.IntN(len(from))])
		}
		return chosen
	}
	holds := func(list []string, path string) bool {
		return slices.ContainsFunc(list, func(dir string) bool { return paths.Within(path, dir) })
	}
	for range 200 {
		p := policy.Policy{Workspace: dirs[0], WritableRoots: some(dirs), ProtectedPaths: some(dirs), HiddenPaths: some(dirs[1:])}
		l, err := Resolve(p)
		must(t, err)
		for _, dir := range dirs {
			hidden := holds(p.HiddenPaths, dir)
			writable := holds(append(p.WritableRoots, p.Workspace), dir) && !hidden && !holds(p.ProtectedPaths, dir)
			top, isMountPoint := mount.Readable, false
			for _, m := range l.Mounts {
				if m.IsPresent() && m.Kind != mount.Pin && paths.Within(dir, m.Target) {
					top = m.Kind
				}
				isMountPoint = isMountPoint || m.Target == dir
			}
			holdsRestricted := slices.ContainsFunc(slices.Concat(p.HiddenPaths, p.ProtectedPaths), func(path string) bool { return paths.Within(path, dir) })
			if l.CanWrite(dir) != writable || (top == mount.Writable) != writable || l.IsHidden(dir) != hidden ||
				(hidden && top.IsHosts()) || (writable && holdsRestricted && !isMountPoint) {
				t.Fatalf("%s is %s under %+v", dir, top, p)
			}
		}
	}
}
