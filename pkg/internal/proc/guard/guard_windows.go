package guard

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// parentWatch is a process handle: unlike a PID it cannot come to mean another process.
type parentWatch windows.Handle

var errParentGone = errors.New("the parent process is already gone")

func watchParent(pid int) (parentWatch, error) {
	if pid == 0 {
		// os.Getppid lists every process, which can fail while others start.
		var own windows.PROCESS_BASIC_INFORMATION
		if err := windows.NtQueryInformationProcess(windows.CurrentProcess(), windows.ProcessBasicInformation, unsafe.Pointer(&own), uint32(unsafe.Sizeof(own)), nil); err != nil {
			return 0, os.NewSyscallError("NtQueryInformationProcess", err)
		}
		if pid = int(own.InheritedFromUniqueProcessId); pid == 0 {
			return 0, errors.New("the parent is not a Windows process; name one with --parent")
		}
	}
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if errors.Is(err, windows.ERROR_INVALID_PARAMETER) {
		return 0, errParentGone
	}
	if err == nil {
		err = parentWatch(handle).confirm()
	}
	if err != nil && !errors.Is(err, errParentGone) {
		err = fmt.Errorf("cannot watch process %d: %w", pid, err)
	}
	return parentWatch(handle), err
}

// confirm checks that the process is alive and older than this one. A younger
// one has only inherited the PID.
func (w parentWatch) confirm() error {
	its, itsErr := creationTime(windows.Handle(w))
	own, ownErr := creationTime(windows.CurrentProcess())
	ended, err := w.poll(0)
	if err = errors.Join(itsErr, ownErr, err); err == nil && (ended || its > own) {
		return errParentGone
	}
	return err
}

func creationTime(process windows.Handle) (int64, error) {
	var created, unused windows.Filetime
	err := windows.GetProcessTimes(process, &created, &unused, &unused, &unused)
	return created.Nanoseconds(), os.NewSyscallError("GetProcessTimes", err)
}

// wait returns nil when the process has ended.
func (w parentWatch) wait() error {
	ended, err := w.poll(windows.INFINITE)
	if err == nil && !ended {
		return errors.New("the wait gave no verdict")
	}
	return err
}

func (w parentWatch) poll(milliseconds uint32) (ended bool, err error) {
	event, err := windows.WaitForSingleObject(windows.Handle(w), milliseconds)
	return event == windows.WAIT_OBJECT_0, os.NewSyscallError("WaitForSingleObject", err)
}
