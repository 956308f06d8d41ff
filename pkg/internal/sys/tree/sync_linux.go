package tree

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// maxSynced is the most paths that are synced one by one. Syncing their whole file
// system is quicker for more, but also waits for what others have written.
const maxSynced = 128

// Sync returns once the files and directories at these paths, which count from d and
// may be missing, would outlast a power cut.
func (d *Dir) Sync(paths ...string) error {
	if len(paths) > maxSynced {
		return d.SyncVolume()
	}
	var group sync.WaitGroup // at once, so that they share the disk's flushes
	failures := make([]error, len(paths))
	for i, path := range paths {
		err := d.At(path, func(parent *Dir, name string) error {
			fd, err := parent.openUnchanged(name)
			if err != nil {
				return err
			}
			group.Go(func() {
				if err := unix.Fsync(fd); !errors.Is(err, unix.EINVAL) { // some file systems sync no directory
					failures[i] = d.Fail("sync", path, err)
				}
				_ = unix.Close(fd)
			})
			return nil
		})
		if err != nil && !IsMissing(err) {
			failures[i] = err
		}
	}
	group.Wait()
	return errors.Join(failures...)
}

// SyncVolume is [Dir.Sync] for all of d's file system.
func (d *Dir) SyncVolume() error { return d.Fail("sync", ".", unix.Syncfs(d.FD)) }

// SyncAll is [Dir.Sync] for d, these names in it, and all below them.
func (d *Dir) SyncAll(names ...string) error {
	paths := []string{"."}
	for _, top := range names {
		err := d.Walk(top, top, func(_ *Dir, _, path string, info Info) error {
			if info.IsFile() || info.IsDir() { // anything else is kept with its directory
				paths = append(paths, path)
			}
			if len(paths) > maxSynced {
				return errTooMuch
			}
			return nil
		})
		if errors.Is(err, errTooMuch) {
			break
		} else if err != nil {
			return err
		}
	}
	return d.Sync(paths...)
}
