package draft

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/tree"
)

// inShares has each processor take a share of some work.
func inShares(count int, work func(first, end int) error) error {
	var group sync.WaitGroup
	failures := make([]error, runtime.GOMAXPROCS(0))
	share := count/len(failures) + 1
	for first := 0; first < count; first += share {
		group.Go(func() { failures[first/share] = work(first, min(first+share, count)) })
	}
	group.Wait()
	return cmp.Or(failures...)
}

// markLent finds the swaps that the draft can lend.
func (t transaction) markLent(units []unit) {
	_ = inShares(len(units), func(first, end int) error { // what fails is copied
		parents := lendingParents{upper: t.lender}
		defer parents.close()
		for index := first; index < end; index++ {
			s := &t.swaps[index]
			parent := parents.of(s.path)
			if parents.mode&0o700 != 0o700 || !s.prunable { // it must move out and back with no change of any mode
				continue
			}
			if state, ok := asLent(units[index], parent, path.Base(s.path)); ok {
				s.lent, s.fingerprints[after], s.inode = true, state.Fingerprint, state.Inode
			}
		}
		return nil
	})
}

// lendingParents opens the directories of many paths, in order. Unlike a cursor it
// unlocks none, which would not be safe while others do the same.
type lendingParents struct {
	upper, last *tree.Dir
	// dir and mode are the last one's.
	dir  string
	mode uint32
}

// of is nil for a directory that cannot be entered.
func (p *lendingParents) of(file string) *tree.Dir {
	if dir := path.Dir(file); dir != p.dir {
		p.close()
		p.dir, p.last = dir, p.upper.Reach(dir)
		info, _ := p.last.Stat(".") // a failure gives no permissions
		p.mode = info.Mode
	}
	return p.last
}

func (p *lendingParents) close() { p.last.Close() }

// asLent returns a unit's state if it is new, can be moved, and is just as its copy would be.
// A file with another name is not, since the draft could go on writing it by that.
func asLent(u unit, parent *tree.Dir, name string) (tree.State, bool) {
	if u.Old.Exists() || (u.New.IsDir() && u.New.Mode&0o700 != 0o700) {
		return tree.State{}, false
	}
	expected := append([]Change{u.Change}, u.inside...) // in the order of a walk
	state, err := parent.StateIf(name, func(parent *tree.Dir, name, path string, info tree.Info) bool {
		if len(expected) == 0 || expected[0].Path[len(u.Path):] != path || expected[0].New.Mode != info.Mode {
			return false
		}
		expected = expected[1:]
		if info.IsDir() {
			return info.Mode&0o500 == 0o500 && parent.Unmark(name)
		}
		return info.Links == 1 && parent.Unmark(name)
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
