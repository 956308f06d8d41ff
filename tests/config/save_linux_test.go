package config

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// saver is the argv that saves. It names a copy of the test program that any user can run.
func saver(w *h.World) []string {
	program, err := os.ReadFile("/proc/self/exe")
	w.Must(err)
	// A process forked while the copy is open for writing would make it busy.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	w.Must(os.WriteFile(w.Path("$OUTSIDE/saver"), program, 0o755))
	return []string{w.Path("$OUTSIDE/saver"), saveArgument}
}

func wantMode(w *h.World, path string, mode os.FileMode) {
	w.T.Helper()
	if info, err := os.Lstat(w.Path(path)); err != nil || info.Mode() != mode {
		w.T.Errorf("%s is %+v, %v; want the mode %s", path, info, err, mode)
	}
}

func TestSaveCreatesAPrivateFile(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Run(saver(w)...).Want(0, "")
		wantMode(w, globalFile, 0o600)
		wantValue(w, settings(w)["sandbox.backend"], "native", "global")
	})
}

func TestSavesAtOnceKeepALinkedFile(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const target = "$HOME/dotfiles/zuno"
		const head, tail = "\uFEFF// mine\r\n{\r\n\t\"sandbox\": {\r\n\t\t\"network\": \"allow\", // for npm", "\r\n\t},\r\n}\r\n"
		w.Write(target, head+tail)
		w.Must(os.Chmod(w.Path(target), 0o640))
		w.Mkdir("$XDG_CONFIG_HOME/zuno")
		w.Must(os.Symlink("../../dotfiles/zuno", w.Path(globalFile+"c")))
		argv := saver(w)
		var savers []*h.Process
		for range 8 {
			savers = append(savers, w.Start(w.Command(argv...)))
		}
		for _, process := range savers {
			process.Wait().Want(0, "")
		}
		if got, want := w.Read(target), head+"\r\n\t\t\"backend\": \"native\","+tail; got != want {
			t.Errorf("the file holds %q, want %q", got, want)
		}
		wantMode(w, target, 0o640)
		wantMode(w, globalFile+"c", os.ModeSymlink|0o777)
		if got := slices.Concat(w.List("$HOME/dotfiles"), w.List("$XDG_CONFIG_HOME/zuno")); len(got) != 2 {
			t.Errorf("files were left behind: %q", got)
		}
	})
}

func TestSaveOnAFullDiskLosesNothing(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir("$XDG_CONFIG_HOME/zuno")
		result := w.Start(w.CommandOnHost(`mount -t tmpfs -o size=1,mode=777 tmpfs "$XDG_CONFIG_HOME/zuno"`, append([]string{"sh", "-c", `
			cd "$XDG_CONFIG_HOME/zuno"; echo '{} // mine' >zuno.json
			"$@"; echo $?; ls -A; cat zuno.json`, "sh"}, saver(w)...)...)).Wait()
		if result.Stdout != "1\nzuno.json\n{} // mine\n" || !strings.Contains(result.Stderr, "no space left") {
			t.Errorf("got %s", result)
		}
	})
}
