package lookup

import (
	"encoding/binary"

	"golang.org/x/sys/unix"
)

// notices tell, in one system call, which directories may have changed. The kernel
// queues each notice before the call that caused it returns.
type notices struct {
	events, mounts int
	// of has what each of inotify's watches is for. Two paths may lead to one directory.
	of map[int32][]*watched
}

// openNotices returns nil if the user has no more inotify instances.
func openNotices() *notices {
	mounts, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		_ = unix.Close(mounts)
		return nil
	}
	return &notices{events, mounts, map[int32][]*watched{}}
}

// add asks for a notice of whatever gives dir a new change time, if it is a local directory.
func (n *notices) add(dir *watched) {
	const changes = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB | unix.IN_MOVE_SELF
	var volume unix.Statfs_t
	if n == nil || unix.Statfs(dir.Path, &volume) != nil || !isLocal(volume) {
		return
	}
	if watch, err := unix.InotifyAddWatch(n.events, dir.Path, changes|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW); err == nil {
		n.of[int32(watch)], dir.noticed = append(n.of[int32(watch)], dir), true
	}
}

// take marks the directories that there are notices of. It returns false if the notices no
// longer tell all: some were lost, a directory has gone, or a mount has come or gone.
func (n *notices) take() bool {
	if n == nil {
		return true
	}
	sources := []unix.PollFd{{Fd: int32(n.events), Events: unix.POLLIN}, {Fd: int32(n.mounts), Events: unix.POLLPRI}}
	if ready, err := unix.Poll(sources, 0); ready == 0 || err != nil || sources[1].Revents != 0 {
		return ready == 0 && err == nil
	}
	var buffer [4 << 10]byte
	for range 16 { // beyond that, it is quicker to look at everything
		size, err := unix.Read(n.events, buffer[:])
		if err != nil {
			return err == unix.EAGAIN
		}
		for batch := buffer[:size]; len(batch) > 0; batch = batch[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(batch[12:]):] {
			if binary.NativeEndian.Uint32(batch[4:])&(unix.IN_Q_OVERFLOW|unix.IN_IGNORED|unix.IN_MOVE_SELF) != 0 {
				return false
			}
			for _, dir := range n.of[int32(binary.NativeEndian.Uint32(batch))] {
				dir.isQuiet = false
			}
		}
	}
	return false
}

func (n *notices) close() {
	if n != nil {
		_ = unix.Close(n.mounts)
		go unix.Close(n.events) // it takes milliseconds
	}
}
