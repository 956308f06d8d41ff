package dirlock

import (
	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/digest"
)

// Board lets processes post texts for each other, as locks on one directory. A text
// stays for as long as any of those who posted it leaves it up. A nil one is empty.
type Board struct{ fd int }

// OpenBoard returns nil if dir cannot be opened.
func OpenBoard(dir string) *Board {
	fd, err := unix.Open(dir, flags, 0)
	if err != nil {
		return nil
	}
	return &Board{fd}
}

// Post puts a text up.
func (b *Board) Post(text string) { b.call(unix.F_OFD_SETLK, unix.F_RDLCK, byteOf(text), 1) }

// Withdraw takes one's own copy of a text down.
func (b *Board) Withdraw(text string) { b.call(unix.F_OFD_SETLK, unix.F_UNLCK, byteOf(text), 1) }

// Has reports whether another has posted a text.
func (b *Board) Has(text string) bool {
	return b.call(unix.F_OFD_GETLK, unix.F_WRLCK, byteOf(text), 1) != unix.F_UNLCK
}

// Close withdraws everything.
func (b *Board) Close() {
	if b != nil {
		b.call(unix.F_OFD_SETLK, unix.F_UNLCK, 0, 0) // a child that has yet to exec holds a copy
		_ = unix.Close(b.fd)
	}
}

func (b *Board) call(command int, kind int16, start, length int64) (found int16) {
	lock := unix.Flock_t{Type: kind, Start: start, Len: length}
	if b == nil || unix.FcntlFlock(uintptr(b.fd), command, &lock) != nil {
		return unix.F_UNLCK
	}
	return lock.Type
}

func byteOf(text string) int64 {
	return int64(digest.Of(text) >> 2)
}
