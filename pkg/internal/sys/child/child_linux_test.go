//go:build amd64 || arm64

package child

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// writing returns calls that put text in a new file.
func writing(path, text string) *List {
	l := new(List)
	file := l.Add(Call{Number: unix.SYS_OPENAT}, 0, l.Text(path), unix.O_WRONLY|unix.O_CREAT, 0o600)
	l.Add(Call{Number: unix.SYS_WRITE, Results: First}, file, l.Text(text), uintptr(len(text)))
	return l
}

func TestAChildStopsAtTheFirstErrorThatIsNotHarmless(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	l := writing(path, "text")
	l.Add(Call{Number: unix.SYS_CHDIR, Harmless: unix.ENOTDIR}, l.Text(path))
	l.Add(Call{Number: unix.SYS_CHDIR, Harmless: AnyError}, l.Text(path))
	l.Add(Call{Number: unix.SYS_CHDIR, Harmless: unix.ENOENT}, l.Text(path))
	l.Add(Call{Number: unix.SYS_UNLINKAT}, 0, l.Text(path))
	done, err := l.Run()
	if text, _ := os.ReadFile(path); done != 4 || !errors.Is(err, unix.ENOTDIR) || string(text) != "text" {
		t.Errorf("%d calls were made, up to %v, and left %q", done, err, text)
	}
}

func TestAChildOutwaitsAnErrorThatPasses(t *testing.T) {
	late := filepath.Join(t.TempDir(), "late")
	l := new(List)
	l.Add(Call{Number: unix.SYS_CHDIR, Passing: unix.ENOENT}, l.Text(late))
	pid, err := l.Start()
	time.Sleep(20 * time.Millisecond)
	if err := errors.Join(err, os.Mkdir(late, 0o700)); err != nil {
		t.Fatal(err)
	}
	if Wait(pid); l.done != 1 {
		t.Errorf("it stopped at %v", l.errno)
	}
}

func TestAStartedChildRunsBesideTheCollector(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	l := writing(path, "first ")
	l.Add(Call{Number: unix.SYS_EXECVE}, l.Text("/bin/sh"), l.Texts("sh", "-c", `echo "$WORD" >> "$0"`, path), l.Texts("WORD=second"))
	pid, err := l.Start()
	if err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	Wait(pid)
	runtime.KeepAlive(l)
	if text, _ := os.ReadFile(path); string(text) != "first second\n" {
		t.Errorf("it left %q", text)
	}
}
