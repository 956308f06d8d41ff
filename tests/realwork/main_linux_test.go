package realwork

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

// buildPatience allows for a cold build on a busy machine.
const buildPatience = "5m"

// files maps names to contents.
type files map[string]string

func (f files) write(w *h.World) {
	for name, content := range f {
		w.Write(name, content)
	}
}

// withTools runs test for each user who can run the tools. A toolchain in root's
// home is root's alone, but the user who runs the suite must have them all.
func withTools(t *testing.T, tools []string, test func(*testing.T, *h.World)) {
	t.Helper()
	h.Each(t, func(t *testing.T, w *h.World) {
		needTools(w, tools...)
		test(t, w)
	})
}

// callersWorld is for a test that is too slow to run as both users.
func callersWorld(t *testing.T, tools ...string) *h.World {
	t.Helper()
	t.Parallel()
	w := h.NewWorld(t, h.User{UID: os.Geteuid(), GID: os.Getegid()})
	needTools(w, tools...)
	return w
}

func needTools(w *h.World, tools ...string) {
	t := w.T
	t.Helper()
	w.Env["PATH"] = h.BinDir() + ":" + os.Getenv("PATH")
	w.Env["RUSTUP_HOME"] = cmp.Or(os.Getenv("RUSTUP_HOME"), os.Getenv("HOME")+"/.rustup")
	for _, tool := range tools {
		if w.Run("sh", "-c", "command -v "+tool).Code == 0 {
			continue
		}
		if _, err := exec.LookPath(tool); err != nil || w.User.UID == os.Geteuid() {
			t.Fatalf("%s is missing: run make test-tools", tool)
		}
		t.Skipf("%s is installed where only the invoking user can run it", tool)
	}
	// Go leaves directories that only root could remove.
	t.Cleanup(func() { w.Run("chmod", "-R", "u+rwx", w.Root) })
}

// succeed runs argv with more patience than the harness has, and returns all its output.
func succeed(w *h.World, argv ...string) string {
	w.T.Helper()
	output, err := w.Command(append([]string{"timeout", buildPatience}, argv...)...).CombinedOutput()
	if err != nil {
		w.T.Fatalf("%q: %v\n%s", argv, err, output)
	}
	return string(output)
}

func onHost(w *h.World, script string) {
	w.T.Helper()
	succeed(w, "sh", "-ec", script)
}

// confined requires script to succeed in the sandbox, and to leave the home as it was.
func confined(w *h.World, script string, flags ...string) string {
	w.T.Helper()
	before := snapshot(w)
	output := succeed(w, slices.Concat([]string{"zuno", "run"}, flags, []string{"--", "sh", "-ec", script})...)
	if after := snapshot(w); !slices.Equal(before, after) {
		w.T.Errorf("%q changed the home from\n%s\nto\n%s", script, strings.Join(before, "\n"), strings.Join(after, "\n"))
	}
	return output
}

// snapshot describes each file in the home, but for Zuno's own.
func snapshot(w *h.World) (lines []string) {
	w.Must(filepath.WalkDir(w.Home, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		// The host's go command leaves a process behind to tend its telemetry.
		case path == w.Env["XDG_CACHE_HOME"]+"/zuno", slices.Contains([]string{"/.cache/zuno", "/.local/state/zuno", "/.config/go/telemetry"}, path[len(w.Home):]):
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		info, err := entry.Info()
		if err == nil {
			lines = append(lines, fmt.Sprint(path, info.Mode(), info.Size(), info.ModTime().Format(time.RFC3339Nano)))
		}
		return err
	}))
	return lines
}

// twiceAtOnce runs script in two sandboxes, in which $0 differs. The second one's output is held
// back, since a tool may write a line in pieces.
func twiceAtOnce(w *h.World, script string) string {
	w.T.Helper()
	return succeed(w, "sh", "-ec", `zuno run -- sh -ec "$0" one & two=$(zuno run -- sh -ec "$0" two 2>&1) || status=$?
		wait $!; printf '%s\n' "$two"; exit "${status:-0}"`, script)
}

// registry serves, on loopback, the files that build returns for its URL.
func registry(t *testing.T, build func(url string) files) *httptest.Server {
	t.Helper()
	server := httptest.NewUnstartedServer(nil)
	served := build("http://" + server.Listener.Addr().String())
	server.Config.Handler = http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		content, ok := served[in.URL.Path]
		if !ok {
			http.NotFound(out, in)
			return
		}
		out.Header().Set("Cache-Control", "max-age=300")
		out.Header().Set("ETag", `"1"`)
		http.ServeContent(out, in, "", time.Time{}, strings.NewReader(content))
	})
	server.Start()
	t.Cleanup(server.Close)
	return server
}

func tarball(w *h.World, content files) string {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	for name, text := range content {
		w.Must(archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(text))}))
		_, err := archive.Write([]byte(text))
		w.Must(err)
	}
	w.Must(archive.Close())
	w.Must(compressed.Close())
	return packed.String()
}
