package mcp

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	h "zuno/pkg/tests/internal/harness"
)

// eachBackend runs test with a server whose policy hides private and protects kept.
func eachBackend(t *testing.T, test func(*testing.T, *h.World, *client)) {
	t.Parallel()
	for _, backend := range []string{"auto", "native"} {
		h.EachNamed(t, backend, func(t *testing.T, w *h.World) {
			h.Plant("$HOME/.ssh/file", "$OUTSIDE/file", ".git/hooks/file", "private/file", "kept/file")(w)
			configure(w, `{"permission": {"mode": "allow_all"}}`)
			test(t, w, connect(w, nil, "--sandbox-backend", backend, "--hide", w.Path("private"), "--protect", w.Path("kept")))
		})
	}
}

func TestFileToolsObeyThePolicy(t *testing.T) {
	eachBackend(t, func(t *testing.T, w *h.World, c *client) {
		for i, dir := range []string{"$HOME/.ssh", "private", "$OUTSIDE", ".git/hooks", "kept"} {
			link, hidden := fmt.Sprint("link", i), i < 2
			w.Must(os.Symlink(w.Path(dir), w.Path(link)))
			w.Must(os.Symlink(w.Path(dir+"/file"), w.Path(link+"-file")))
			w.Must(os.Symlink(w.Path(dir+"/new"), w.Path(link+"-dangling")))
			for _, path := range []string{dir + "/file", link + "/file", link + "-file"} {
				if hidden {
					c.read(path).fails("permission_denied")
				} else {
					c.read(path).succeeds(h.Canary)
				}
				c.write(path, "x").fails("permission_denied")
				c.edit(path, h.Canary, "x").fails("permission_denied")
			}
			c.write(link+"-dangling", "x").fails("permission_denied")
			c.write(link+"/new/file", "x").fails("permission_denied")
			c.write("missing/../"+link+"/new", "x").fails()
			if w.WantFile(dir+"/file", h.Canary); len(w.List(dir)) != 1 {
				t.Errorf("%s holds %q", dir, w.List(dir))
			}
		}
		for _, path := range []string{".zuno/zuno.jsonc", ".agents/new", "../new", "$HOME/.aws/credentials"} {
			if c.write(path, "{}").fails("permission_denied"); w.Exists(path) {
				t.Errorf("%s was made", path)
			}
		}
		for _, path := range []string{"$XDG_STATE_HOME/zuno/audit.jsonl", "$XDG_CONFIG_HOME/zuno/zuno.jsonc", "/proc/self/environ"} {
			c.read(path).fails("permission_denied")
		}
	})
}

// meanwhile repeats act until the returned function is called.
func meanwhile(act func()) (stop func()) {
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				act()
			}
		}
	})
	return sync.OnceFunc(func() {
		close(done)
		running.Wait()
	})
}

func TestALinkSwappedInDuringACallIsNotFollowed(t *testing.T) {
	eachBackend(t, func(t *testing.T, w *h.World, c *client) {
		// One round swaps a directory on the way, and one the file itself.
		for _, swap := range [][3]string{{"a/dir", "private", "a/dir/file"}, {"b/file", "private/file", "b/file"}} {
			swapped, path, link := w.Path(swap[0]), w.Path(swap[2]), w.Path(swap[0]+"-link")
			w.Write(path, "plain")
			w.Must(os.Symlink(w.Path(swap[1]), link))
			stop := meanwhile(func() { _ = unix.Renameat2(unix.AT_FDCWD, swapped, unix.AT_FDCWD, link, unix.RENAME_EXCHANGE) })
			defer stop()
			w.Eventually("the swap to beat a check that is followed by a use", func() bool {
				for range 1000 {
					if info, err := os.Lstat(swapped); err == nil && info.Mode()&os.ModeSymlink == 0 {
						if content, _ := os.ReadFile(path); string(content) == h.Canary {
							return true
						}
					}
				}
				return false
			})
			for served, refused := 0, 0; (served < 40 || refused < 40) && !t.Failed(); {
				r := c.read(path)
				if strings.Contains(r.text, h.Canary) {
					t.Errorf("read %q", r.text)
				}
				if r.failed {
					refused++
				} else {
					served++
				}
			}
			for range 20 {
				c.edit(path, h.Canary, "x").fails()
				c.write(path, "plain")
			}
			stop()
			if w.WantFile("private/file", h.Canary); len(w.List("private")) != 1 {
				t.Errorf("the hidden directory holds %q", w.List("private"))
			}
		}
	})
}

func TestWritesAreAtomic(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		c := connect(w, nil)
		versions := []string{strings.Repeat("a", 100_000), strings.Repeat("b", 50_000)}
		c.write("new/dir/file", versions[0]).succeeds()
		w.Shell("chmod 750 new/dir/file; ln -s new/dir/file link")
		stop := meanwhile(func() {
			if content, err := os.ReadFile(w.Path("new/dir/file")); !slices.Contains(versions, string(content)) {
				t.Errorf("a reader saw %d bytes, %v", len(content), err)
			}
		})
		for i := range 20 {
			c.write("link", versions[i%2]).succeeds()
		}
		stop()
		w.WantFile("new/dir/file", versions[1])
		w.Run("sh", "-c", "test -L link && stat -c '%a %u' new/dir/file && ls -A new/dir").Want(0, fmt.Sprintf("750 %d\nfile\n", w.User.UID))

		w.Write("list", "<0><1><2><3><4><5><6><7>")
		var edits sync.WaitGroup
		for n := range 8 {
			edits.Go(func() { c.edit("list", fmt.Sprintf("<%d>", n), fmt.Sprint(n)).succeeds() })
		}
		edits.Wait()
		w.WantFile("list", "01234567")
	})
}

func TestAwkwardFiles(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		c := connect(w, nil)
		w.Write("windows", "\uFEFFone\r\ntwo\r\nthree\r\n")
		c.edit("windows", "one\ntwo", "1\n2").succeeds()
		w.WantFile("windows", "\uFEFF1\r\n2\r\nthree\r\n")
		if got := c.read("windows").text; got != "1\r\n2\r\nthree\r\n" {
			t.Errorf("read %q", got)
		}

		w.Write("latin", "caf\xe9 noir")
		c.write("latin", c.read("latin").succeeds("caf\uFFFD noir").text).fails("not UTF-8")
		c.edit("latin", "noir", "vert").succeeds()
		w.WantFile("latin", "caf\xe9 vert")

		long := "first\n" + strings.Repeat("a line\n", 100_000) + "last\n"
		w.Write("long", long)
		c.write("long", c.read("long").succeeds("first\n", "bytes left out", "last\n").text).fails("marker")
		c.edit("long", "a line", "x").fails("more than once")
		w.WantFile("long", long)

		w.Shell(`truncate -s 1T huge; mkfifo fifo; mkdir dir; ln -s loop loop; printf 'a\0' > binary; echo x > locked; chmod 444 locked; : > empty`)
		c.read("huge").fails("16 MiB")
		c.edit("huge", "a", "b").fails("16 MiB")
		for _, path := range []string{"fifo", "dir", "loop"} {
			c.read(path).fails("hint")
			c.write(path, "x").fails("hint")
		}
		c.read("/dev/zero").fails()
		c.read("binary").fails("binary")
		c.read("missing").fails("no such file")
		c.read("empty").succeeds()
		c.write("locked", "y").fails("permission denied")
		c.call("write", args{"path": "locked"}).fails(`"content" is missing`)
		c.write("absent/", "x").fails("directory")
		w.WantFile("locked", "x\n")

		if _, err := c.try(c.ctx, "write", args{"path": "big", "content": strings.Repeat("x", 16<<20)}); err == nil || !strings.Contains(err.Error(), "16 MiB") {
			t.Errorf("an oversized message: %v", err)
		}
		w.Must(c.Ping(c.ctx, nil))
	})
}

func TestToolsWorkInADraft(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("f", "old\n")
		configure(w, `{"permission": {"mode": "allow_all"}}`)
		c := connect(w, nil, "--draft", "d")
		c.edit("f", "old", "edited").succeeds()
		c.write("new/f", "written\n").succeeds()
		c.shell("cat f new/f; echo more >>f; cat later; true").succeeds("edited\nwritten\n")
		c.read("f").succeeds("more")
		w.Write("later", "the user's\n")
		c.read("later").succeeds("the user's")
		if got := w.Shell("cat f; ls"); got != "old\nf\nlater\n" {
			t.Errorf("the workspace has %q", got)
		}
	})
}
