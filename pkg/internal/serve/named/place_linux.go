package named

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// Info describes a named sandbox. It is the first line of its record. Any further
// lines are warnings that its holder had nobody to give to.
type Info struct {
	Name      string    `json:"name"`
	PID       int       `json:"pid"`
	Version   string    `json:"version"`
	Started   time.Time `json:"started"`
	Workspace string    `json:"workspace"`
	// IdleSeconds is zero for one that never stops by itself.
	IdleSeconds float64  `json:"idleSeconds"`
	Flags       []string `json:"flags"`
}

// Name is a valid name for a sandbox.
type Name string

const (
	maxName      = 64
	recordSuffix = ".json"
	socketSuffix = ".sock"
)

// ParseName checks a name that the user gave.
func ParseName(text string) (Name, error) {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	if text == "" || len(text) > maxName || strings.Trim(text, alphanumeric+"._-") != "" || !strings.Contains(alphanumeric, text[:1]) {
		return "", policy.Errorf(policy.UsageError, "%s cannot name a sandbox", flags.Quote(text)).
			Hint("use up to %d letters, digits, dots, dashes and underscores, starting with a letter or digit", maxName)
	}
	return Name(text), nil
}

func directory() (string, error) {
	if state := paths.StateDir(); state != "" {
		return filepath.Join(state, "sandboxes"), nil
	}
	return "", policy.Errorf(policy.InvalidPath, "named sandboxes need a state directory, and there is no home").Hint("set HOME or ZUNO_STATE_DIR")
}

// socket makes a socket, and binds or connects it to n's address in dir.
func (n Name) socket(dir string, attach func(int, unix.Sockaddr) error) (int, error) {
	address := &unix.SockaddrUnix{Name: filepath.Join(dir, string(n)+socketSuffix)}
	if len(address.Name) >= len(unix.RawSockaddrUnix{}.Path) {
		short, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return -1, err
		}
		defer wire.CloseAll(short)
		address.Name = paths.OfDescriptor(short) + "/" + string(n) + socketSuffix
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = attach(fd, address)
	}
	if err != nil {
		wire.CloseAll(fd)
		return -1, err
	}
	return fd, nil
}

// record is a sandbox's open file. Its holder must open it only once, since closing
// any descriptor of it gives up the lock.
type record struct{ *os.File }

func (n Name) openRecord(flag int) (record, error) {
	dir, err := directory()
	if err != nil {
		return record{}, err
	}
	file, err := os.OpenFile(filepath.Join(dir, string(n)+recordSuffix), flag|unix.O_NOFOLLOW, 0o600)
	return record{file}, err
}

// holder finds who has the lock. The PID is 0 for a process of another container.
func (r record) holder() (pid int, held bool) {
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	err := unix.FcntlFlock(r.Fd(), unix.F_GETLK, &lock)
	return int(lock.Pid), err == nil && lock.Type != unix.F_UNLCK
}

// lock reports whether this process got the lock, on a record that still has its name.
func (r record) lock() (bool, error) {
	err := unix.FcntlFlock(r.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return false, nil
	}
	if err != nil {
		return false, &os.PathError{Op: "lock", Path: r.Name(), Err: err}
	}
	open, _ := r.Stat() // each failure leaves nothing to be the same as
	named, _ := os.Lstat(r.Name())
	return os.SameFile(open, named), nil
}

// read returns no name for a sandbox that is not ready yet.
func (r record) read() (info Info, warnings []string) {
	text, _ := io.ReadAll(io.NewSectionReader(r, 0, 16<<20))
	lines := json.NewDecoder(bytes.NewReader(text))
	if lines.Decode(&info) != nil {
		return Info{}, nil
	}
	for warning := ""; lines.Decode(&warning) == nil; {
		warnings = append(warnings, warning)
	}
	return info, warnings
}

func (r record) socketPath() string { return strings.TrimSuffix(r.Name(), recordSuffix) + socketSuffix }

// remove needs the lock. What it cannot remove is only stale.
func (r record) remove() {
	_ = os.Remove(r.socketPath())
	_ = os.Remove(r.Name())
}

// look says whether n's holder lives, and what its record has.
func (n Name) look() (info Info, held bool) {
	r, err := n.openRecord(os.O_RDONLY)
	if err != nil {
		return Info{}, false
	}
	defer r.Close()
	info, _ = r.read()
	info.PID, held = r.holder()
	return info, held
}

// List returns the sandboxes that are running, in order of name.
func List() ([]Info, error) {
	dir, err := directory()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	running := []Info{}
	for _, entry := range entries {
		if name, isRecord := strings.CutSuffix(entry.Name(), recordSuffix); isRecord {
			if info, held := Name(name).look(); held && info.Name != "" {
				running = append(running, info)
			}
		}
	}
	return running, nil
}

func (n Name) missing() *policy.Error {
	return policy.Errorf(policy.NoSuchSandbox, "no sandbox named %s is running", n).Hint("`zuno ps` lists those that are, and `zuno start %s` starts it", n)
}
