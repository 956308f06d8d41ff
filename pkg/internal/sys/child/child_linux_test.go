//go:build amd64 || arm64

package child

import (
	"errors"
	"io"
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

func TestAChildBecomesAProgramWithItsFiles(t *testing.T) {
	read, write, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer read.Close()
	l := new(List)
	l.Inherit(0, int(write.Fd()), 2, int(write.Fd()))
	pid, err := l.Exec("/bin/sh", []string{"name", "-c", `echo "$0"; echo "$WORD" >&3`}, []string{"WORD=word"})
	if err := errors.Join(err, write.Close()); err != nil {
		t.Fatal(err)
	}
	Wait(pid)
	if text, err := io.ReadAll(read); err != nil || string(text) != "name\nword\n" {
		t.Errorf("it wrote %q, %v", text, err)
	}
}

func TestAProgramThatCannotStartIsAnError(t *testing.T) {
	closedFile := new(List)
	closedFile.Inherit(-1)
	for _, c := range []struct {
		list       *List
		path, word string
		want       error
	}{
		{new(List), "/dev/null/none", "word", unix.ENOTDIR},
		{new(List), "/bin/sh", "cut\x00short", unix.EINVAL},
		{closedFile, "/bin/sh", "word", unix.EBADF},
	} {
		if _, err := c.list.Exec(c.path, []string{c.word}, nil); !errors.Is(err, c.want) {
			t.Errorf("%s %q: got %v, want %v", c.path, c.word, err, c.want)
		}
	}
}
