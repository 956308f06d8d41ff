package broker

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
)

// fileQuery is a netlink message with the kernel's struct unix_diag_req.
type fileQuery struct {
	header        unix.NlMsghdr
	family        uint8
	_             [7]byte
	socket, shown uint32
	cookie        [2]uint32
}

// fileReply is a struct unix_diag_msg, and its first attribute.
type fileReply struct {
	header        unix.NlMsghdr
	_             [16]byte
	attribute     unix.NlAttr
	inode, device uint32
}

// isBoundTo asks the kernel for the numbers of the socket's file, and compares them with file's.
// Only 32 bits of the inode's are told, and btrfs repeats them in each subvolume.
func (s socket) isBoundTo(file int) bool {
	const showFile, fileAttribute, minorBits = 2, 1, 20 // UDIAG_SHOW_VFS, UNIX_DIAG_VFS
	link, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return false
	}
	defer wire.CloseAll(link)
	id, _ := identify(s.fd)
	cookie := s.cookie()
	query := fileQuery{family: unix.AF_UNIX, socket: uint32(id.inode), shown: showFile, cookie: [2]uint32{uint32(cookie), uint32(cookie >> 32)}}
	query.header = unix.NlMsghdr{Len: uint32(unsafe.Sizeof(query)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	var reply fileReply
	if _, err := unix.Write(link, bytesOf(&query)); err != nil {
		return false
	}
	if _, err := unix.Read(link, bytesOf(&reply)); err != nil || reply.header.Type != unix.SOCK_DIAG_BY_FAMILY || reply.attribute.Type != fileAttribute {
		return false
	}
	var stat unix.Statx_t
	if unix.Statx(file, "", unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_MNT_ID, &stat) != nil || uint32(stat.Ino) != reply.inode {
		return false
	}
	return deviceOfMount(stat.Mnt_id) == fmt.Sprintf("%d:%d", reply.device>>minorBits, reply.device&(1<<minorBits-1))
}

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// deviceOfMount is the file system's own MAJOR:MINOR. On btrfs and overlays, stat gives another.
func deviceOfMount(id uint64) string {
	table, _ := os.ReadFile("/proc/self/mountinfo") // without it there is no device
	_, row, _ := strings.Cut("\n"+string(table), fmt.Sprintf("\n%d ", id))
	if fields := strings.SplitN(row, " ", 3); len(fields) == 3 {
		return fields[1]
	}
	return ""
}
