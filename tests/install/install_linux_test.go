// Package install tests each way of installing Zuno, from a clone of the source, and what comes
// with it: versions, completions and the manual page. Nothing is installed on the host.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// site is a directory that holds a clone, and whatever is installed from it.
type site string

// sh runs a script in the site with the caller's Go toolchain, and returns its output.
func (s site) sh(t *testing.T, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", "unset MAKEFLAGS MAKELEVEL VERSION PREFIX DESTDIR\n"+script)
	cmd.Dir = string(s)
	cmd.Env = append(os.Environ(), "SITE="+string(s), "HOST=linux/"+runtime.GOARCH,
		"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "EMAIL=test@example.invalid",
		"GIT_AUTHOR_NAME=Test", "GIT_COMMITTER_NAME=Test")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s\n%v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// newSite commits a copy of the source as it is now, and clones that by URL.
func newSite(t *testing.T) site {
	t.Helper()
	source, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	s := site(filepath.Join(filepath.Dir(harness.BinDir()), t.Name()+" it's here"))
	if err := os.Mkdir(string(s), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(string(s)) })
	if err := os.Symlink(source, string(s)+"/source"); err != nil {
		t.Fatal(err)
	}
	s.sh(t, `mkdir -p origin/tests; cd source
		cp -R .ci .gitignore Makefile LICENSE *.md go.* docs pkg zuno zuno-* "$SITE/origin"; cp tests/go.* "$SITE/origin/tests"
		cd "$SITE/origin"; git init -q; git add .; git commit -qm source
		git clone -q "file://$SITE/origin" "$SITE/clone"`)
	return s
}

func wantMatch(t *testing.T, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(got) {
		t.Errorf("%q does not match %q", got, pattern)
	}
}

const untagged = `\d+\.\d+\.\d+-dev\+\d{14}\.g[0-9a-f]{7}`

func TestWays(t *testing.T) {
	s := newSite(t)
	// One call, so that it builds once. The strict umask must not reach the installed files.
	s.sh(t, `umask 077; make -C clone install dist DESTDIR="$SITE/stage" PREFIX="/opt/my tools" PLATFORMS=$HOST`)
	s.sh(t, `mkdir archive; tar -xzf clone/dist/zuno_*.tar.gz -C archive --strip-components=1`)
	// -trimpath only shares the build cache with make.
	s.sh(t, `cd clone; CGO_ENABLED=1 GOBIN="$SITE/go/bin" GOFLAGS=-trimpath go install ./...`)
	prefixes := map[string]string{"make install": "stage/opt/my tools", "archive": "archive", "go install": "go"}
	t.Run("Debian package", func(t *testing.T) {
		if _, err := exec.LookPath("dpkg-deb"); err != nil {
			t.Skip("this host has no dpkg-deb")
		}
		s.sh(t, `umask 077; make -C clone -o build deb; umask 022; dpkg-deb -x clone/dist/zuno_*.deb deb`)
		prefixes["deb"] = "deb/usr"
		checkDeb(t, s)
	})

	wantMatch(t, s.sh(t, `cd clone/dist; sha256sum -c SHA256SUMS`), `zuno_`+untagged+`_linux_\w+\.tar\.gz: OK`)
	wantMatch(t, s.sh(t, `archive/bin/zuno --version`), `^zuno `+untagged+`$`)
	wantMatch(t, s.sh(t, `go/bin/zuno --version`), `^zuno \S+-dev\+g`+s.sh(t, `git -C clone rev-parse --short=7 HEAD`)+`$`)
	wantMatch(t, s.sh(t, `ls go/bin | xargs`), `^zuno zuno-guard zuno-probe zuno-shell$`)
	s.sh(t, `diff -r archive "stage/opt/my tools"; cd archive/share
		ls man/man1/zuno.1 bash-completion/completions/zuno zsh/site-functions/_zuno fish/vendor_completions.d/zuno.fish doc/zuno/LICENSE`)
	s.sh(t, `cd clone; test -z "$(git status --porcelain)"
		make -o build install HOME="$SITE/home" GOMODCACHE="$(go env GOMODCACHE)" PREFIX='~/.local'; test -x "$SITE/home/.local/bin/zuno"`)
	s.sh(t, `rm -rf clone origin source`)

	for way, prefix := range prefixes {
		harness.EachNamed(t, way, func(t *testing.T, w *harness.World) { checkMainJob(w, filepath.Join(string(s), prefix, "bin")) })
	}
	harness.EachNamed(t, "mixed", func(t *testing.T, w *harness.World) {
		made, installed := string(s)+"/archive/bin", string(s)+"/go/bin"
		checkMismatch(t, w, made, installed)
		checkMismatch(t, w, installed, made)
		checkMismatch(t, w, installed, harness.BinDir()) // neither is stamped
	})
}

// checkMainJob confines a command with the programs in bin, directly and through a link.
func checkMainJob(w *harness.World, bin string) {
	w.Env["PATH"], w.Env["BIN"] = "/usr/bin:/bin", bin
	w.Shell(`ln -s "$BIN/zuno" "$HOME/link"`)
	const escape = `echo out > "$OUTSIDE/file"`
	for _, zuno := range []string{bin + "/zuno", w.Path("$HOME/link")} {
		w.Run(zuno, "run", "-c", "echo in > file && cat file && rm file").Want(0, "in\n")
		if result := w.Run(zuno, "run", "-c", escape); result.Code == 0 || w.Exists("$OUTSIDE/file") {
			w.T.Errorf("the command was not confined: %s", result)
		}
		w.Run(zuno, "run", "--sandbox", "danger-full-access", "-c", escape+` && rm "$OUTSIDE/file"`).WantCode(0)
	}
	w.Run(bin+"/zuno-shell", "--", "echo", "hi").Want(0, "hi\n")
	w.Run(bin+"/zuno-guard", "--", "echo", "hi").Want(0, "hi\n")
	w.Run(bin+"/zuno-probe", "--check").WantCode(0)
}

// checkMismatch puts the zuno of one build beside the helpers of another.
func checkMismatch(t *testing.T, w *harness.World, caller, helpers string) {
	t.Helper()
	dir := w.TempDir(w.Outside)
	w.Env["CALLER"], w.Env["HELPERS"], w.Env["MIXED"] = caller, helpers, dir
	w.Shell(`cp "$CALLER/zuno" "$HELPERS"/zuno-* "$MIXED"`)
	for _, mode := range []string{"workspace-write", "danger-full-access"} {
		result := w.Run(dir+"/zuno", "run", "--sandbox", mode, "--", "touch", "ran")
		result.WantRefusal("helper_failed")
		for _, bin := range []string{caller, helpers} {
			version := strings.Fields(w.Run(bin+"/zuno", "--version").Stdout)[1]
			wantMatch(t, result.Stderr, regexp.QuoteMeta(" "+version+" "))
		}
	}
	if w.Exists("ran") {
		t.Error("the command ran")
	}
}

func checkDeb(t *testing.T, s site) {
	t.Helper()
	s.sh(t, `field() { dpkg-deb -f clone/dist/*.deb "$1"; }
		test "$(field Depends)" = 'bubblewrap (>= 0.8.0)'
		version=$(field Version)
		test -f "clone/dist/zuno_${version}_$(dpkg --print-architecture).deb"
		dpkg --validate-version "$version"
		dpkg --compare-versions "$version" lt "${version%%~*}"
		cd deb/usr/share
		ls man/man1/zuno.1.gz doc/zuno/copyright bash-completion/completions/zuno zsh/vendor-completions/_zuno fish/vendor_completions.d/zuno.fish`)
	for entry := range strings.Lines(s.sh(t, `dpkg-deb -c clone/dist/*.deb`)) {
		wantMatch(t, entry, `^([d-]rwxr-xr-x|-rw-r--r--) root/root `)
	}
}

func TestVersionForms(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, step := range [][2]string{
		{`:`, untagged},
		{`git tag v1.2.3`, `1\.2\.3`},
		{`echo >> README.md`, `1\.2\.3\+\d{14}\.g\w{7}\.dirty`},
		{`git commit -qam more`, `1\.2\.3\+\d{14}\.g\w{7}`},
		{`mv .git ..`, `\d+\.\d+\.\d+-dev`},
	} {
		wantMatch(t, s.sh(t, "cd clone; "+step[0]+"; .ci/version"), "^"+step[1]+"$")
	}
}
