package broker

import (
	"errors"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/seccomp"
)

type fileID struct{ device, inode uint64 }

func identify(file int) (id fileID, isSocket bool) {
	var info unix.Stat_t
	err := unix.Fstat(file, &info)
	return fileID{uint64(info.Dev), info.Ino}, err == nil && info.Mode&unix.S_IFMT == unix.S_IFSOCK //nolint:unconvert // narrower on some machines
}

// socketFiles knows the socket files that a command may connect to. It keeps each
// one open, so that no later file of the host's can get its inode number.
type socketFiles struct {
	// private holds the devices of the sandbox's own temporary file systems.
	private []uint64
	granted []fileID
	own     map[fileID]ownFile
	// pruneAt is the size of own at which its dead sockets are dropped.
	pruneAt int
	// bound holds, by cookie, the directory of each socket that is yet to listen.
	bound map[uint64]int
}

type ownFile struct{ fd, kind int }

func newSocketFiles(mounts []wire.Mount) socketFiles {
	f := socketFiles{own: map[fileID]ownFile{}, bound: map[uint64]int{}}
	for _, m := range mounts {
		if m.Kind != mount.Temporary && m.Kind != mount.Socket {
			continue
		}
		file, err := unix.Open(m.Path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		id, _ := identify(file)
		if m.Kind == mount.Socket && id == (fileID{m.Device, m.Inode}) {
			f.granted = append(f.granted, id)
			continue
		}
		// If the host has just removed the mount point, this is a directory of the host's.
		if parent := (unix.Stat_t{}); m.Kind == mount.Temporary && unix.Stat(path.Dir(m.Path), &parent) == nil && uint64(parent.Dev) != id.device { //nolint:unconvert // as above
			f.private = append(f.private, id.device)
		}
		wire.CloseAll(file)
	}
	return f
}

func (f *socketFiles) allows(file int) bool {
	id, isSocket := identify(file)
	_, own := f.own[id]
	return isSocket && (own || slices.Contains(f.private, id.device) || slices.Contains(f.granted, id))
}

// add takes file over.
func (f *socketFiles) add(file, kind int) {
	if len(f.own) >= f.pruneAt {
		for id, old := range f.own {
			if errors.Is(knock(old.kind, addressOf(old.fd)), unix.ECONNREFUSED) {
				wire.CloseAll(old.fd)
				delete(f.own, id)
			}
		}
		f.pruneAt = 2*len(f.own) + 16
	}
	id, _ := identify(file)
	f.own[id] = ownFile{file, kind}
}

// noteBind remembers the directory in which a socket is being bound. By the time
// it listens, its name may mean another place: to get round the limit on a name's
// length, programs change directory just for the bind.
func (b *Broker) noteBind(call *seccomp.Call) {
	to, err := readAddress(call)
	name := to.unixName()
	if err != nil || name == "" || isAbstract(name) {
		return
	}
	s, err := b.threads.take(int(call.Thread), call.Int(0))
	if err != nil {
		return
	}
	defer s.close()
	parent, _ := path.Split(name)
	dir, err := openAs(call.Thread, parent)
	if err != nil {
		return
	}
	const maxBound = 64
	for cookie, old := range b.files.bound {
		if cookie == s.cookie() || len(b.files.bound) >= maxBound {
			wire.CloseAll(old)
			delete(b.files.bound, cookie)
		}
	}
	b.files.bound[s.cookie()] = dir
}

// noteListen learns the file of a socket that is about to listen in a directory
// that the host shares.
func (b *Broker) noteListen(call *seccomp.Call) {
	s, err := b.threads.take(int(call.Thread), call.Int(0))
	if err != nil {
		return
	}
	defer s.close()
	// The kernel adds a NUL to a name of the full length.
	bound := s.name()
	name := bound[:min(len(bound), unix.SizeofSockaddrUnix)].unixName()
	if name == "" || isAbstract(name) || s.isListening() || !b.listener.Waits(call) {
		return
	}
	var file int
	if dir, known := b.files.bound[s.cookie()]; known {
		file, err = unix.Openat(dir, path.Base(name), unix.O_PATH|unix.O_CLOEXEC, 0)
		wire.CloseAll(dir)
		delete(b.files.bound, s.cookie())
	} else {
		file, err = openAs(call.Thread, name)
	}
	if err != nil {
		return
	}
	// The name proves nothing, since the command can move a socket of the host's there.
	if !b.files.allows(file) && s.isBoundTo(file) && listensAt(s, file) {
		b.files.add(file, s.kind())
	} else {
		wire.CloseAll(file)
	}
}

// listensAt has s listen, and confirms that file is its file, and not one with the
// same numbers. The proof is a connection whose other end this process made listen.
// It is tried only on a file where nothing listened a moment ago, and carries no data.
//
// The command's own listen follows, and sets the backlog and the peer's credentials.
func listensAt(s socket, file int) bool {
	kind, at := s.kind(), addressOf(file)
	var volume unix.Statfs_t
	if unix.Fstatfs(file, &volume) != nil || volume.Flags&unix.ST_RDONLY != 0 {
		return false
	}
	probe, err := unix.Socket(unix.AF_UNIX, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer wire.CloseAll(probe)
	// A backlog of zero has room for one, so a probe that gets in is first in the queue.
	if !errors.Is(knock(kind, at), unix.ECONNREFUSED) || unix.Listen(s.fd, 0) != nil {
		return false
	}
	err = connectTo(probe, at)
	isFirst := err == nil
	if errors.Is(err, unix.EAGAIN) && unix.Listen(s.fd, unix.SOMAXCONN) == nil {
		err = connectTo(probe, at) // behind a client on the host; the server will see it hang up
	}
	if err != nil {
		return false
	}
	// A process outside the sandbox has the number 0 here.
	if peer, err := unix.GetsockoptUcred(probe, unix.SOL_SOCKET, unix.SO_PEERCRED); err != nil || int(peer.Pid) != os.Getpid() {
		return false
	}
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN}}, 0); isFirst && ready == 1 {
		if accepted, _, err := unix.Accept4(s.fd, unix.SOCK_CLOEXEC); err == nil {
			wire.CloseAll(accepted)
		}
	}
	return true
}
