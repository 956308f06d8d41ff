//go:build unix

package hardlink

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/lookup"
)

const (
	// installTime is how long an installer may go on linking after it has made a package's directory.
	installTime   = time.Second
	partialPrefix = ".zuno-copy-"
)

// partNames are the directories in which installers make or rewrite an entry for each package.
var partNames = [...]string{".pnpm", ".bun", "site-packages", "conda-meta"}

// copier works through one installation, from descriptors, so that no link can lead it out.
type copier struct {
	top      string
	canWrite func(path string) bool
	// byBun means that a package can be replaced with no change above its parent.
	byBun   bool
	slots   chan struct{}
	workers sync.WaitGroup

	mu                sync.Mutex
	found             index
	hasFiles, skipped bool
	err               error
}

// copyLinked separates the files below top, which lies in root, and returns what to watch there.
func copyLinked(root, top string, canWrite func(string) bool) (index, error) {
	c := &copier{top: top, canWrite: canWrite, found: index{}, slots: make(chan struct{}, runtime.NumCPU())}
	c.byBun = (lookup.Exists(top+"/../bun.lock") || lookup.Exists(top+"/../bun.lockb")) && !lookup.Exists(top+"/.bun")
	dir, err := openDir(unix.AT_FDCWD, root, root)
	for name := range strings.FieldsFuncSeq(top[len(root):], func(r rune) bool { return r == '/' }) {
		if parent := dir; err == nil {
			dir, err = openDir(int(parent.Fd()), name, lookup.Join(parent.Name(), name))
			_ = parent.Close()
		}
	}
	if err != nil {
		c.failToEnter(top, err)
		return nil, c.err
	}
	c.walk(dir)
	c.workers.Wait()
	e := c.found[top]
	if e.unsettled = e.unsettled || c.skipped; !c.hasFiles && len(c.found) == 1 {
		e.kind = farm
	}
	c.found[top] = e
	return c.found, c.err
}

func openDir(parent int, name, path string) (*os.File, error) {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), path), nil
}

// fail lets pass what has gone or been replaced meanwhile, and what nobody can write.
func (c *copier) fail(path string, err error) {
	if err == nil || errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP) || errors.Is(err, unix.EROFS) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = cmp.Or(c.err, error(&fs.PathError{Op: "copy", Path: path, Err: err}))
}

// failToEnter also lets pass a directory that is locked, and so no installer's.
func (c *copier) failToEnter(path string, err error) {
	if !errors.Is(err, unix.EACCES) {
		c.fail(path, err)
	}
}

// mayWrite counts a read-only file too, if a command could change its mode.
func mayWrite(stat *unix.Stat_t) bool { return int(stat.Uid) == os.Geteuid() || stat.Mode&0o022 != 0 }

// walk closes dir.
func (c *copier) walk(dir *os.File) {
	defer dir.Close()
	fd, base := int(dir.Fd()), filepath.Base(dir.Name())
	var own, stat unix.Stat_t
	c.fail(dir.Name(), unix.Fstat(fd, &own))
	watch := note(part, stampOf(&own), installTime)
	names, err := dir.Readdirnames(-1)
	c.fail(dir.Name(), err)
	var hasFiles, skipped bool
	for _, name := range names {
		switch err := unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); {
		case err != nil:
			c.failToEnter(lookup.Join(dir.Name(), name), err)
		case stat.Mode&unix.S_IFMT == unix.S_IFDIR && name != ".git":
			c.descend(fd, name, lookup.Join(dir.Name(), name))
		case stat.Mode&unix.S_IFMT != unix.S_IFREG:
		case strings.HasPrefix(name, partialPrefix) && stat.Nlink == 1 && time.Since(time.Unix(stat.Ctim.Unix())) > time.Minute:
			_ = unix.Unlinkat(fd, name, 0) // a run that was killed left it
		case stat.Nlink < 2 || !mayWrite(&stat):
			hasFiles = hasFiles || base != ".bin"
		case !c.canWrite(lookup.Join(dir.Name(), name)):
			skipped = true
		default:
			hasFiles = true
			c.fail(lookup.Join(dir.Name(), name), whileWritable(fd, &own, func() error { return replaceByCopy(fd, name) }))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasFiles, c.skipped = c.hasFiles || hasFiles, c.skipped || skipped
	if dir.Name() == c.top {
		watch.kind = installation
	}
	if watch.kind == installation || slices.Contains(partNames[:], base) || (c.byBun && (base == "node_modules" || base[0] == '@')) {
		c.found[dir.Name()] = watch
	}
}

func (c *copier) descend(parent int, name, path string) {
	dir, err := openDir(parent, name, path)
	if err != nil {
		c.failToEnter(path, err)
		return
	}
	select {
	case c.slots <- struct{}{}:
		c.workers.Go(func() {
			c.walk(dir)
			<-c.slots
		})
	default:
		c.walk(dir)
	}
}

// whileWritable lifts a read-only directory's mode for act, as a command could.
func whileWritable(dir int, stat *unix.Stat_t, act func() error) error {
	mode := uint32(stat.Mode) & 0o7777 //nolint:unconvert,nolintlint // narrower on macOS
	if mode&0o200 != 0 || unix.Fchmod(dir, mode|0o200) != nil {
		return act()
	}
	return errors.Join(act(), unix.Fchmod(dir, mode))
}

// replaceByCopy keeps the file's owner, mode and time. Where the file system can
// share blocks between files, the kernel does so.
func replaceByCopy(dir int, name string) error {
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	source := os.NewFile(uintptr(fd), name)
	defer source.Close()
	var old, now unix.Stat_t
	if err := unix.Fstat(fd, &old); err != nil || old.Mode&unix.S_IFMT != unix.S_IFREG {
		return err
	}
	partial := partialPrefix + strconv.FormatUint(rand.Uint64(), 36)
	if fd, err = unix.Openat(dir, partial, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600); err != nil {
		return err
	}
	target := os.NewFile(uintptr(fd), name)
	_, err = io.Copy(target, source)
	_ = target.Chown(int(old.Uid), int(old.Gid)) // kept where this user may
	err = cmp.Or(err, target.Chmod(fs.FileMode(old.Mode)&fs.ModePerm), target.Close(),
		unix.UtimesNanoAt(dir, partial, []unix.Timespec{old.Atim, old.Mtim}, unix.AT_SYMLINK_NOFOLLOW),
		unix.Fstatat(dir, name, &now, unix.AT_SYMLINK_NOFOLLOW))
	if err == nil && now.Ino == old.Ino {
		if err = unix.Renameat(dir, partial, dir, name); err == nil {
			return nil
		}
	}
	_ = unix.Unlinkat(dir, partial, 0)
	if cause, ok := errors.AsType[unix.Errno](err); ok {
		return cause
	}
	return err
}
