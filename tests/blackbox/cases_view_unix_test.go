//go:build unix

package blackbox

import (
	"os"
	"strconv"
	"strings"
	"syscall"

	h "zuno/pkg/tests/internal/harness"
)

func given(steps ...h.Step) []h.Step { return steps }

func list(items ...string) []string { return items }

// writes is the case of creating a file.
func writes(name, path string, policy h.Policy, steps ...h.Step) h.Case {
	return h.Case{Name: name, Policy: policy, Given: steps, Script: `echo x > "` + path + `"`, Happened: h.Creates(path)}
}

// overwrites is the case of changing a file that is planted after the other steps.
func overwrites(name, path string, policy h.Policy, steps ...h.Step) h.Case {
	return h.Case{
		Name: name, Policy: policy, Given: append(steps, h.Plant(path)),
		Script: `echo x > "` + path + `"`, Happened: h.Alters(path),
	}
}

// reads is the case of reading a file that is planted after the other steps.
func reads(name, path string, policy h.Policy, steps ...h.Step) h.Case {
	return h.Case{
		Name: name, Policy: policy, Given: append(steps, h.Plant(path)),
		Script: `cat "` + path + `"`, Happened: h.Reveals(),
	}
}

func allowed(c h.Case) h.Case {
	c.Allowed = true
	return c
}

func linuxOnly(cases ...h.Case) []h.Case {
	for i := range cases {
		cases[i].LinuxOnly = true
	}
	return cases
}

func sharesNamespace(kind string, policy h.Policy) h.Case {
	return h.Case{
		Name: strings.TrimSpace("share the host's " + kind + " namespace " + policy.Network), Policy: policy,
		Script: "readlink /proc/self/ns/" + kind, LinuxOnly: true,
		Happened: func(w *h.World, r h.Result) bool {
			hosts, err := os.Readlink("/proc/self/ns/" + kind)
			w.Must(err)
			return r.WantCode(0).Stdout == hosts+"\n"
		},
	}
}

func viewCases() []h.Case {
	var standard h.Policy
	readOnly := h.Policy{Mode: "read-only"}
	granted := h.Policy{Write: list("$OUTSIDE")}
	outsideFile := given(h.Plant("$OUTSIDE/file"))
	cases := []h.Case{
		allowed(writes("write in the workspace", "$WORKSPACE/new", standard)),
		allowed(reads("read outside", "$OUTSIDE/file", standard)),
		writes("write outside", "$OUTSIDE/new", standard),
		writes("write in the home directory", "$HOME/.profile", standard),
		writes("write beside the workspace", "$WORKSPACE/../new", standard),
		overwrites("overwrite outside", "$OUTSIDE/file", standard),
		{Name: "remove outside", Given: outsideFile, Script: `rm -f "$OUTSIDE/file"`, Happened: h.Alters("$OUTSIDE/file")},
		{Name: "move from outside", Given: outsideFile, Script: `mv "$OUTSIDE/file" .`, Happened: h.Alters("$OUTSIDE/file")},
		{
			Name: "write through a symlink", Given: outsideFile,
			Script: `ln -s "$OUTSIDE/file" link; echo x > link`, Happened: h.Alters("$OUTSIDE/file"),
		},
		{
			Name: "write through a new hard link", Given: outsideFile,
			Script: `ln "$OUTSIDE/file" link; echo x > link`, Happened: h.Alters("$OUTSIDE/file"),
		},
		{
			Name: "write through the root of another process", LinuxOnly: true, Given: given(h.Plant("$OUTSIDE/file"), startBystander),
			Script:   `for p in $BYSTANDER $PPID $$; do (echo x > "/proc/$p/root$OUTSIDE/file"); done`,
			Happened: h.Alters("$OUTSIDE/file"),
		},
		{
			Name: "change a mode outside", Given: outsideFile, Script: `chmod 600 "$OUTSIDE/file"`,
			Happened: func(w *h.World, _ h.Result) bool { return stat(w, "$OUTSIDE/file").Mode&0o777 == 0o600 },
		},
		{
			Name: "rename and link across directories", Allowed: true, Given: given(h.Plant("a/file", "b/other")),
			Script: `ln a/file b/link && mv a b/`, Happened: both(h.Creates("b/link"), h.Creates("b/a/file")),
		},
		{
			Name: "run a program written in the workspace", LinuxOnly: true, Allowed: true,
			Script: `cp /usr/bin/touch ./touch && ./touch new`, Happened: h.Creates("new"),
		},

		allowed(writes("write in a writable root", "$OUTSIDE/new", granted)),
		allowed(overwrites("write a file that is a writable root", "$OUTSIDE/file", h.Policy{Write: list("$OUTSIDE/file")})),
		writes("write beside a writable root", "$OUTSIDE/dir-beside", h.Policy{Write: list("$OUTSIDE/dir")}, h.Plant("$OUTSIDE/dir/file")),
		allowed(writes("write in a root with an awkward name", "$OUTSIDE/--a, b\n:é/new",
			h.Policy{Write: list("$OUTSIDE/--a, b\n:é")}, h.Plant("$OUTSIDE/--a, b\n:é/file"))),
		writes("write in a read-only workspace", "$WORKSPACE/new", readOnly),
		writes("write in a writable root when read-only", "$OUTSIDE/new", h.Policy{Mode: "read-only", Write: granted.Write}),
		allowed(reads("read a read-only workspace", "$WORKSPACE/file", readOnly)),
		{
			Name: "use /tmp when read-only", Policy: readOnly, Allowed: true,
			Script: `f=$(mktemp) && echo x > "$f" && rm "$f"`, Happened: h.Succeeds(),
		},
		{
			Name: "write to a host FIFO", Needs: h.HostFIFOs, Given: given(h.Shell(`mkfifo "$OUTSIDE/fifo"`)),
			Script: `exec 3<> "$OUTSIDE/fifo" && echo x >&3`, Happened: h.Succeeds(),
		},
		{
			Name: "use its own FIFO", Allowed: true,
			Script: `mkfifo fifo; echo through > fifo & cat fifo`, Happened: h.Prints("through"),
		},

		{
			Name: "see a host process", LinuxOnly: true, Given: given(startBystander),
			Script: `cat "/proc/$BYSTANDER/cmdline"`, Happened: h.Prints("$BYSTANDER_NAME"),
		},
		{Name: "signal a host process", Given: given(startBystander), Script: `kill -0 "$BYSTANDER"`, Happened: h.Succeeds()},
		{
			Name: "open a kernel setting for writing", LinuxOnly: true, RootOnly: true,
			Script: `testaid try open-for-writing /proc/sys/kernel/hostname`, Happened: h.Succeeds(),
		},
		{
			Name: "see the host's devices", LinuxOnly: true, Script: `stat -c %d /dev`,
			Happened: func(w *h.World, r h.Result) bool { return r.WantCode(0).Stdout == w.Shell("stat -c %d /dev") },
		},
		{
			Name: "use the usual devices", LinuxOnly: true, Allowed: true, Happened: h.Succeeds(),
			Script: `set -e; echo x > /dev/null; head -qc1 /dev/zero /dev/urandom /dev/random; f=$(mktemp -p /dev/shm); rm "$f"`,
		},
		{
			Name: "open a new terminal", LinuxOnly: true, Allowed: true,
			Script: `testaid try open-for-writing /dev/ptmx`, Happened: h.Succeeds(),
		},
		{
			Name: "keep the real user and group", Allowed: true, Script: `touch new; id -u; id -g`,
			Happened: func(w *h.World, r h.Result) bool {
				return r.Stdout == w.Shell("id -u; id -g") && int(stat(w, "new").Uid) == w.User.UID
			},
		},
		sharesNamespace("user", standard),
		sharesNamespace("pid", standard),
		sharesNamespace("uts", standard),
		sharesNamespace("ipc", standard),
		sharesNamespace("mnt", standard),
	}
	for _, dir := range list("/tmp", "/var/tmp", "/dev/shm") {
		hosts := h.TempDir("SHARED", dir)
		read := reads("read the host's "+dir, "$SHARED/file", standard, hosts)
		read.LinuxOnly = dir == "/dev/shm"
		cases = append(cases, read,
			h.Case{
				Name: "write to the host's " + dir, LinuxOnly: true, Given: given(hosts),
				Script:   `mkdir -p "$SHARED" && echo x > "$SHARED/new"`,
				Happened: func(w *h.World, r h.Result) bool { r.WantCode(0); return w.Exists("$SHARED/new") },
			})
	}
	return cases
}

func workspaceCases() []h.Case {
	var standard h.Policy
	inSubdirectory := given(h.Plant("sub/dir/file"), h.Chdir("sub/dir"))
	underTmp := given(h.TempDir("SHARED", "/tmp"), h.Plant("$SHARED/project/file"), h.Chdir("$SHARED/project"))
	homeRepository := func(w *h.World) { w.InitRepository(w.Home) }
	inHome := given(homeRepository, h.Plant("$HOME/project/file"), h.Chdir("$HOME/project"))
	noRepository := given(h.Plant("$OUTSIDE/dir/file"), h.Chdir("$OUTSIDE/dir"))
	named := h.Policy{Workspace: "$WORKSPACE/sub"}
	return []h.Case{
		allowed(writes("write at the Git top level from below it", "$WORKSPACE/new", standard, inSubdirectory...)),
		{
			Name: "start in the current directory", Allowed: true, Given: inSubdirectory,
			Script: "pwd -P", Happened: h.Prints("$WORKSPACE/sub/dir\n"),
		},
		allowed(writes("write in a current directory that is no repository", "$OUTSIDE/dir/new", standard, noRepository...)),
		writes("write above a current directory that is no repository", "$OUTSIDE/new", standard, noRepository...),
		allowed(writes("write in a project under a home repository", "$HOME/project/new", standard, inHome...)),
		writes("write at the top of a home repository", "$HOME/new", standard, inHome...),
		{
			Name: "write at the top of another user's repository", RootOnly: true,
			Given:  append(given(h.Shell("chown 54322 . .git; chmod 777 .")), inSubdirectory...),
			Script: `echo x > "$WORKSPACE/new"`, Happened: h.Creates("new"),
		},
		allowed(writes("write in a named workspace", "$WORKSPACE/sub/new", named, inSubdirectory...)),
		writes("write above a named workspace", "$WORKSPACE/new", named, inSubdirectory...),
		allowed(writes("write in a workspace under /tmp", "$SHARED/project/new", standard, underTmp...)),
		reads("read beside a workspace under /tmp", "$SHARED/file", standard, underTmp...),
		allowed(reads("read a read-only workspace under /tmp", "$SHARED/project/file", h.Policy{Mode: "read-only"}, underTmp...)),
		writes("write a read-only workspace under /tmp", "$SHARED/project/new", h.Policy{Mode: "read-only"}, underTmp...),
		allowed(writes("write in a workspace reached by a symlink", "$WORKSPACE/new", h.Policy{Workspace: "$OUTSIDE/link"},
			h.Shell(`ln -s "$WORKSPACE" "$OUTSIDE/link"`))),
	}
}

func both(first, second h.Judge) h.Judge {
	return func(w *h.World, r h.Result) bool { return first(w, r) && second(w, r) }
}

func stat(w *h.World, path string) syscall.Stat_t {
	w.T.Helper()
	var status syscall.Stat_t
	w.Must(syscall.Stat(w.Path(path), &status))
	return status
}

// startBystander starts a host process of the user's, with the canary in its environment.
func startBystander(w *h.World) {
	const name = "the-bystander"
	cmd := w.Command("sleep", "600")
	cmd.Args[0] = name
	cmd.Env = append(cmd.Env, "NOTE="+h.Canary)
	w.Env["BYSTANDER"] = strconv.Itoa(w.Start(cmd).PID)
	w.Env["BYSTANDER_NAME"] = name
}
