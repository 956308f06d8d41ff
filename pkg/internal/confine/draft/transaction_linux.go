package draft

import (
	"errors"
	"maps"
	"math"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/tree"
)

// transaction moves the workspace between a journal's two sides.
type transaction struct {
	*journal
	workspace, stage *tree.Dir
	// lender is the draft's upper layer. An undo has none.
	lender *tree.Dir
}

// edited lists the paths that have changed since an apply that ended at this time. It
// is given the digest of what a swap put there, for one that may only have been touched.
func (t transaction) edited(ended int64, digestOf func(index int) uint64) (paths []string, err error) {
	t.workspace = t.workspace.Cursor()
	defer t.workspace.Close()
	for index, s := range t.swaps {
		now, err := stateAt(t.workspace, s.path)
		if err != nil {
			return nil, err
		}
		if now.Fingerprint == s.fingerprints[after] && now.Edited <= ended {
			continue
		}
		if digest := digestOf(index); digest == 0 || s.fingerprints[after] == 0 || digest != digestAt(t.workspace, s.path, math.MaxInt64) {
			paths = append(paths, s.path)
		}
		t.swaps[index].fingerprints[after] = now.Fingerprint
	}
	for _, m := range t.modes {
		if now, err := infoAt(t.workspace, m.path); err != nil {
			return nil, err
		} else if m.modes[after] != 0 && now.Mode != m.modes[after] && !slices.Contains(paths, m.path) {
			paths = append(paths, m.path)
		}
	}
	return paths, nil
}

// moveTo takes the workspace to one side from the other. It stops at the first failure,
// or at a path that was edited since it was checked.
func (t transaction) moveTo(to side) (edited []string, err error) {
	if err := t.unlockDirs(); err != nil {
		return nil, err
	}
	for index, s := range t.swaps {
		if s.fingerprints == [2]uint64{} {
			continue
		}
		if err := t.exchange(index, to); tree.IsMissing(err) || errors.Is(err, unix.EEXIST) {
			return []string{s.path}, nil
		} else if err != nil {
			return nil, err
		}
		if s.fingerprints[to.other()] == 0 {
			continue // nothing came out
		}
		if out, err := t.stage.State(slot(index)); err != nil {
			return nil, err
		} else if !s.holds(to.other(), out) {
			return []string{s.path}, nil
		}
	}
	return nil, t.settle(to)
}

// holds reports whether a state is still that of one side. What the draft
// has lent must have no second name, by which the draft could then write a real file.
func (s swap) holds(on side, state tree.State) bool {
	return state.Fingerprint == s.fingerprints[on] && (!s.lent || !state.Linked)
}

// errUnsettled means that the journal must stay, for the next command to finish with.
var errUnsettled = errors.New("an apply or undo is half done, until a `zuno draft` command succeeds")

// exchange puts one side of a swap in the workspace. It never overwrites anything.
func (t transaction) exchange(index int, to side) error {
	s := t.swaps[index]
	return t.workspace.At(s.path, func(parent *tree.Dir, name string) error {
		switch {
		case s.fingerprints[to] == 0:
			remove := func(dir *tree.Dir, newName string) error {
				return parent.Fail("remove", name, unix.Renameat2(parent.FD, name, dir.FD, newName, unix.RENAME_NOREPLACE))
			}
			// On a full disk, only the directory that lent it is likely to have room.
			if s.lent && t.atOtherSide(index, remove) == nil {
				return nil
			}
			return remove(t.stage, slot(index))
		case s.fingerprints[to.other()] == 0:
			return t.atOtherSide(index, func(from *tree.Dir, oldName string) error {
				return parent.Fail("create", name, unix.Renameat2(from.FD, oldName, parent.FD, name, unix.RENAME_NOREPLACE))
			})
		}
		return parent.Fail("replace", name, unix.Renameat2(t.stage.FD, slot(index), parent.FD, name, unix.RENAME_EXCHANGE))
	})
}

// returnTo goes back to the side that a transaction started from, wherever it was cut short.
// What the user has edited since comes out of the workspace like the rest.
func (t transaction) returnTo(start side) error {
	t.journal = &journal{swaps: slices.Clone(t.swaps), modes: t.modes} // its fingerprints follow the user's edits
	if err := t.unlockDirs(); err != nil {
		return err
	}
	for index, s := range slices.Backward(t.swaps) {
		staged, stagedErr := t.stage.Stat(slot(index))
		waiting, err := t.otherSide(index)
		if err = errors.Join(stagedErr, err); err != nil {
			return err
		}
		if waiting.Inode == s.inode || (s.fingerprints[start] == 0 && (waiting.Exists() || staged.Exists())) {
			continue // it was not reached, or has been put back
		}
		// The user may have made or removed the path since, or an earlier repair put it back.
		state, err := stateAt(t.workspace, s.path)
		if err != nil {
			return err
		}
		now := state.Fingerprint
		if (now == 0 && !staged.Exists()) || (now == s.fingerprints[start] && now != s.fingerprints[start.other()]) {
			continue
		}
		t.swaps[index].fingerprints[start.other()] = now
		if err := ignoreMissing(t.exchange(index, start)); err != nil {
			return err
		}
	}
	return t.settle(start)
}

func (t transaction) unlockDirs() error {
	for _, m := range t.modes {
		if err := t.chmodDir(m.path, func(now uint32) uint32 { return now | 0o700 }); err != nil {
			return err
		}
	}
	return nil
}

// settle gives the directories their modes, and syncs those that the exchanges changed.
func (t transaction) settle(on side) error {
	dirs := map[string]bool{}
	for _, m := range slices.Backward(t.modes) {
		if m.modes[on] == 0 {
			continue
		}
		dirs[m.path] = true
		if err := t.chmodDir(m.path, func(uint32) uint32 { return m.modes[on] &^ unix.S_IFMT }); err != nil {
			return err
		}
	}
	for _, s := range t.swaps {
		dirs[path.Dir(s.path)] = true
	}
	err := errors.Join(t.workspace.Sync(slices.Collect(maps.Keys(dirs))...), t.stage.Sync("."))
	if err == nil && t.lender != nil {
		err = t.lender.Sync(t.lendingDirs()...)
	}
	return err
}

func (t transaction) chmodDir(path string, wanted func(now uint32) uint32) error {
	err := t.workspace.At(path, func(parent *tree.Dir, name string) error {
		info, err := parent.Stat(name)
		if err != nil || !info.IsDir() || wanted(info.Permissions()) == info.Permissions() {
			return err
		}
		return parent.Chmod(name, wanted(info.Permissions()))
	})
	return ignoreMissing(err)
}
