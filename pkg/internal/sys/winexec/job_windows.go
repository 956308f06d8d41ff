package winexec

import (
	"errors"
	"os"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"zuno/pkg/policy"
)

// What package windows does not name.
const (
	attributeJobList     = 0x2000d // PROC_THREAD_ATTRIBUTE_JOB_LIST
	messageNoneAreActive = 4       // JOB_OBJECT_MSG_ACTIVE_PROCESS_ZERO
)

// Job holds a process tree. Nothing can leave it, and everything in it ends
// when this process does.
type Job struct {
	handle windows.Handle
	// Empty is closed when the last process in the job has ended.
	Empty chan struct{}
}

// NewJob makes a job for at most so many bytes and processes. Zero bytes is no limit.
func NewJob(memory, processes int64) (*Job, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	port, err := windows.CreateIoCompletionPort(windows.InvalidHandle, 0, 0, 1)
	if err != nil {
		return nil, os.NewSyscallError("CreateIoCompletionPort", err)
	}
	limits := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{JobMemoryLimit: uintptr(memory)}
	basic := &limits.BasicLimitInformation
	basic.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_ACTIVE_PROCESS
	if basic.ActiveProcessLimit = uint32(processes); memory > 0 {
		basic.LimitFlags |= windows.JOB_OBJECT_LIMIT_JOB_MEMORY
	}
	if err := errors.Join(
		configure(handle, windows.JobObjectExtendedLimitInformation, limits),
		configure(handle, windows.JobObjectAssociateCompletionPortInformation, &struct{ key, port windows.Handle }{port: port}),
	); err != nil {
		return nil, err
	}
	job := &Job{handle, make(chan struct{})}
	go job.awaitEmpty(port)
	return job, nil
}

func configure[T any](job windows.Handle, class uint32, value *T) error {
	call := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetInformationJobObject")
	if ok, _, err := call.Call(uintptr(job), uintptr(class), uintptr(unsafe.Pointer(value)), unsafe.Sizeof(*value)); ok == 0 {
		return os.NewSyscallError(call.Name, err)
	}
	return nil
}

func (j *Job) awaitEmpty(port windows.Handle) {
	for {
		var message uint32
		var key, pid uintptr // a job puts a process ID where a pointer would go
		if windows.GetQueuedCompletionStatus(port, &message, &key, (**windows.Overlapped)(unsafe.Pointer(&pid)), windows.INFINITE) != nil {
			return
		}
		if message == messageNoneAreActive {
			close(j.Empty)
			return
		}
	}
}

// Kill ends every process in the job with this exit code.
func (j *Job) Kill(code uint32) { _ = windows.TerminateJobObject(j.handle, code) } // closing the job kills too

// Start creates a process that is in the job from its first instant. It inherits
// only stdio, which must be three distinct inheritable handles.
func (j *Job) Start(args, env []string, dir string, stdio [3]windows.Handle) (windows.Handle, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return 0, policy.Errorf(policy.InvalidPath, "cannot start in %s", dir).Hint("use a directory that exists")
	}
	path := Find(args[0], dir, env)
	if path == "" {
		return 0, policy.Errorf(policy.CommandNotFound, "%s: command not found", args[0]).
			Hint(`check the name and PATH; write .\NAME for a program in this directory, and use -c for shell syntax and cmd's own commands`)
	}
	program, line, err := CommandLine(path, args[1:], SystemShell("cmd"))
	if err != nil {
		return 0, err
	}
	process, err := j.create(program, line, env, dir, stdio)
	if err != nil {
		return 0, policy.Errorf(policy.NotExecutable, "cannot execute %s: %v", path, err).Hint("check that it is a program for this machine")
	}
	return process, nil
}

func (j *Job) create(program, line string, env []string, dir string, stdio [3]windows.Handle) (windows.Handle, error) {
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return 0, err
	}
	defer attributes.Delete()
	wideProgram, programErr := windows.UTF16PtrFromString(program)
	wideLine, lineErr := windows.UTF16PtrFromString(line)
	wideDir, dirErr := windows.UTF16PtrFromString(dir)
	block, blockErr := environmentBlock(env)
	if err := errors.Join(programErr, lineErr, dirErr, blockErr,
		attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&stdio), unsafe.Sizeof(stdio)),
		attributes.Update(attributeJobList, unsafe.Pointer(&j.handle), unsafe.Sizeof(j.handle)),
	); err != nil {
		return 0, err
	}
	startup := &windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.StartupInfo = windows.StartupInfo{
		Cb: uint32(unsafe.Sizeof(*startup)), Flags: windows.STARTF_USESTDHANDLES, StdInput: stdio[0], StdOutput: stdio[1], StdErr: stdio[2],
	}
	var created windows.ProcessInformation
	const flags = windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	if err := windows.CreateProcess(wideProgram, wideLine, nil, nil, true, flags, &block[0], wideDir, &startup.StartupInfo, &created); err != nil {
		return 0, err
	}
	_ = windows.CloseHandle(created.Thread)
	return created.Process, nil
}

// environmentBlock is sorted by name, as Windows requires.
func environmentBlock(env []string) (block []uint16, err error) {
	key := func(entry string) string { return strings.ToUpper(strings.Replace(entry, "=", "\x00", 1)) }
	for _, entry := range slices.SortedFunc(slices.Values(env), func(a, b string) int { return strings.Compare(key(a), key(b)) }) {
		wide, err := windows.UTF16FromString(entry)
		if err != nil {
			return nil, err
		}
		if entry != "" {
			block = append(block, wide...)
		}
	}
	return append(block, 0, 0), nil
}
