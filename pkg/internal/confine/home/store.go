// Package home gives each workspace a cache of its own, and points build tools
// at it.
//
// There are three steps, so that one sandbox can serve many commands. [Open]
// lays a cache out, once for a sandbox. [Use.Begin] names its directories, once for
// an environment. For each command, [Use.Seed] brings in what the host has downloaded.
//
// Commands write to a cache, so nothing in one is trusted: it is reached only
// through an [os.Root], and no file in it is ever read.
package home

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"zuno/pkg/internal/sys/digest"
	"zuno/pkg/internal/sys/paths"
)

// The entries of a cache's directory. A command sees only the data and the home.
const (
	// recordName holds the workspace's path. Each user of the cache holds a
	// shared lock on it, and sets its time.
	recordName = "workspace"
	dataName   = "data"
	homeName   = "home"
	// pointsName lists what Zuno itself has made in the home.
	pointsName = "points"
)

const maxRecord = 1 << 16

// ErrInUse means that a sandbox has the cache open.
var ErrInUse = errors.New("a command is using it")

// Store is the directory of all the user's caches. It is "" if there is no home.
func Store() string {
	if dir := paths.XDG("XDG_CACHE_HOME", paths.CacheHome); dir != "" {
		return filepath.Join(dir, "zuno")
	}
	return ""
}

// MakeStore creates store, but not in another user's directory: under sudo, that
// would leave the user a ~/.cache of root's.
func MakeStore(store string) error {
	for dir := store; ; dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		switch {
		case err == nil && (paths.Mine(info) || info.Mode()&fs.ModeSticky != 0):
			return os.MkdirAll(store, 0o700)
		case err == nil:
			return fs.ErrPermission
		case dir == filepath.Dir(dir):
			return err
		}
	}
}

// hexDigest need not resist collisions: a cache is used only if its record agrees.
func hexDigest(text string) string {
	return strconv.FormatUint(digest.Of(text), 16)
}

// Cache is a workspace's cache, which cannot be removed until it is closed.
type Cache struct {
	// Dir is the part that commands may write to.
	Dir string
	// Home is the workspace's private home.
	Home string

	record, points *os.File
	// fixed is the byte of points that stands for this sandbox's, or 0.
	fixed int64
}

// Open finds or makes the cache of a workspace, given by its real path. It fails
// if the cache could not be written to.
func Open(store, workspace string) (*Cache, error) {
	dir := filepath.Join(store, hexDigest(workspace))
	record, err := lockRecord(dir, shared)
	// A removal holds the lock only while it moves the directory away.
	for tries := 0; tries < 20 && (errors.Is(err, ErrInUse) || errors.Is(err, fs.ErrNotExist)); tries++ {
		time.Sleep(time.Duration(tries) * time.Millisecond)
		if err = os.Mkdir(dir, 0o700); err == nil || errors.Is(err, fs.ErrExist) {
			record, err = lockRecord(dir, shared)
		}
	}
	if err != nil {
		return nil, err
	}
	c := &Cache{Dir: filepath.Join(dir, dataName), Home: filepath.Join(dir, homeName), record: record}
	if err := c.claim(workspace); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

type lockKind uint8

const (
	shared lockKind = iota
	exclusive
)

func lockRecord(dir string, kind lockKind) (*os.File, error) {
	path := filepath.Join(dir, recordName)
	record, err := lockFile(path, kind)
	if err != nil {
		return nil, err
	}
	locked, lockedErr := record.Stat()
	current, currentErr := os.Lstat(path)
	if lockedErr != nil || currentErr != nil || !os.SameFile(locked, current) {
		return nil, errors.Join(fs.ErrNotExist, record.Close())
	}
	return record, nil
}

func (c *Cache) claim(workspace string) error {
	recorded, err := io.ReadAll(io.LimitReader(c.record, maxRecord))
	switch {
	case err != nil:
		return err
	case len(recorded) > 0 && string(recorded) != workspace:
		return errors.New("the cache is another workspace's")
	case isFull(c.record):
		return errors.New("the disk is full")
	case len(recorded) == 0:
		if _, err := c.record.WriteAt([]byte(workspace), 0); err != nil {
			return err
		}
	default:
		_ = os.Chtimes(c.record.Name(), time.Time{}, time.Now()) // only `zuno cache list` reads it
	}
	return errors.Join(makeTop(c.Dir), makeTop(c.Home))
}

// makeTop makes what to a command is a mount point, which it can lock but not replace.
func makeTop(dir string) error {
	switch info, err := os.Lstat(dir); {
	case err != nil:
		return os.MkdirAll(dir, 0o700)
	case !info.IsDir():
		return errors.New("the cache is not a directory")
	case info.Mode().Perm() != 0o700:
		return os.Chmod(dir, 0o700)
	}
	return nil
}

// Close lets the cache be removed. It does nothing to a nil Cache.
func (c *Cache) Close() {
	if c != nil {
		_, _ = c.points.Close(), c.record.Close() // nothing is buffered
	}
}

// HasPointAt reports whether Zuno itself made a path, which counts from the private home.
func (c *Cache) HasPointAt(name string) bool {
	if c == nil {
		return false
	}
	text, _ := os.ReadFile(filepath.Join(filepath.Dir(c.Home), pointsName))
	return strings.Contains("\x00"+string(text), "\x00"+name+"\x00") || strings.Contains("\x00"+string(text), "\x00"+name+"/")
}
