package draft

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/tree"
)

// markLent finds the swaps that the draft can lend, and backs them up. Each processor takes a share.
func (t transaction) markLent(units []unit, backupPath string) error {
	if err := os.Mkdir(backupPath, 0o700); err != nil {
		return err
	}
	backup, err := tree.Open(backupPath)
	if err != nil {
		return err
	}
	defer backup.Close()
	var group sync.WaitGroup
	failures := make([]error, runtime.GOMAXPROCS(0))
	for i := range failures {
		group.Go(func() {
			failures[i] = writePack(backup, i, func(pack *packer) {
				t.markShare(units, len(units)*i/len(failures), len(units)*(i+1)/len(failures), pack)
			})
		})
	}
	group.Wait()
	return cmp.Or(failures...)
}

func (t transaction) markShare(units []unit, first, end int, pack *packer) {
	var dir string
	var parent *tree.Dir
	for index := first; index < end; index++ {
		s := &t.swaps[index]
		if path.Dir(s.path) != dir {
			parent.Close()
			dir = path.Dir(s.path)
			parent = openToLend(t.lender, dir)
		}
		if parent == nil || !s.prunable {
			continue
		}
		start := pack.packEnd
		if state, ok := asLent(units[index], parent, slot(index), pack); ok {
			s.lent, s.fingerprints[after], s.inode = true, state.Fingerprint, state.Inode
		} else {
			pack.rewind(start)
		}
	}
	parent.Close()
}

// openToLend returns nil unless things can be moved out of dir and back, with no change of any mode.
func openToLend(upper *tree.Dir, dir string) *tree.Dir {
	opened := upper.Reach(dir)
	if info, _ := opened.Stat("."); info.Mode&0o700 != 0o700 { // a failure gives no permissions
		opened.Close()
		return nil
	}
	return opened
}

// asLent returns a unit's state if it is new, can be moved, and is just as its copy would be.
// A file with another name is not, since the draft could go on writing it by that.
func asLent(u unit, parent *tree.Dir, slot string, pack *packer) (tree.State, bool) {
	if u.Old.Exists() || (u.New.IsDir() && u.New.Mode&0o700 != 0o700) {
		return tree.State{}, false
	}
	expected := append([]Change{u.Change}, u.inside...) // in the order of a walk
	state, err := parent.StateIf(path.Base(u.Path), func(parent *tree.Dir, name, path string, info tree.Info) bool {
		if len(expected) == 0 || expected[0].Path[len(u.Path):] != path || expected[0].New.Mode != info.Mode {
			return false
		}
		expected = expected[1:]
		return (info.IsDir() || info.Links == 1) && pack.add(parent, name, slot+path, info)
	})
	return state, err == nil
}

// atOtherSide calls act with the place where a swap's other side waits.
func (t transaction) atOtherSide(index int, act func(parent *tree.Dir, name string) error) error {
	if s := t.swaps[index]; s.lent && t.lender != nil {
		return t.lender.At(s.path, act)
	}
	return act(t.stage, slot(index))
}

// otherSide is what waits there.
func (t transaction) otherSide(index int) (info tree.Info, err error) {
	err = t.atOtherSide(index, func(parent *tree.Dir, name string) (err error) {
		info, err = parent.Stat(name)
		return err
	})
	return info, ignoreMissing(err)
}

// lendingDirs lists the directories of what is lent.
func (j *journal) lendingDirs() []string {
	dirs := map[string]bool{}
	for _, s := range j.swaps {
		if s.lent {
			dirs[path.Dir(s.path)] = true
		}
	}
	return slices.Collect(maps.Keys(dirs))
}

func (j *journal) lends() bool {
	return slices.ContainsFunc(j.swaps, func(s swap) bool { return s.lent })
}

// giveBack moves what is lent from the slots in one directory to the draft in another. It passes
// over empty slots, and what was in a directory that the draft has removed since.
func (j *journal) giveBack(slots, draftDir string) error {
	if !j.lends() {
		return nil
	}
	stage, err := tree.Open(slots)
	if err != nil {
		return ignoreMissing(err)
	}
	defer stage.Close()
	upper, err := tree.Open(draftDir + "/" + UpperDir)
	if err != nil {
		return ignoreMissing(err)
	}
	defer upper.Close()
	cursor := upper.Cursor()
	defer cursor.Close()
	for index, s := range j.swaps {
		if !s.lent {
			continue
		}
		err := cursor.At(s.path, func(parent *tree.Dir, name string) error { return putBack(stage, slot(index), parent, name) })
		if err != nil && !tree.IsMissing(err) {
			return err
		}
	}
	return upper.Sync(j.lendingDirs()...)
}

// putBack moves something to the upper layer, beneath whatever commands have done there since.
func putBack(from *tree.Dir, name string, to *tree.Dir, newName string) error {
	moved, _ := from.Stat(name) // the move reports a failure
	for _, dir := range []*tree.Dir{from, to} {
		if info, _ := dir.Stat("."); info.IsDir() && info.Mode&0o200 == 0 && dir.Chmod(".", info.Permissions()|0o200) == nil {
			defer dir.Chmod(".", info.Permissions()) //nolint:errcheck // as it was just changed
		}
	}
	if moved.IsDir() && moved.Mode&0o200 == 0 && from.Chmod(name, moved.Permissions()|0o200) == nil { // or it cannot change its parent
		defer func() {
			if now, _ := to.Stat(newName); now.Inode == moved.Inode {
				_ = to.Chmod(newName, moved.Permissions()) // as it was just changed
			}
		}()
	}
	err := unix.Renameat2(from.FD, name, to.FD, newName, unix.RENAME_NOREPLACE)
	if !errors.Is(err, unix.EEXIST) {
		return to.Fail("move", newName, err)
	}
	// Two directories are merged. Otherwise the later one stands.
	source, err := from.Sub(name)
	if err != nil {
		return ignoreMissing(err)
	}
	defer source.Close()
	target, err := to.Sub(newName)
	if err != nil {
		return ignoreMissing(err)
	}
	defer target.Close()
	if attribute(target.FD, "opaque") == "y" {
		return nil
	}
	names, err := source.Names()
	for _, child := range names {
		err = errors.Join(err, putBack(source, child, target, child))
	}
	return err
}

func ignoreMissing(err error) error {
	if tree.IsMissing(err) {
		return nil
	}
	return err
}
