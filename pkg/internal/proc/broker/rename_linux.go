package broker

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/seccomp"
)

// An unprivileged overlay cannot rename a directory that its lower layer has. So
// before a rename, the broker puts one of the upper layer alone in its place. That
// is no check: it acts only in the draft, as the command could, and the kernel then
// makes the call. So a call that a signal restarts is still right.

// entry is a name in an open directory of the draft.
type entry struct {
	dir  int
	name string
}

func (b *Broker) rename(call *seccomp.Call) {
	from, to := [2]uint64{call.Args[0], call.Args[1]}, [2]uint64{call.Args[2], call.Args[3]}
	if call.Number != int32(seccomp.RenameAtCall()) && call.Number != unix.SYS_RENAMEAT2 {
		const here = 1<<32 + unix.AT_FDCWD
		from, to = [2]uint64{here, call.Args[0]}, [2]uint64{here, call.Args[1]}
	}
	exchanges := call.Number == unix.SYS_RENAMEAT2 && call.Args[4]&unix.RENAME_EXCHANGE != 0
	source, ok := b.entryOf(call, from)
	if !ok || (!exchanges && !source.isDir()) {
		wire.CloseAll(source.dir)
		b.listener.Resume(call)
		return
	}
	target, ok := b.entryOf(call, to)
	go func() { // a large tree must not hold up other calls
		b.copying.Lock()
		defer b.copying.Unlock()
		defer wire.CloseAll(source.dir, target.dir)
		if ok && b.listener.Waits(call) {
			if source.makeMovable(); exchanges {
				target.makeMovable()
			}
		}
		b.listener.Resume(call)
	}()
}

// entryOf takes a call's directory and path, and reports whether they lead into the draft.
func (b *Broker) entryOf(call *seccomp.Call, args [2]uint64) (e entry, inDraft bool) {
	const page = 4096
	raw, toPage := make([]byte, unix.PathMax), page-int(args[1]%page)
	// A read stops only between the parts, and the second may not be mapped.
	parts := []unix.RemoteIovec{{Base: uintptr(args[1]), Len: toPage}, {Base: uintptr(args[1]) + uintptr(toPage), Len: len(raw) - toPage}}
	n, _ := unix.ProcessVMReadv(int(call.Thread), []unix.Iovec{iovec(raw)}, parts, 0)
	text, _, ended := bytes.Cut(raw[:max(n, 0)], []byte{0})
	path := strings.TrimRight(string(text), "/")
	if fd := int(int32(args[0])); fd != unix.AT_FDCWD && !strings.HasPrefix(path, "/") {
		path = paths.OfDescriptor(fd) + "/" + path
	}
	cut := strings.LastIndexByte(path, '/') + 1
	if e = (entry{-1, path[cut:]}); !ended || e.name == "" || e.name == "." || e.name == ".." {
		return e, false
	}
	e.dir, _ = openAs(call.Thread, path[:cut]+".")
	return e, e.dir >= 0 && statAt(e.dir, ".").Mnt_id == b.draftMount
}

func statAt(dir int, name string) (stat unix.Statx_t) {
	_ = unix.Statx(dir, name, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BASIC_STATS|unix.STATX_MNT_ID, &stat) // what is missing has no type or mount
	return stat
}

func (e entry) isDir() bool { return statAt(e.dir, e.name).Mode&unix.S_IFMT == unix.S_IFDIR }

func (e entry) moveTo(to entry, flags uint) error {
	return unix.Renameat2(e.dir, e.name, to.dir, to.name, flags)
}

func (e entry) open() (int, error) {
	return unix.Openat2(e.dir, e.name, &unix.OpenHow{Flags: unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV})
}

// makeMovable leaves things as they were if it fails, and the rename then says EXDEV.
func (e entry) makeMovable() {
	spare := entry{e.dir, ".zuno-move-" + strconv.FormatUint(rand.Uint64(), 36)}
	if !e.isDir() || unix.Mkdirat(spare.dir, spare.name, 0o700) != nil {
		return
	}
	defer unix.Unlinkat(spare.dir, spare.name, unix.AT_REMOVEDIR) //nolint:errcheck // it may have taken e's place
	inside, err := spare.open()
	if err != nil {
		return
	}
	defer wire.CloseAll(inside)
	// A rename over a directory that is not empty fails either way, and how it fails tells.
	if unix.Mkdirat(inside, "filler", 0o700) != nil {
		return
	}
	err = e.moveTo(spare, 0)
	if unix.Unlinkat(inside, "filler", unix.AT_REMOVEDIR) == nil && errors.Is(err, unix.EXDEV) {
		_ = e.replace(spare, inside)
	}
}

// replace moves all that is in e to the empty directory spare, which then takes its name.
func (e entry) replace(spare entry, inside int) error {
	was := statAt(e.dir, e.name)
	fd, err := e.open()
	if err != nil {
		return err
	}
	dir := os.NewFile(uintptr(fd), e.name)
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if was.Mode&0o200 == 0 {
		_ = unix.Fchmod(fd, uint32(was.Mode)|0o200) // or else the first move fails
		defer unix.Fchmod(fd, uint32(was.Mode))     //nolint:errcheck // it may have gone
	}
	moved := 0
	for err == nil && moved < len(names) {
		if err = moveChild(entry{fd, names[moved]}, entry{inside, names[moved]}); err == nil {
			moved++
		}
	}
	if err == nil {
		err = spare.moveTo(e, 0)
	}
	if err != nil {
		for _, name := range names[:moved] {
			_ = moveChild(entry{inside, name}, entry{fd, name}) // otherwise it stays in spare
		}
		return err
	}
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, {Sec: was.Mtime.Sec, Nsec: int64(was.Mtime.Nsec)}}
	return errors.Join(unix.UtimesNanoAt(inside, ".", times, 0), unix.Fchmod(inside, uint32(was.Mode)))
}

func moveChild(from, to entry) error {
	// A directory needs to be writable to get another parent.
	if mode := uint32(statAt(from.dir, from.name).Mode); mode&unix.S_IFMT == unix.S_IFDIR {
		if from.makeMovable(); mode&0o200 == 0 {
			if fd, err := from.open(); err == nil {
				defer wire.CloseAll(fd)
				_ = unix.Fchmod(fd, mode|0o200) // or else the move fails
				defer unix.Fchmod(fd, mode)     //nolint:errcheck // as it was just changed
			}
		}
	}
	return from.moveTo(to, unix.RENAME_NOREPLACE)
}
