package resolution

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

const (
	fallback = "--sandbox-on-unavailable=run-unconfined"
	native   = "--sandbox-backend=native"
	denied   = "deployment_capability_unavailable"
)

// setting prepares a command to run on some kind of host.
type setting func(w *h.World, argv ...string) *exec.Cmd

// host is one way for confinement to fail.
type host struct {
	name    string
	command setting
	code    string
	says    string // in the error
	doctor  string // in the diagnosis
	// rootOnly hosts need a user namespace that maps root, or bwrap is untrusted.
	rootOnly bool
}

// withLauncher changes a copy of /usr/bin.
func withLauncher(change string) setting {
	return func(w *h.World, argv ...string) *exec.Cmd {
		return w.CommandWithLauncher("cp /usr/bin/cat .; "+change, argv...)
	}
}

func withMounts(script string) setting {
	return func(w *h.World, argv ...string) *exec.Cmd { return w.CommandOnHost(script, argv...) }
}

func under(wrapper ...string) setting {
	return func(w *h.World, argv ...string) *exec.Cmd { return w.Command(slices.Concat(wrapper, argv)...) }
}

// withLimit sets a namespace limit in a new user namespace, which has its own.
func withLimit(kind, limit string) setting {
	return under("unshare", "--map-root-user", "sh", "-ec", "echo "+limit+" > /proc/sys/user/max_"+kind+`_namespaces; exec "$@"`, "sh")
}

func (s setting) with(variable string) setting {
	return func(w *h.World, argv ...string) *exec.Cmd {
		cmd := s(w, argv...)
		cmd.Env = append(cmd.Env, w.Expand(variable))
		return cmd
	}
}

func (s setting) atHome() setting {
	return func(w *h.World, argv ...string) *exec.Cmd {
		cmd := s(w, argv...)
		cmd.Dir = w.Home
		return cmd
	}
}

func (s setting) run(w *h.World, argv ...string) h.Result {
	w.T.Helper()
	return w.Start(s(w, argv...)).Wait()
}

func withoutBubblewrap() setting { return withLauncher("rm bwrap") }

func unavailableHosts() []host {
	// It stands in for bubblewrap before 0.8.0.
	const old = `printf '#!/bin/sh\n[ "$1" = --version ] && echo bubblewrap 0.6.1 && exit\necho "bwrap: Unknown option --disable-userns" >&2; exit 1\n' > bwrap`
	// A working bwrap on PATH earns nothing.
	missing := withLauncher("mkdir elsewhere; mv bwrap elsewhere").with("PATH=$PATH:/usr/bin/elsewhere")
	return []host{
		{"no bwrap", missing, "bubblewrap_not_found", "/usr/bin/bwrap", "bubblewrap", false},
		{"old bwrap", withLauncher(old), "missing_bubblewrap_capability", "too old", "0.8.0", false},
		{"user namespaces off", withLimit("user", "0"), denied, "a new namespace", "sysctl -w user.max_user_namespaces=", true},
		{"network namespaces off", withLimit("net", "0"), denied, "user.max_net_namespaces is 0", "sysctl -w user.max_net_namespaces=", true},
		{"namespaces filtered", under("testaid", "without", "user-namespaces"), denied, "a new namespace", "cause:   a seccomp filter", false},
		{"mounts filtered", under("testaid", "without", "mount"), denied, "a mount", "cause:   a seccomp filter", false},
		{"masked proc", withMounts("mount --bind /dev/null /proc/uptime"), denied, "mount of /proc", "cause:   /proc is masked", false},
	}
}

func brokenHosts() []host {
	const untrusted = "untrusted_launcher"
	const missingRoot = "ZUNO_SANDBOX_WRITABLE_ROOTS=$HOME/.gitconfig/missing" // and cannot be made
	return []host{
		{"writable bwrap", withLauncher("chmod o+w bwrap"), untrusted, "others can write", "chmod go-w /usr/bin/bwrap", false},
		{"writable ancestor", withLauncher("chmod g+w ."), untrusted, "/usr/bin has mode", "chmod go-w /usr/bin`", false},
		{"owned by nobody", withLauncher("chown 65534 bwrap"), untrusted, "65534", "/usr/bin/bwrap", false},
		{"namespaces used up", withLimit("user", "1"), "probe_failed", "a minimal sandbox failed", "/proc/sys/user", true},
		{"no seccomp", under("testaid", "without", "seccomp"), "seccomp_failed", "filter", "fix:", false},
		{"broken helper", withMounts("mount --bind /dev/null " + h.BinDir() + "/zuno-shell"), "helper_failed", "zuno-shell", "four programs", false},
		{"home as workspace", under().atHome(), "invalid_policy", "home", "", false},
		{"missing path", under().with(missingRoot), "invalid_path", "missing", "fix:", false},
		{"missing path, no bwrap", withoutBubblewrap().with(missingRoot), "invalid_path", "missing", "fix:", false},
		{"nested", under("zuno", "run", "--"), "unsupported_policy", "already inside", "run the command directly", false},
	}
}

func eachHost(t *testing.T, hosts []host, test func(*testing.T, *h.World, host)) {
	t.Helper()
	h.EachUser(t, func(t *testing.T, user h.User) {
		for _, host := range hosts {
			if host.rootOnly && !user.IsRoot() {
				continue
			}
			t.Run(host.name, func(t *testing.T) {
				t.Parallel()
				test(t, h.NewWorld(t, user), host)
			})
		}
	})
}

// wantRefused runs a command that would leave a mark, and requires a refusal.
func wantRefused(w *h.World, on setting, code string, flags ...string) h.Result {
	w.T.Helper()
	result := on.run(w, slices.Concat([]string{"zuno", "run"}, flags, []string{"--", "touch", w.Path("refused")})...)
	result.WantRefusal(code)
	if w.Exists("refused") || strings.Contains(result.Stderr, "UNCONFINED") {
		w.T.Fatalf("the command was let run: %s", result)
	}
	return result
}

// notReady requires --check to fail, and returns the report.
func notReady(w *h.World, on setting, flags ...string) h.Report {
	w.T.Helper()
	result := on.run(w, append([]string{"zuno", "debug", "sandbox", "--check"}, flags...)...).WantCode(1)
	report := h.Decode[h.Report](result)
	if report.Ready {
		w.T.Errorf("the report says ready: %s", result)
	}
	return report
}
