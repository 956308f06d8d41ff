package box

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/policy"
)

func mustHave[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// startStreams returns o's streams, and the descriptors that a command would hold.
func startStreams(t *testing.T, o Options, l layout.Layout) (*streams, [3]*os.File) {
	t.Helper()
	s := mustHave(openStreams(&o, &instance{layout: &l}))
	var held [3]*os.File
	for slot, file := range s.child {
		held[slot] = os.NewFile(uintptr(mustHave(unix.Dup(int(file.Fd())))), "held")
		t.Cleanup(func() { closeFiles(held[slot]) })
	}
	s.start()
	return s, held
}

func TestFilesAreHandedOverAsTheyAre(t *testing.T) {
	null := mustHave(os.Open(os.DevNull))
	defer null.Close()
	s := mustHave(openStreams(&Options{Stdin: null, Stdout: null, Stderr: null}, &instance{layout: &layout.Layout{}}))
	s.discard()
	if _, err := null.Stat(); err != nil || s.child != [3]*os.File{null, null, null} {
		t.Errorf("got %v; the caller's file: %v", s.child, err)
	}
}

func TestDirectoryIsNoStream(t *testing.T) {
	dir := mustHave(os.Open(t.TempDir()))
	defer dir.Close()
	if _, err := openStreams(&Options{Stdin: dir}, &instance{layout: &layout.Layout{}}); err == nil || policy.AsError(err).Code != policy.InvalidCommand {
		t.Errorf("got %v", err)
	}
}

func TestOutputIsWholeAndInOrderThoughADaemonHoldsThePipe(t *testing.T) {
	var output bytes.Buffer
	input := strings.Repeat("0123456789", 30_000)
	s, held := startStreams(t, Options{Stdin: strings.NewReader(input), Stdout: &output, Stderr: &output}, layout.Layout{})
	mustHave(held[2].WriteString("<"))
	mustHave(held[1].Write(mustHave(io.ReadAll(held[0]))))
	mustHave(held[2].WriteString(">"))
	if err := s.finish(); err != nil || output.String() != "<"+input+">" {
		t.Errorf("got %d bytes, %v", output.Len(), err)
	}
	if _, err := held[1].WriteString(input); err != nil {
		t.Errorf("the daemon's later output failed: %v", err)
	}
}

func TestReadersErrorIsReported(t *testing.T) {
	s, held := startStreams(t, Options{Stdin: iotest.ErrReader(io.ErrNoProgress)}, layout.Layout{})
	mustHave(io.ReadAll(held[0]))
	if err := s.finish(); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %v", err)
	}
}

// lateWriter times out, as a network connection may, and says when it has.
type lateWriter chan struct{}

func (w lateWriter) Write([]byte) (int, error) {
	w <- struct{}{}
	return 0, os.ErrDeadlineExceeded
}

func TestWritersDeadlineIsReported(t *testing.T) {
	sink := make(lateWriter, 2)
	s, held := startStreams(t, Options{Stdout: sink}, layout.Layout{})
	mustHave(held[1].WriteString("lost"))
	<-sink
	if err := s.finish(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestProtectedInputIsPipedAndKeepsItsPlace(t *testing.T) {
	dir := mustHave(filepath.EvalSymlinks(t.TempDir()))
	for _, rest := range []string{"three\n", strings.Repeat("three\n", 100_000)} {
		file := mustHave(os.CreateTemp(dir, ""))
		mustHave(file.WriteString("one\ntwo\n" + rest))
		mustHave(file.Seek(int64(len("one\n")), io.SeekStart))
		s, held := startStreams(t, Options{Stdin: file}, *mustHave(layout.Resolve(policy.Policy{Workspace: dir, ProtectedPaths: []string{file.Name()}})))

		line := make([]byte, len("two\n"))
		mustHave(io.ReadFull(held[0], line))
		if mode := mustHave(held[0].Stat()).Mode(); string(line) != "two\n" || mode.Type() != os.ModeNamedPipe {
			t.Errorf("read %q from a %v", line, mode)
		}
		err := s.finish()
		if left := mustHave(io.ReadAll(file)); err != nil || string(left) != rest {
			t.Errorf("%d of %d bytes are left (%v)", len(left), len(rest), err)
		}
		closeFiles(file)
	}
}
