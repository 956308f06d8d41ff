package box

import (
	"crypto/rand"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// outputPipe is a named pipe, since a read of an anonymous one takes no deadline.
func outputPipe() (readEnd, writeEnd *os.File, err error) {
	name := `\\.\pipe\zuno-` + rand.Text()
	const access = windows.PIPE_ACCESS_INBOUND | windows.FILE_FLAG_OVERLAPPED | windows.FILE_FLAG_FIRST_PIPE_INSTANCE
	wide := windows.StringToUTF16Ptr(name)
	server, err := windows.CreateNamedPipe(wide, access, windows.PIPE_REJECT_REMOTE_CLIENTS, 1, 0, uint32(len(copyBuffer{})), 0, nil)
	if err != nil {
		return nil, nil, os.NewSyscallError("CreateNamedPipe", err)
	}
	client, err := windows.CreateFile(wide, windows.GENERIC_WRITE|windows.FILE_READ_ATTRIBUTES, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		_ = windows.CloseHandle(server)
		return nil, nil, &os.PathError{Op: "open", Path: name, Err: err}
	}
	return os.NewFile(uintptr(server), name), os.NewFile(uintptr(client), name), nil
}

// unread is the number of bytes waiting in a pipe.
func unread(pipe *os.File) int64 {
	var waiting uint32
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(handle uintptr) { // a closed or broken pipe has none
			peek := windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")
			_, _, _ = peek.Call(handle, 0, 0, 0, uintptr(unsafe.Pointer(&waiting)), 0)
		})
	}
	return int64(waiting)
}
