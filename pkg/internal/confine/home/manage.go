package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"zuno/pkg/policy"
)

// Entry describes one cache in a store.
type Entry struct {
	Dir string
	// Workspace is "" for what an interrupted removal left.
	Workspace string
	Used      time.Time
}

// removedMark is in the name of a cache that is being removed.
const removedMark = ".removed-"

// List returns the caches of a store, in the order of their workspaces.
func List(store string) ([]Entry, error) {
	children, err := os.ReadDir(store)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, policy.Errorf(policy.IOError, "cannot list the caches: %v", err).
			Hint("make that a directory that you can read, or set XDG_CACHE_HOME to another")
	}
	var entries []Entry
	for _, child := range children {
		name, _, removed := strings.Cut(child.Name(), removedMark)
		if _, err := strconv.ParseUint(name, 16, 64); err != nil || !child.IsDir() {
			continue
		}
		entry := Entry{Dir: filepath.Join(store, child.Name())}
		record := filepath.Join(entry.Dir, recordName)
		if info, err := os.Lstat(record); err == nil && info.Mode().IsRegular() && !removed {
			workspace, err := os.ReadFile(record)
			if err != nil {
				return nil, err
			}
			entry.Workspace, entry.Used = string(workspace), info.ModTime()
		}
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(x, y Entry) int { return strings.Compare(x.Workspace, y.Workspace) })
	return entries, nil
}

// Size is the disk that the cache and the private home take, as far as it can see them.
func (e Entry) Size() (bytes int64) {
	root, err := os.OpenRoot(e.Dir)
	if err != nil {
		return 0
	}
	defer root.Close()
	counted := map[uint64]bool{}
	count := func(_ *os.Root, _ string, info fs.FileInfo) {
		size, inode, hasOtherNames := usage(info)
		if !counted[inode] {
			bytes += size
		}
		if hasOtherNames {
			counted[inode] = true
		}
	}
	if top, err := root.Lstat("."); err == nil {
		count(root, ".", top)
	}
	walk(root, count)
	return bytes
}

// Remove deletes the cache, or returns [ErrInUse].
func (e Entry) Remove() error {
	record, err := lockRecord(e.Dir, exclusive)
	if err != nil {
		return err
	}
	// With its name free, a run that starts now makes a new cache at once.
	aside := e.Dir + removedMark + strconv.FormatInt(time.Now().UnixNano(), 36)
	if err := errors.Join(os.Rename(e.Dir, aside), record.Close()); err != nil {
		return err
	}
	root, err := os.OpenRoot(aside)
	if err != nil {
		return err
	}
	defer root.Close()
	walk(root, func(dir *os.Root, name string, info fs.FileInfo) {
		// Go makes the directories of modules read-only.
		if info.IsDir() && info.Mode().Perm()&0o700 != 0o700 {
			_ = dir.Chmod(name, 0o700) // if this fails, so does the removal
		}
	})
	return os.RemoveAll(aside)
}

// walk visits all that it can reach below dir, a directory before its entries.
// Unlike [fs.WalkDir] it takes names that are not UTF-8.
func walk(dir *os.Root, visit func(dir *os.Root, name string, info fs.FileInfo)) {
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		info, err := dir.Lstat(entry.Name())
		if err != nil {
			continue
		}
		if visit(dir, entry.Name(), info); !info.IsDir() {
			continue
		}
		// The dot makes this fail, rather than wait, if a FIFO is there by now.
		if below, err := dir.OpenRoot(entry.Name() + "/."); err == nil {
			walk(below, visit)
			_ = below.Close()
		}
	}
}
