package robust

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// fill covers dir with a small file system that has no room left.
func fill(dir, options string) string {
	return fmt.Sprintf(`mount -t tmpfs -o size=16k,%[2]s,uid=$(stat -c %%u "%[1]s") tmpfs "%[1]s"
		head -c 16k /dev/zero > "%[1]s/filler"`, dir, options)
}

// unrecorded is the use that may not start without its audit record.
var unrecorded = []string{"run native"}

func TestFullDisk(t *testing.T) {
	endure(t,
		hardship{name: "home without blocks", mounts: fill("$HOME", "nr_inodes=1000"), mayRefuse: unrecorded},
		hardship{name: "home without inodes", mounts: fill("$HOME", "nr_inodes=2"), mayRefuse: unrecorded},
		hardship{name: "workspace", mounts: fill("$WORKSPACE", "nr_inodes=2"), prelude: `cd "$WORKSPACE"`},
	)
}

// The ordinary user of every test has no passwd entry, so without HOME it has no home at all.
func TestHome(t *testing.T) {
	homeless := []string{"run native", "audit list", "audit verify"}
	const noXDG = "unset XDG_CONFIG_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_DATA_HOME\n"
	// Root's real home must stay out of this.
	const noAccounts = "mount --bind /dev/null /etc/passwd"
	endure(t,
		hardship{name: "read-only", mounts: `mount --bind -o ro "$HOME" "$HOME"`, mayRefuse: unrecorded},
		hardship{name: "missing", mounts: `mount --bind -o ro "$HOME" "$HOME"`, prelude: noXDG + `HOME=$HOME/missing`, mayRefuse: unrecorded},
		hardship{name: "not a directory", prelude: noXDG + "HOME=/dev/null", mayRefuse: append(homeless, "cache list", "cache clean"), says: "hint: make "},
		hardship{name: "unset, with no account", mounts: noAccounts, prelude: noXDG + "unset HOME", mayRefuse: homeless, says: "hint: set HOME"},
		hardship{name: "relative", mounts: noAccounts, prelude: noXDG + "HOME=here", mayRefuse: homeless, says: "hint: set HOME"},
		hardship{
			name: "unset, with an account", prelude: noXDG + "unset HOME", mounts: `mount --bind "$OUTSIDE/passwd" /etc/passwd`,
			given: func(w *h.World) {
				w.Write("$OUTSIDE/passwd", fmt.Sprintf("someone:x:%d:%d::%s:/bin/sh\n", w.User.UID, w.User.GID, w.Home))
			},
		},
		hardship{name: "20,000 entries", given: func(w *h.World) {
			for i := range 20_000 {
				w.Must(os.Link(w.Path("$HOME/.gitconfig"), filepath.Join(w.Home, fmt.Sprint("entry", i))))
			}
		}},
	)
}

func TestDeletedWorkingDirectory(t *testing.T) {
	const prelude = `mkdir gone; cd gone; rmdir ../gone`
	endure(t,
		hardship{name: "alone", prelude: prelude, mayRefuse: all},
		hardship{name: "with a workspace", prelude: prelude, flags: []string{"--workspace", "$WORKSPACE"}, mayRefuse: all},
	)
}

func TestStreams(t *testing.T) {
	endure(t,
		hardship{name: "stdin closed", prelude: "exec <&-", silent: true},
		hardship{name: "stdout closed", prelude: "exec >&-", silent: true},
		hardship{name: "stderr closed", prelude: "exec 2>&-", mute: true},
		hardship{name: "all closed", prelude: "exec <&- >&- 2>&-", silent: true, mute: true},
		hardship{name: "stdout full", prelude: "exec > /dev/full", mayRefuse: all},
		hardship{name: "stderr full", prelude: "exec 2> /dev/full", mute: true},
	)
}

func TestDescriptorLimit(t *testing.T) {
	const says = "ulimit"
	hardships := []hardship{
		{name: "enough", prelude: "ulimit -n 64"},
		{name: "above fs.nr_open, so that it cannot be set", prelude: `set -- testaid without file-limit "$@"`},
		{name: "most taken by the caller", prelude: `ulimit -n 256
			set -- bash -c 'for n in {3..150}; do eval "exec $n< /dev/null"; done; exec "$@"' bash "$@"`},
		{name: "taken by the caller", mayRefuse: all, says: says, prelude: `ulimit -n 64
			set -- bash -c 'for n in {3..62}; do eval "exec $n< /dev/null"; done; exec "$@"' bash "$@"`},
	}
	// The last of these lie on both sides of the least that Zuno starts with.
	for _, limit := range []int{3, 4, 5, 6, 7, 8, 32, 52, 54} {
		hardships = append(hardships, hardship{name: fmt.Sprint(limit), prelude: fmt.Sprint("ulimit -n ", limit), mayRefuse: all, says: says})
	}
	endure(t, hardships...)
}

// Zuno raises a soft limit for itself, but bwrap inherits it, and fails at another step for each.
func TestSoftDescriptorLimit(t *testing.T) {
	t.Parallel()
	confining := slices.DeleteFunc(uses(), func(u use) bool { return u.name != "run" && u.name != "zuno-probe" })
	for _, limit := range []int{3, 4, 5, 6, 7, 8, 9, 12, 24, 32} {
		h.EachNamed(t, fmt.Sprint(limit), func(_ *testing.T, w *h.World) {
			hardship{prelude: fmt.Sprint("ulimit -Sn ", limit), mayRefuse: all}.try(w, confining)
		})
	}
}

// ownUser is for a limit that does not bind root, and counts all that a user has. Each n gives another.
func ownUser(n int) h.User {
	id := 56_000 + os.Getpid()%1000*8 + n
	return h.User{UID: id, GID: id}
}

// Linux passes no descriptor while the user has more on their way than the sender may open.
func TestDescriptorsInFlight(t *testing.T) {
	t.Parallel()
	h.NeedRoot(t)
	// Each is named for the first message to carry a descriptor.
	for i, c := range []struct{ name, before, run string }{
		{name: "set-up", run: "zuno run"},
		{name: "ready", run: "testaid without landlock zuno run --allow-domain example.test"},
		{name: "command", run: "zuno run --sandbox-backend native"},
		{name: "call", before: "zuno start dev; trap 'zuno stop dev' EXIT", run: "zuno run --in dev"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := h.NewWorld(t, ownUser(1+i))
			heldFor := func(time string) h.Result {
				return w.Run("sh", "-ec", fmt.Sprintf("%s\ntestaid in-flight %s prlimit --nofile=64 %s -- touch ran-%[2]s", c.before, time, c.run))
			}
			heldFor("500ms").WantCode(0)
			refused := heldFor("1h")
			if !strings.Contains(refused.Stderr, "zuno: io_error") || !strings.Contains(refused.Stderr, "ulimit -Hn") || !w.Exists("ran-500ms") || w.Exists("ran-1h") {
				t.Errorf("want a short wait to be borne and a long one refused with its remedy, got %s", refused)
			}
		})
	}
}

func TestProcessLimit(t *testing.T) {
	t.Parallel()
	h.NeedRoot(t)
	for limit, mayRefuse := range map[int][]string{20: all, 31: all, 128: nil} {
		hard := hardship{prelude: fmt.Sprintf(`set -- prlimit --nproc=%d "$@"`, limit), mayRefuse: mayRefuse, says: "ulimit -u"}
		hard.try(h.NewWorld(t, ownUser(0)), uses())
	}
}

func TestFileSizeLimit(t *testing.T) {
	endure(t,
		// The limit also holds for the files in memory that a sandbox starts with.
		hardship{name: "nothing", prelude: "ulimit -f 0", mayRefuse: all, says: "file too large"},
		hardship{name: "part of a record", prelude: "ulimit -f 1", mayRefuse: all, says: "file too large"},
		// A warm sandbox runs a copy of a program that its user could change.
		hardship{name: "small", prelude: "ulimit -f 64", mayRefuse: []string{"prompt", "mcp", "serve"}, says: "install Zuno as another user"},
	)
}

func TestHugeEnvironment(t *testing.T) {
	endure(t, hardship{name: "1 MiB", given: func(w *h.World) {
		for i := range 5 {
			w.Env[fmt.Sprint("LONG", i)] = strings.Repeat("x", 120_000)
		}
		for i := range 2000 {
			w.Env[fmt.Sprint("SHORT", i)] = strings.Repeat("y", 200)
		}
	}})
}

const odd = "-a b\nc\xff\xfe'\"\\*,%s=d"

func TestOddPaths(t *testing.T) {
	move := func(w *h.World, variable string) {
		old := w.Env[variable]
		w.Must(os.Rename(old, old+odd))
		for name, value := range w.Env {
			w.Env[name] = strings.Replace(value, old, old+odd, 1)
		}
	}
	endure(t,
		hardship{name: "workspace", given: func(w *h.World) { move(w, "WORKSPACE"); w.Dir = w.Env["WORKSPACE"] }},
		hardship{name: "home", given: func(w *h.World) { h.Plant("$HOME/.ssh/id_test")(w); move(w, "HOME") }},
		hardship{name: "programs", given: func(w *h.World) {
			w.Env["ODD"] = w.Outside + "/" + odd
			w.Shell(`mkdir "$ODD"; ln '` + h.BinDir() + `'/zuno* "$ODD" 2>&- || cp '` + h.BinDir() + `'/zuno* "$ODD"`)
			w.Env["PATH"] = w.Env["ODD"] + ":" + w.Env["PATH"]
		}},
		hardship{name: "flags", flags: []string{"--write", "$ODD", "--hide", "$ODD/hidden", "--protect", "$ODD/kept"}, given: func(w *h.World) {
			w.Env["ODD"] = w.Outside + "/" + odd
			w.Shell(`mkdir -p "$ODD/hidden" "$ODD/kept"`)
		}},
	)
}
