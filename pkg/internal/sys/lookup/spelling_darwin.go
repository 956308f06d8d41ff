package lookup

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// respell opens nothing, so it neither blocks nor has macOS ask for consent. An
// entry whose spelling cannot be learnt counts as out of reach.
func (e *entry) respell() {
	name, err := syscall.BytePtrFromString(e.Path)
	if err != nil || (!e.IsDir() && !e.Info.Mode().IsRegular() && e.Info.Mode().Type() != os.ModeSocket) {
		return
	}
	request := unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT, Commonattr: unix.ATTR_CMN_FULLPATH}
	var reply [12 + unix.PathMax + 4]byte
	_, _, errno := syscall.Syscall6(syscall.SYS_GETATTRLIST, uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&request)),
		uintptr(unsafe.Pointer(&reply)), uintptr(len(reply)), unix.FSOPT_NOFOLLOW, 0)
	if path, ok := fullPathIn(reply[:]); ok && errno == 0 {
		e.Path = spelling(e.Path, path, !e.IsDir() && e.Info.Sys().(*syscall.Stat_t).Nlink > 1)
	} else {
		e.Info, e.err = nil, &os.PathError{Op: "getattrlist", Path: e.Path, Err: syscall.EACCES}
	}
}
