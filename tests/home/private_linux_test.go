package home

import (
	"os"
	"slices"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

// ways are the hosts that a sandbox is built differently on.
var ways = map[string][]string{
	"usual":            nil,
	"without Landlock": {"testaid", "without", "landlock"},
	"without the join": {"testaid", "without", "setns"},
}

// user runs commands in a workspace inside the home, as most people have it.
type user struct {
	*h.World
	wrapper []string
}

func newUser(w *h.World, wrapper []string) user {
	w.Workspace = w.Path("$HOME/code/project")
	w.Dir, w.Env["WORKSPACE"] = w.Workspace, w.Workspace
	w.InitRepository(w.Workspace)
	return user{w, wrapper}
}

func each(t *testing.T, test func(*testing.T, user)) {
	h.Each(t, func(t *testing.T, w *h.World) { test(t, newUser(w, nil)) })
}

func eachWay(t *testing.T, test func(*testing.T, user)) {
	t.Parallel()
	for name, wrapper := range ways {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) { test(t, newUser(w, wrapper)) })
	}
}

func (u user) argv(script string, flags ...string) []string {
	for i, flag := range flags {
		flags[i] = u.Expand(flag)
	}
	return slices.Concat(u.wrapper, []string{"zuno", "run"}, flags, []string{"--", "sh", "-c", script})
}

func (u user) run(script string, flags ...string) h.Result {
	u.T.Helper()
	return u.Run(u.argv(script, flags...)...)
}

// wantUnread plants files in the home, which only a script outside the sandbox may find.
func (u user) wantUnread(files []string, flags ...string) {
	u.T.Helper()
	for _, file := range files {
		u.Write("$HOME/"+file, h.Canary)
	}
	script := `grep -Rls ` + h.Canary + ` "$HOME"/ | grep -v /.local/state/zuno/; echo searched`
	if found := strings.Count(u.Shell(script), "\n") - 1; found < len(slices.Compact(slices.Sorted(slices.Values(files)))) {
		u.T.Fatalf("the control found %d of %d files", found, len(files))
	}
	u.run(script, flags...).Want(0, "searched\n")
}

var unlisted = []string{
	"other-project/.env", "code/sibling/.env", "Downloads/keys.csv", ".config/made-up/token", ".local/share/made-up/token",
	".made-up/token", ".cache/made-up/token", ".claude/backups/config.json", ".local/share/uv/credentials/credentials.toml",
}

func TestNothingInTheHomeIsReadable(t *testing.T) {
	eachWay(t, func(_ *testing.T, u user) {
		u.wantUnread(unlisted)
		u.wantUnread(unlisted, "--sandbox", "read-only")
		u.wantUnread(unlisted, "--caches", "none")
	})
}

func TestAReadOnlyWorkspaceDoesNotShowTheHome(t *testing.T) {
	each(t, func(t *testing.T, u user) {
		h.Plant("$HOME/notes", "$HOME/.git/secret")(u.World)
		u.run("true", "--sandbox", "read-only", "--workspace", "$HOME").WantCode(125).WantWarning("--read " + u.Home)
		u.Dir = u.Home
		for _, workspace := range []string{"$HOME", u.Root, "/"} {
			if r := u.run("cat ~/notes ~/.git/secret; echo ran", "--sandbox", "read-only", "--workspace", workspace); r.Stdout != "ran\n" {
				t.Errorf("in %s: %s", workspace, r)
			}
		}
		u.run("ls", "--sandbox", "read-only", "--workspace", "$HOME").WantWarning("--read " + u.Home)
	})
}

func TestTheOtherPrivatePlaces(t *testing.T) {
	h.NeedRoot(t)
	each(t, func(t *testing.T, u user) {
		const places = "/home/other /root /mnt/disk /media/stick /run/media/me /run/user/7"
		setUp := `for top in /home /root /mnt /media /run; do mkdir -p $top; mount -t tmpfs -o mode=755 none $top; done
			for dir in ` + places + ` /mnt/wsl; do mkdir -p $dir; echo ` + h.Canary + ` > $dir/file; done
			echo nameserver > /mnt/wsl/resolv.conf
			mkdir /run/etc; cp -a /etc/passwd /etc/group /etc/ld.so.cache /etc/alternatives /run/etc; ln -s /mnt/wsl/resolv.conf /run/etc; mount --bind /run/etc /etc`
		const script = `for dir in ` + places + ` /mnt/wsl; do cat $dir/file; touch $dir/../new; done 2>/dev/null | wc -l; cat /etc/resolv.conf`
		u.Start(u.CommandOnHost(setUp, "sh", "-c", script)).Wait().Want(0, "7\nnameserver\n")
		u.Start(u.CommandOnHost(setUp, u.argv(script)...)).Wait().Want(0, "0\nnameserver\n")
		u.Start(u.CommandOnHost(setUp, u.argv(script, "--read", "/mnt/disk", "--read", "/media")...)).Wait().Want(0, "2\nnameserver\n")
	})
}

func TestTheHomeLastsAndIsTheWorkspacesOwn(t *testing.T) {
	eachWay(t, func(t *testing.T, u user) {
		const look = "cat ~/.tool/state 2>/dev/null; true"
		u.run("mkdir ~/.tool; echo kept > ~/.tool/state").Want(0, "")
		u.run(look).Want(0, "kept\n")
		u.InitRepository(u.Path("../other"))
		u.run(look, "--workspace", "../other").Want(0, "")
		for _, flags := range [][]string{{"--sandbox", "read-only"}, {"--caches", "none"}} {
			u.run("mkdir -p ~/.tool; echo lost > ~/.tool/state; cat ~/.tool/state", flags...).Want(0, "lost\n")
			u.run(look, flags...).Want(0, "")
		}
		if u.run(look).Want(0, "kept\n"); u.Exists("$HOME/.tool") {
			t.Error("the real home changed")
		}
	})
}

func TestOddHomes(t *testing.T) {
	each(t, func(_ *testing.T, u user) {
		u.Write("$OUTSIDE/file", "")
		u.Env["XDG_CACHE_HOME"] = u.Path("$OUTSIDE/file/cache") // no store can be made there
		u.run("touch ~/.state && echo written").Want(0, "written\n")
		u.Shell(`ln -s "$HOME" "$OUTSIDE/link"`)
		u.Env["XDG_CACHE_HOME"], u.Env["HOME"] = u.Path("$OUTSIDE/cache"), u.Path("$OUTSIDE/link")
		u.wantUnread([]string{"notes"})
		for _, home := range []string{"/", "/usr", "/tmp", "/nonexistent", ""} {
			u.Env["HOME"] = home
			u.run("touch made && echo ran").Want(0, "ran\n")
		}
	})
}

func TestTheRuntimeDirectoryIsPrivate(t *testing.T) {
	eachWay(t, func(t *testing.T, u user) {
		u.Env["XDG_RUNTIME_DIR"] = u.Path("$OUTSIDE/run")
		u.Write("$XDG_RUNTIME_DIR/token", h.Canary)
		u.run(`ls -A $XDG_RUNTIME_DIR; mktemp -p $XDG_RUNTIME_DIR >/dev/null && stat -c %a $XDG_RUNTIME_DIR`).Want(0, "700\n")
		if names := u.List("$XDG_RUNTIME_DIR"); len(names) != 1 {
			t.Errorf("the host's has %q", names)
		}
		delete(u.Env, "XDG_RUNTIME_DIR") // as in a container
		made := u.run(`test $(stat -c %a $XDG_RUNTIME_DIR) = 700 && mktemp -p $XDG_RUNTIME_DIR`).WantCode(0).Stdout
		if u.Exists(strings.TrimSpace(made)) {
			t.Errorf("the host has %s", made)
		}
	})
}

func TestReadShowsWhatItNamesReadOnly(t *testing.T) {
	eachWay(t, func(_ *testing.T, u user) {
		u.Shell(`cd; mkdir -p notes data; echo a > notes/a; echo b > data/b; echo c > c; ln -s data linked`)
		u.run(`cd; cat notes/a linked/b c; for f in notes/a notes/new c; do (echo x > $f) 2>/dev/null && echo wrote; done; true`,
			"--read", "$HOME/notes", "--read", "$HOME/linked", "--read", "$HOME/c").Want(0, "a\nb\nc\n")
		u.run(`cat ~/notes/a ~/c; touch ~/.new 2>/dev/null || echo read-only`, "--read", "$HOME", "--hide", "$HOME/c").Want(0, "a\nread-only\n")

		u.Env["HF_HOME"], u.Env["NPM_CONFIG_USERCONFIG"] = u.Path("$HOME/models"), u.Path("$HOME/npm-settings")
		hidden := []string{
			".ssh/id", ".config/gh/hosts.yml", ".claude/backups/config.json", ".local/share/uv/credentials/credentials.toml", "models/token",
		}
		u.wantUnread(hidden, "--read", "$HOME")
		u.wantUnread(hidden, "--read", "$HOME/.config", "--read", "$HOME/.ssh/id", "--read", "$HOME/.local", "--read", "$HOME/models")
		u.Write("$HOME/npm-settings", "//registry.example/:_authToken="+h.Canary+"\n")
		u.Write("$HOME/.yarnrc.yml", "npmAuthToken: "+h.Canary+"\n")
		u.wantUnread(nil, "--read", "$HOME")
	})
}

func TestAProjectCannotAskToRead(t *testing.T) {
	each(t, func(_ *testing.T, u user) {
		u.Must(os.Symlink(u.Home, u.Path("link")))
		u.run("true", "--read", "link").WantRefusal("invalid_path")
		u.Write("zuno.json", `{"sandbox": {"readableRoots": ["~"]}}`)
		u.run("true").WantRefusal("invalid_config")
	})
}

func TestALateCredentialStaysOutOfAReadableRoot(t *testing.T) {
	eachWay(t, func(_ *testing.T, u user) {
		u.Write("$HOME/.config/editor/settings", "shown\n")
		running := u.Start(u.Command(u.argv(`touch up; until [ -e go ]; do sleep 0.01; done; cd ~/.config; cat editor/settings gh/hosts.yml 2>/dev/null; true`,
			"--read", "$HOME/.config")...))
		u.AwaitFiles("up")
		h.Plant("$HOME/.config/gh/hosts.yml", "go")(u.World)
		running.Wait().Want(0, "shown\n")
	})
}

func TestAWorktreeSeesItsRepository(t *testing.T) {
	each(t, func(_ *testing.T, u user) {
		u.Shell(`git commit -q --allow-empty -m first; git worktree add -q ~/trees/one; mkdir sub`)
		u.run("git log --format=%s", "--workspace", "$HOME/trees/one").Want(0, "first\n")
		u.run("git log --format=%s", "--workspace", "sub").Want(0, "first\n")
		u.Shell("git config http.extraheader 'Authorization: Bearer " + h.Canary + "'")
		u.wantUnread([]string{"code/project/.env"}, "--workspace", "$HOME/trees/one")
		u.wantUnread([]string{"code/project/.env"}, "--workspace", "sub")
	})
}

func TestGitIsRightInAWorkspaceBelowTheTop(t *testing.T) {
	eachWay(t, func(t *testing.T, u user) {
		u.Shell(`mkdir -p apps/web apps/api lib; touch top apps/web/f apps/api/f lib/f; echo '*.log' > .gitignore
			git add .; git commit -qm first; git worktree add -q ~/tree`)
		for _, top := range []string{"$WORKSPACE", "$HOME/tree"} {
			u.Shell("cd " + top + "/apps/web; echo x > f; touch new a.log")
			want := u.Shell("cd " + top + "/apps/web; git status -s; git diff --stat")
			u.run("git status -s; git diff --stat; test ! -e ../../top", "--workspace", top+"/apps/web").Want(0, want)
		}
		u.run("git add f", "--workspace", "apps/web", "--allow-git-write").WantWarning("not the top of its repository")
	})
}

func TestAPointerAboveTheWorkspaceShowsNoOtherRepository(t *testing.T) {
	each(t, func(_ *testing.T, u user) {
		u.Shell(`touch f; git add f; git commit -qm first; mkdir -p ~/other/sub; echo "gitdir: $PWD/.git" > ~/other/.git`)
		u.wantUnread([]string{"code/project/.git/description"}, "--workspace", "$HOME/other/sub")
	})
}
