package bwrap

import (
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/policy"
)

// The launcher's descriptors, after stdin, stdout and stderr.
const (
	socketFD = 3 + iota
	initFD
	// lineFD is bwrap's end of a second socket, to wait on or for its arguments.
	lineFD
	// firstExtraFD is its report, or the first of the files that it mounts.
	firstExtraFD
)

// maxArgumentMounts keeps within bwrap's 9000 arguments. Its time also grows with
// the square of the number of mounts.
const maxArgumentMounts = 1500

// namespaces is what every sandbox has, whatever its paths.
func namespaces(network policy.Network) []string {
	args := []string{
		"--unshare-user", "--unshare-pid", "--unshare-uts", "--unshare-ipc", "--disable-userns",
		"--cap-drop", "ALL", "--as-pid-1", "--chdir", "/",
	}
	if network != policy.NetworkAllow {
		args = append(args, "--unshare-net")
	}
	return args
}

// mountArguments has bwrap make the mounts. It fills each hidden or made file from a
// descriptor of its own, from firstExtraFD on.
func mountArguments(mounts []layout.Mount, writableProc bool) []string {
	pins, rest := splitPins(mounts)
	args := []string{"--ro-bind", "/", "/"}
	for _, pin := range pins {
		args = append(args, "--tmpfs", pin.Target)
	}
	if args = append(args, "--dev", "/dev", "--proc", "/proc"); !writableProc {
		args = append(args, "--remount-ro", "/proc")
	}
	var seal []string // a hidden directory is writable until the mount points in it are made
	blank := firstExtraFD
	for _, m := range rest {
		switch {
		case m.IsFresh():
			args = append(args, "--perms", freshMode(m), "--tmpfs", m.Target)
		case m.Kind == mount.Link:
			args = append(args, "--symlink", m.Link, m.Target)
		case isStandInFile(m):
			args = append(args, "--perms", "0"+strconv.FormatUint(uint64(m.Perm()), 8), "--ro-bind-data", strconv.Itoa(blank), m.Target)
			blank++
		case m.Kind == mount.Hidden || m.Kind == mount.Private:
			args, seal = append(args, "--tmpfs", m.Target), append(seal, "--remount-ro", m.Target)
		case m.Kind == mount.Writable || m.Kind == mount.Home:
			args = append(args, "--bind", m.Source.Path, m.Target)
		case m.Kind == mount.Device:
			args = append(args, "--dev-bind", m.Source.Path, m.Target)
		default:
			args = append(args, "--ro-bind", m.Source.Path, m.Target)
		}
	}
	return append(args, seal...)
}

// contentFiles returns the descriptors that [mountArguments] names, and a function
// that closes them.
func contentFiles(mounts []layout.Mount) (files []int, release func(), err error) {
	var opened []int
	release = func() { wire.CloseAll(opened...) }
	for _, m := range mounts {
		if !isStandInFile(m) {
			continue
		}
		fd := client.Null
		if m.Content != "" {
			if fd, err = unix.MemfdCreate("zuno", unix.MFD_CLOEXEC); err == nil {
				opened = append(opened, fd)
				_, err = unix.Pwrite(fd, []byte(m.Content), 0)
			}
			if err != nil {
				return nil, release, &os.PathError{Op: "copy", Path: m.Target, Err: err}
			}
		}
		files = append(files, fd)
	}
	return files, release, nil
}

// splitPins parts the pins from the mounts that cover them. The kernel will not
// rename a mount point even when it is covered, and a covered one does not make a
// rename within the writable root cross mounts.
func splitPins(mounts []layout.Mount) (pins, rest []layout.Mount) {
	end := slices.IndexFunc(mounts, func(m layout.Mount) bool { return m.Kind != mount.Pin })
	if end < 0 {
		return mounts, nil
	}
	return mounts[:end], mounts[end:]
}
