//go:build unix

package seatbelt

import (
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	reads  = "file-read-data file-read-xattr process-exec"
	writes = "file-write-data file-write-create file-write-unlink file-write-mode file-link"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func own() Own { return Own{Scratch: "/private/tmp/zuno-1", Helper: "/opt/zuno/zuno-shell"} }

func mounts(kind mount.Kind, targets ...string) (list []layout.Mount) {
	for _, target := range targets {
		list = append(list, layout.Mount{Kind: kind, Target: target})
	}
	return list
}

// sample is a layout whose every path but the system's lies in home.
func sample(home string) *layout.Layout {
	return &layout.Layout{
		Workspace: layout.File{Path: home + "/work"},
		Mounts: slices.Concat(
			mounts(mount.Writable, home+"/work"), mounts(mount.Temporary, "/private/tmp", layout.DataVolume), mounts(mount.Readable, "/private/tmp/shown"),
			mounts(mount.Protected, home+"/work/a/kept", home+"/work/.git", home+"/work/.zuno", home+"/work/.agents"),
			mounts(mount.Socket, home+"/work/socket"), mounts(mount.Device, "/dev/cu.board"),
			mounts(mount.Hidden, home+"/.ssh", home+"/store", home+"/work/b/secret"),
			[]layout.Mount{
				{Kind: mount.Readable, Target: home + "/.ssh/known_hosts", Exempt: true},
				{Kind: mount.Writable, Target: home + "/store/one/cache", Exempt: true},
			}),
		Links: []lookup.Link{{Path: home + "/work/link"}},
	}
}

func compile(t *testing.T, p policy.Policy, l *layout.Layout) Profile {
	t.Helper()
	profile, err := Compile(p, l, own())
	must(t, err)
	return profile
}

// want checks under both accounts of Seatbelt's precedence.
func (e evaluator) want(t *testing.T, allowed bool, operations string, paths ...string) {
	t.Helper()
	for _, e.specificFirst = range []bool{false, true} {
		for operation := range strings.FieldsSeq(operations) {
			for _, path := range paths {
				if e.allows(operation, path) != allowed {
					t.Errorf("%s of %q: want allowed=%v", operation, path, allowed)
				}
			}
		}
	}
}

func TestGolden(t *testing.T) {
	readOnly := &layout.Layout{Workspace: layout.File{Path: "/Users/u/work"}, Mounts: mounts(mount.Temporary, "/private/tmp")}
	for name, profile := range map[string]Profile{
		"write-allow":    compile(t, policy.Policy{Network: policy.NetworkAllow}, sample("/Users/u")),
		"read-only-deny": compile(t, policy.Policy{Mode: policy.ReadOnly}, readOnly),
	} {
		got, path := profile.Text+"; "+strings.Join(profile.Parameters, "\n; ")+"\n", "testdata/"+name+".sb"
		if *update {
			must(t, os.WriteFile(path, []byte(got), 0o644))
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs; run with -update and review the change", path)
		}
	}
}

// The whole policy holds for any name, and the text does not depend on it.
func FuzzPathsStayParameters(f *testing.F) {
	for _, name := range []string{"u", `"))(allow default)(("`, "a\nb", "P0=/", `\`, "-DP1=x", "; é", "(", "\xff"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if len(name) > 255 || strings.ContainsAny(name, "/\x00") {
			return
		}
		home := "/Users/x" + name
		profile := compile(t, policy.Policy{}, sample(home))
		if profile.Text != compile(t, policy.Policy{}, sample("/Users/plain")).Text {
			t.Fatal("a path changed the text")
		}
		e, work, cache := newEvaluator(t, profile), home+"/work", home+"/store/one/cache"
		e.want(t, true, reads+" "+writes, work+"/new", work+"/a/new", work+"/.github", cache+"/new", own().Temp()+"/new")
		e.want(t, true, reads, "/usr/bin/true", work+"/a/kept", home+"/.ssh/known_hosts", "/private/tmp/shown/file")
		e.want(t, false, writes, home+"/new", work+"-beside", work+"/a/kept", work+"/link", work+"/socket", work+"/.git", work+"/.zuno/new",
			home+"/.ssh/known_hosts", "/private/tmp/shown/file")
		e.want(t, false, reads+" "+writes, home+"/.ssh", home+"/.ssh/key", home+"/store/one", home+"/store/two/file", work+"/b/secret",
			"/private/tmp/other", own().Scratch+"/new", layout.DataVolume+home+"/.ssh/key")
		e.want(t, false, "file-read-metadata file-clone", home+"/.ssh/key", work+"/b/secret")
		e.want(t, true, "file-read-metadata", home+"/.ssh", home+"/store/one", "/private/tmp")
		e.want(t, false, "file-write-unlink file-write-create", work, work+"/a", work+"/b", cache, own().Temp())
		e.want(t, true, "file-read-data file-write-data", "/dev/null", "/dev/fd/1", "/dev/cu.board")
		e.want(t, false, "file-read-data file-write-data", "/dev/ttys001", "/dev/disk0")
		e.want(t, true, "network-outbound", work+"/socket")
		e.want(t, false, "network-outbound network-bind", work+"/other", "/private/var/run/mDNSResponder")
	})
}

// Random policies over real directories, judged by what the policy says.
func TestNoGrantOverridesADenial(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "ZUNO_STATE_DIR"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", top+"/home")
	dirs := []string{top + "/work", top + "/other", top + "/home/.cargo"}
	for i := 0; len(dirs) < 20; i++ {
		dirs = append(dirs, dirs[i]+"/a", dirs[i]+"/a \"(=\n")
	}
	for _, dir := range dirs {
		must(t, os.MkdirAll(dir, 0o755))
	}
	random := rand.New(rand.NewPCG(1, 2))
	some := func(from []string) (chosen []string) {
		for range random.IntN(4) {
			chosen = append(chosen, from[random.IntN(len(from))])
		}
		return chosen
	}
	for range 40 {
		p := policy.Policy{Workspace: dirs[0], WritableRoots: some(dirs), ProtectedPaths: some(dirs[1:]), HiddenPaths: some(dirs[1:])}
		l, err := layout.Resolve(p)
		must(t, err)
		e, roots := newEvaluator(t, compile(t, p, l)), append([]string{p.Workspace}, p.WritableRoots...)
		denied := slices.Concat(p.HiddenPaths, p.ProtectedPaths)
		for _, dir := range dirs {
			e.want(t, holds(roots, dir) && !holds(denied, dir), writes, dir+"/file")
			if holds(p.HiddenPaths, dir) {
				e.want(t, false, reads+" file-read-metadata file-clone", dir, dir+"/file")
			} else if holds(roots, dir) {
				e.want(t, true, reads, dir+"/file")
			}
			if slices.ContainsFunc(denied, func(path string) bool { return paths.Within(path, dir) }) {
				e.want(t, false, "file-write-unlink", dir)
			}
		}
		e.want(t, false, reads+" "+writes, top+"/home/.cargo/credentials.toml") // which does not exist
		if t.Failed() {
			t.Fatalf("under %+v", p)
		}
	}
}

// With every grant ahead of every denial, no order within either group matters.
func TestGrantsComeFirst(t *testing.T) {
	profile := compile(t, policy.Policy{Network: policy.NetworkAllow}, sample("/Users/u"))
	var verbs []string
	for _, rule := range newEvaluator(t, profile).rules {
		verbs = append(verbs, rule.list[0].atom)
	}
	if got := strings.Join(slices.Compact(verbs), " "); got != "deny allow deny" {
		t.Errorf("want the defaults, the grants and the denials; got %s", got)
	}
	if strings.Contains(profile.Text, "SecurityServer") || strings.Contains(profile.Text, "securityd") {
		t.Error("the Keychain is within reach")
	}
}

func TestOnlyAGrantOpensGit(t *testing.T) {
	l := sample("/Users/u")
	l.Mounts[slices.IndexFunc(l.Mounts, func(m layout.Mount) bool { return m.Target == "/Users/u/work/.git" })].Target += "/hooks"
	e := newEvaluator(t, compile(t, policy.Policy{GitWrite: true}, l))
	e.want(t, true, writes, "/Users/u/work/.git/index")
	e.want(t, false, writes, "/Users/u/work/.git/hooks/pre-commit", "/Users/u/work/.agents")
	e.want(t, false, "file-write-unlink", "/Users/u/work/.git")
}

func TestDomainsOpenOnlyTheProxysPort(t *testing.T) {
	for _, p := range []policy.Policy{
		{AllowedDomains: []string{"example.com"}},
		{Network: policy.NetworkAllow, AllowedDomains: []string{"example.com"}},
		{Network: policy.NetworkAllow, DeniedDomains: []string{"example.com"}},
	} {
		profile, err := Compile(p, &layout.Layout{}, Own{Scratch: own().Scratch, Helper: own().Helper, ProxyPort: 50123})
		must(t, err)
		if text := profile.Text; strings.Count(text, "network-") != 1 || !strings.Contains(text, `(allow network-outbound (remote ip "localhost:50123"))`) ||
			strings.Contains(text, "trustd") || strings.Contains(text, "mDNSResponder") {
			t.Errorf("%+v gives %s", p, text)
		}
	}
}

func TestWhatSeatbeltCannotExpressIsRefused(t *testing.T) {
	plain, ports := sample("/Users/u"), []policy.PortMap{{Host: 1, Sandbox: 1}}
	for name, c := range map[string]struct {
		policy policy.Policy
		layout *layout.Layout
	}{
		"loopback":                {policy.Policy{Network: policy.NetworkLoopback}, plain},
		"loopback beside domains": {policy.Policy{Network: policy.NetworkLoopback, AllowedDomains: []string{"example.com"}}, plain},
		"host ports":              {policy.Policy{HostPorts: ports}, plain},
		"published ports":         {policy.Policy{PublishPorts: ports}, plain},
		"a long path":             {layout: sample("/" + strings.Repeat("a", maxPath))},
		"the data volume":         {layout: &layout.Layout{Mounts: mounts(mount.Writable, layout.DataVolume)}},
	} {
		if _, err := Compile(c.policy, c.layout, own()); err == nil || policy.AsError(err).Code != policy.UnsupportedPolicy {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestSelfTestPassesOnlyTwoRefusals(t *testing.T) {
	for output, passes := range map[string]bool{
		"1 0 0\n1 5 6\n": true, "0 0 0\n1 5 6\n": false, "1 0 0\n0 5 6\n": false, "1 0 0\n28 5 6\n": false,
		"1 0 0\n": false, "": false, "sandbox-exec: unbound variable\n": false,
	} {
		if err := judge(output); (err == nil) != passes {
			t.Errorf("%q: got %v", output, err)
		}
	}
}

func TestOnlyNestingAllowsAFallback(t *testing.T) {
	for output, unavailable := range map[string]bool{"sandbox-exec: sandbox_apply: Operation not permitted": true, "signal: killed": false} {
		if got := policy.AsError(classify(output)); got.Code.Unavailable() != unavailable || strings.Contains(got.Detail, "cannot nest") != unavailable {
			t.Errorf("%q: got %v", output, got)
		}
	}
}
