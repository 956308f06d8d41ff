package cover

import (
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/settings"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/poller"
)

// The kernel takes milliseconds to close an inotify descriptor, even at exit. So a
// young sandbox is polled, and only one that has lasted gets a watch.
const (
	pollInterval = 4 * time.Millisecond
	youth        = 500 * time.Millisecond
)

func (k *Keeper) poll() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.stopped {
		return
	}
	k.load()
	if k.events == nil && time.Since(k.started) > youth {
		if k.events = openEvents(); k.events != nil {
			go k.listen(k.events)
		}
	}
	k.look()
}

// look checks every path. Polling goes on for as long as one is not watched, as
// when the user is out of inotify's watches.
func (k *Keeper) look() {
	start := time.Now()
	watched := k.events.watch(k)
	if k.check(); !watched && !k.stopped {
		k.timer.Reset(max(pollInterval, 4*time.Since(start)))
	}
}

// watchNewPlaces falls back on polling too.
func (k *Keeper) watchNewPlaces() {
	if k.events != nil && !k.events.watch(k) {
		k.timer.Reset(pollInterval)
	}
}

// events tells of what is made at or above the places.
type events struct {
	fd   int
	file *os.File
	// names are those on the way to any place.
	names map[string]bool
}

func openEvents() *events {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(fd), "inotify")
	if poller.Check(file) != nil {
		return nil
	}
	return &events{fd: fd, file: file, names: map[string]bool{}}
}

func (e *events) close() {
	if e != nil {
		go e.file.Close()
	}
}

// watch is repeated after each event, since a directory may be new. It reports
// whether all that exists is watched.
func (e *events) watch(k *Keeper) bool {
	if e == nil {
		return false
	}
	complete, done := true, map[string]bool{}
	add := func(path string, mask uint32) {
		_, err := unix.InotifyAddWatch(e.fd, path, mask|unix.IN_DONT_FOLLOW|unix.IN_MASK_ADD)
		complete = complete && err != unix.ENOSPC && err != unix.ENOMEM
	}
	// From the top, so that a directory that appears meanwhile is seen by its parent.
	var above func(path string)
	above = func(path string) {
		e.names[filepath.Base(path)] = true
		if dir := filepath.Dir(path); dir != path && !done[dir] {
			done[dir] = true
			above(dir)
			add(dir, unix.IN_CREATE|unix.IN_MOVED_TO)
		}
	}
	for _, p := range k.places {
		if above(p.Target); p.IsScreened() {
			add(p.Target, unix.IN_MODIFY)
		}
	}
	for _, dir := range k.late.layout.ProjectDirs() {
		above(dir)
		add(dir, unix.IN_CREATE|unix.IN_MOVED_TO)
		// One may be a link, or be kept open by its writer.
		for _, name := range layout.ProjectFiles(dir) {
			file := lookup.Follow(lookup.Join(dir, name))
			if above(file.Path); file.Info != nil && file.Info.Mode().IsRegular() {
				add(file.Path, unix.IN_MODIFY|unix.IN_CLOSE_WRITE)
			}
		}
	}
	return complete
}

func (k *Keeper) listen(e *events) {
	buffer := make([]byte, 16<<10)
	for {
		size, err := e.file.Read(buffer)
		if err != nil {
			return
		}
		k.mu.Lock()
		if !k.stopped && e.matter(buffer[:size]) {
			k.check() // first, since the window is open
			k.look()
		}
		k.mu.Unlock()
	}
}

// matter reports whether any event is about a place. One with no name is about a
// screened file, or says that events were lost.
func (e *events) matter(batch []byte) bool {
	for len(batch) > 0 {
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(batch[unix.SizeofInotifyEvent-4:])
		if name := strings.TrimRight(string(batch[unix.SizeofInotifyEvent:end]), "\x00"); name == "" || e.names[name] || settings.InProject(name) {
			return true
		}
		batch = batch[end:]
	}
	return false
}

// MakeRoom grows the table of descriptors for l's anchors while the sandbox is built.
// The kernel pauses for milliseconds at each doubling, which would hold up the first look.
func MakeRoom(l *layout.Layout) {
	const many, others = 256, 64
	if len(l.Mounts) < many {
		return
	}
	highest := len(l.Mounts) + others
	go func() {
		fd, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return
		}
		defer unix.Close(fd)
		var limit unix.Rlimit
		_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // a failure here only costs time
		if high, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, int(min(uint64(highest), limit.Cur/4+1))); err == nil {
			_ = unix.Close(high)
		}
	}()
}

// openAnchor returns a descriptor on the file, or -1 if that has gone or there are
// few to spare.
func openAnchor(path string, info fs.FileInfo) int {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1
	}
	var held unix.Stat_t
	var limit unix.Rlimit
	if unix.Fstat(fd, &held) != nil || held.Ino != info.Sys().(*syscall.Stat_t).Ino ||
		unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) != nil || uint64(fd) > limit.Cur/4 {
		_ = unix.Close(fd)
		return -1
	}
	return fd
}

func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctim.Nano() }
