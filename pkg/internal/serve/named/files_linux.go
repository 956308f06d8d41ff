package named

import (
	"errors"
	"io"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/run/attach"
	"zuno/pkg/policy"
)

// maxPipeNumber bounds the table of descriptors that a command starts with.
const maxPipeNumber = 1 << 16

// callerFiles are the descriptors that came with a call.
type callerFiles struct {
	namespace int
	// stdio and then the named pipes.
	files []*os.File
	// slave is the caller's pseudo-terminal, and terminal what the command gets of it.
	slave, terminal *os.File
	// handed are the pipes that the command gets as they are.
	handed [2]*os.File
}

func receiveFiles(c *wire.Call, fds []int) (*callerFiles, error) {
	want := 1 + 3 + len(c.Pipes)
	if c.Terminal {
		want++
	}
	if len(fds) != want || !slices.IsSorted(c.Pipes) || slices.ContainsFunc(c.Pipes, func(n int) bool { return n < 3 || n > maxPipeNumber }) {
		wire.CloseAll(fds...)
		return nil, policy.Errorf(policy.IOError, "the sandbox could not take the command's descriptors").Hint("run fewer commands in it at once")
	}
	f := &callerFiles{namespace: fds[0]}
	for _, fd := range fds[1:] {
		f.files = append(f.files, os.NewFile(uintptr(fd), "the caller's file"))
	}
	if last := len(f.files) - 1; c.Terminal {
		f.files, f.slave = f.files[:last], f.files[last]
	}
	return f, nil
}

// options connects a command to the files. It never gets a real terminal.
func (f *callerFiles) options(c *wire.Call) (o box.Options, err error) {
	if c.Terminal {
		if f.terminal, err = openAsControlling(f.slave); err != nil {
			return o, policy.Errorf(policy.IOError, "cannot give the command a terminal: %v", err).Hint("check that /dev/tty exists, or run it with setsid")
		}
	}
	o = box.Options{ExtraFiles: f.files[3:], Timeout: c.Timeout, Explain: c.Explain, Caller: &box.Caller{Heritage: c.Heritage, Terminal: f.terminal, PipeNumbers: c.Pipes}}
	var streams [3]io.ReadWriter
	var infos [3]os.FileInfo
	for slot, file := range f.files[:3] {
		if infos[slot], err = file.Stat(); err != nil {
			return o, err
		}
		switch mode := infos[slot].Mode(); {
		case c.Terminal && c.OnTerminal&(1<<slot) != 0:
			streams[slot] = f.terminal
		case mode&os.ModeCharDevice != 0 && term.IsTerminal(int(file.Fd())):
			streams[slot] = struct{ io.ReadWriter }{file} // a second terminal, to copy to
		case slot == 2 && mode.IsRegular() && os.SameFile(infos[1], infos[2]):
			streams[slot] = streams[1] // two pipes would lose the order
		default:
			if streams[slot] = file; slot < len(f.handed) && !mode.IsRegular() {
				f.handed[slot] = file
			}
		}
	}
	o.Stdin, o.Stdout, o.Stderr = streams[0], streams[1], streams[2]
	if o.Stderr == f.terminal {
		o.Announce = attach.AnnounceOn(f.terminal)
	}
	return o, nil
}

// letGo closes what a started command has its own copy of, so that the rest of a
// pipeline sees it at once when the command closes that.
func (f *callerFiles) letGo(copiesStdout bool) {
	if closeFiles(f.handed[0]); !copiesStdout {
		closeFiles(f.handed[1])
	}
	closeFiles(f.files[3:]...)
}

func (f *callerFiles) close() {
	wire.CloseAll(f.namespace)
	closeFiles(f.files...)
	closeFiles(f.slave, f.terminal)
}

// closeFiles takes nil and closed files too. The caller has its own copy of each.
func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// openAsControlling opens a terminal by the name /dev/tty. Other commands of the sandbox
// can open a command's descriptors again through /proc, and this one leads each of them
// only to its own terminal.
//
// For that moment it is the holder's controlling terminal. Giving it up sends the holder's
// group a SIGHUP, so no child may be starting.
func openAsControlling(slave *os.File) (*os.File, error) {
	syscall.ForkLock.Lock()
	defer syscall.ForkLock.Unlock()
	if err := unix.IoctlSetInt(int(slave.Fd()), unix.TIOCSCTTY, 0); err != nil {
		return nil, err
	}
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err = errors.Join(err, unix.IoctlSetInt(int(slave.Fd()), unix.TIOCNOTTY, 0)); err != nil {
		wire.CloseAll(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "/dev/tty"), nil
}
