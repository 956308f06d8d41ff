package draft

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/atomicfile"
	"zuno/pkg/internal/sys/tree"
	"zuno/pkg/policy"
)

// formatLine starts the store's record. It changes with the layout of any stored file.
const formatLine = "zuno drafts 1\n"

// lockName is a file in the store, and in each draft. Nothing is written to it.
const lockName = "lock"

// trashPrefix starts no draft's name.
const trashPrefix = ".trash-"

// StateHint is the remedy for a state directory that cannot hold an overlay's upper layer.
const StateHint = "set ZUNO_STATE_DIR to a directory on a local file system with extended attributes, such as ext4, XFS or Btrfs"

// Store holds the drafts of one workspace.
type Store struct {
	dir, workspace string
	// warn tells the user what was done about an apply that was cut short.
	warn func(string)
	// BeforeMove, if set, is called when an apply or undo is about to change the workspace.
	BeforeMove func()
}

// OpenStore finds the store of a workspace, given by its real path. If an apply or
// undo was cut short there, it first leaves the workspace wholly old or wholly new.
func OpenStore(workspace string, warn func(string)) (*Store, error) {
	dir, err := storeDir(workspace)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, workspace: workspace, warn: warn}
	switch record, err := os.ReadFile(s.path("workspace")); {
	case errors.Is(err, fs.ErrNotExist):
		return s, nil
	case err != nil:
		return nil, err
	case string(record) != formatLine+workspace:
		return nil, policy.Errorf(policy.IOError, "the drafts in %s are of a later format, or another workspace's", s.dir).Hint("use the release of Zuno that made them")
	}
	if !s.has(applyingDir) && !s.has(undoingDir) && !s.has(appliedDir, innerFile) {
		return s, nil
	}
	return s, s.exclusively(func() error { return nil })
}

func (s *Store) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }

func (s *Store) has(names ...string) bool {
	_, err := os.Lstat(s.path(names...))
	return err == nil
}

// exclusively waits for any other apply or undo, finishes what one left, and calls act.
func (s *Store) exclusively(act func() error) error {
	lock, err := lockFile(s.path(lockName), unix.LOCK_EX)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := s.recover(); err != nil {
		return err
	}
	return act()
}

func lockFile(path string, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(file.Fd()), how)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// discard frees a name at once, so that a removal that is cut short leaves nothing half there.
func (s *Store) discard(name string) error {
	if err := os.Rename(s.path(name), s.path(trashPrefix+uniqueText())); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries, _ := os.ReadDir(s.dir) // the next removal tries again
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), trashPrefix) {
			_ = tree.Remove(s.path(entry.Name()))
		}
	}
	return nil
}

func uniqueText() string { return strconv.FormatInt(time.Now().UnixNano(), 36) }

// replaceFile writes a small file in one step. Only a durable one is sure to outlast a power cut.
func replaceFile(path, text string, durably bool) error {
	if !durably {
		return atomicfile.Write(path, text)
	}
	if err := atomicfile.Write(path, text, (*os.File).Sync); err != nil {
		return err
	}
	return syncDir(filepath.Dir(path), ".")
}

// syncDir is [tree.Dir.Sync] for a path.
func syncDir(path string, names ...string) error {
	dir, err := tree.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync(names...)
}

// Names lists the drafts in order.
func (s *Store) Names() (names []string, err error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), draftSuffix); ok {
			names = append(names, name)
		}
	}
	return names, err
}

// Draft is one fork of the workspace.
type Draft struct {
	Name string
	// IsNew means that [Store.Use] has just made it.
	IsNew bool
	store *Store
	lock  *os.File // nil if it is only looked at

	commands commands
}

func (d *Draft) path(name string) string { return d.store.path(d.Name+draftSuffix, name) }

// Upper is the directory of what the draft has changed.
func (d *Draft) Upper() string { return d.path(UpperDir) }

// Place is where the draft is kept.
func (d *Draft) Place() Place { return Place{d.store.workspace, d.Name, d.path(".")} }

// Guarded lists the paths and globs that any run in the draft protected or hid.
func (d *Draft) Guarded() []string {
	text, _ := os.ReadFile(d.path("guarded")) // most drafts have none
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}

// Guard adds to [Draft.Guarded]. No mount keeps a command from making such a path.
func (d *Draft) Guard(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	known := d.Guarded()
	if all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(known, paths)))); len(all) > len(known) {
		return replaceFile(d.path("guarded"), strings.Join(all, "\x00"), false)
	}
	return nil
}

// Lock is the file that keeps others from taking the draft, while any process has it open.
func (d *Draft) Lock() *os.File { return d.lock }

// Look returns a draft to read, which a sandbox may be changing.
func (s *Store) Look(name string) (*Draft, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	if !s.has(name+draftSuffix, UpperDir) {
		return nil, policy.Errorf(policy.UsageError, "%s has no draft named %s", s.workspace, name).Hint("`zuno draft list` shows its drafts")
	}
	return &Draft{Name: name, store: s}, nil
}

// Take returns a draft that exists for this caller alone, who must close it. The
// kernel would let two overlays share an upper layer, with undefined results.
func (s *Store) Take(name string) (*Draft, error) {
	d, err := s.Look(name)
	if err != nil {
		return nil, err
	}
	if d.lock, err = lockFile(d.path(lockName), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		return nil, policy.Errorf(policy.UnsupportedPolicy, "the draft %s %w: it can be in one sandbox at a time", name, ErrInUse).
			Hint("wait for that sandbox to end, or `zuno stop` it if `zuno ps` lists it; to share one, `zuno start --draft %s NAME`, then `zuno run --in NAME`", name)
	} else if err != nil {
		return nil, err
	}
	locked, _ := d.lock.Stat() // a failure leaves nothing to be the same as
	if now, _ := os.Stat(d.path(lockName)); !os.SameFile(locked, now) {
		d.Close()
		return s.Take(name) // it was dropped or applied meanwhile
	}
	return d, nil
}

// Use is [Store.Take], and makes the draft if there is none. That costs the same in any workspace.
func (s *Store) Use(name string) (*Draft, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	isNew := !s.has(name+draftSuffix, UpperDir)
	if isNew {
		if err := s.create(name); err != nil {
			return nil, policy.Errorf(policy.UnsupportedPolicy, "cannot make the draft %s in %s: %v", name, s.dir, err).Hint(StateHint)
		}
	}
	d, err := s.Take(name)
	if d != nil {
		d.IsNew = isNew
	}
	return d, err
}

func (s *Store) create(name string) error {
	top, err := os.Stat(s.workspace)
	if err == nil {
		err = os.MkdirAll(s.path(name+draftSuffix, WorkDir), 0o700)
	}
	if err == nil && !s.has("workspace") {
		// Without these the kernel mounts an overlay all the same, which then fails to replace a directory.
		err = os.NewSyscallError("setxattr", unix.Setxattr(s.dir, "user.zuno", []byte("drafts"), 0))
	}
	if err == nil && !s.has("workspace") {
		err = replaceFile(s.path("workspace"), formatLine+s.workspace, true)
	}
	if err != nil {
		return err
	}
	// An overlay's top has the mode of its upper layer.
	upper := s.path(name+draftSuffix, UpperDir)
	if err := os.Mkdir(upper, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Chmod(upper, top.Mode().Perm()|0o700)
}

// Close lets another take the draft. Its overlay must be gone.
func (d *Draft) Close() {
	if d != nil && d.lock != nil {
		_ = unix.Flock(int(d.lock.Fd()), unix.LOCK_UN) // a child that has yet to exec holds a copy
		_ = d.lock.Close()                             // nothing is written to it
		d.commands.close()
	}
}

// Drop throws away a draft that the caller has taken.
func (d *Draft) Drop() error { return d.store.discard(d.Name + draftSuffix) }
