package draft

import (
	"errors"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/tree"
	"zuno/pkg/policy"
)

// ErrNotRestored means that a repair has only a draft left to make whole. Any draft can still be dropped.
var ErrNotRestored = errors.New("cannot be restored from its backup")

const rescuedPrefix = "rescued-"

// Rescued lists the paths of the edits that repairs have set aside. Only the user removes them.
func (s *Store) Rescued() (paths []string) {
	entries, _ := os.ReadDir(s.dir) // [Store.Names] reports a failure
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, rescuedPrefix) && !strings.HasSuffix(name, draftSuffix) {
			paths = append(paths, s.path(name))
		}
	}
	return paths
}

// salvage follows the workspace's return to the side that a move started from. It keeps what
// the user edited meanwhile, and makes the draft whole. Each step can be repeated after a crash.
func (r record) salvage(t transaction, start side) error {
	store, err := tree.Open(r.store.dir)
	if err != nil {
		return err
	}
	defer store.Close()
	mark, err := infoAt(store, path.Join(r.dir, returnedFile))
	if err != nil {
		return err
	}
	lost, err := t.takeOutSpoilt()
	if err != nil {
		return err
	}
	for index, s := range t.swaps {
		name := rescuedPrefix + strconv.FormatInt(mark.Modified, 36) + "-" + slot(index) // the same at each try
		if err := r.rescue(t, index, start, store, name); err != nil {
			return err
		}
		if r.store.has(name) {
			r.store.warn(s.path + " was changed during an apply or undo that did not finish; its other version is in " + r.store.path(name))
		}
	}
	if err := store.Sync("."); err != nil {
		return err
	}
	if err := r.restore(t, lost); err != nil {
		return policy.Errorf(policy.IOError, "the workspace is as it was before an apply that did not finish, but the draft %s %w: %v", t.draft, ErrNotRestored, err).
			Hint("make room in %s and try again, or `zuno draft drop %s`", r.store.dir, t.draft)
	}
	return errors.Join(os.Remove(r.path(returnedFile)), store.Sync(r.dir))
}

// takeOutSpoilt moves to the stage what has come back to the draft, but is no longer
// the draft's own. It returns the slots of all that the draft then lacks.
func (t transaction) takeOutSpoilt() (lost map[string]bool, err error) {
	lost = map[string]bool{}
	dirModes := map[string]uint32{}
	for _, m := range t.modes {
		dirModes[m.path] = m.modes[after]
	}
	for index, s := range t.swaps {
		if !s.lent || t.lender == nil {
			continue
		}
		err := t.lender.At(s.path, func(parent *tree.Dir, name string) error {
			state, err := parent.StateIf(name, func(_ *tree.Dir, _, path string, info tree.Info) bool {
				return path != "" || !info.IsDir() || info.Mode == dirModes[s.path] // that is not in a fingerprint
			})
			if err == nil && s.holds(after, state) {
				return nil
			}
			lost[slot(index)] = true
			return parent.Fail("move", name, unix.Renameat2(parent.FD, name, t.stage.FD, slot(index), unix.RENAME_NOREPLACE))
		})
		if ignoreMissing(err) != nil {
			return nil, err
		}
	}
	return lost, nil
}

// rescue gives a name in the store to what a swap's slot holds, unless Zuno put that there.
func (r record) rescue(t transaction, index int, start side, store *tree.Dir, name string) error {
	expected := t.swaps[index].fingerprints[start.other()]
	staged, err := t.stage.State(slot(index))
	if err != nil || staged.Fingerprint == 0 || staged.Fingerprint == expected || r.store.has(name) {
		return err
	}
	// A rename needs no room. But the next undo needs a file to put back.
	if (start == before || expected == 0) && unix.Renameat(t.stage.FD, slot(index), store.FD, name) == nil {
		return nil
	}
	const copying = ".rescuing"
	if err = store.Remove(copying); err == nil {
		err = errors.Join(t.stage.Copy(slot(index), store, copying), store.SyncAll(copying))
	}
	if err != nil {
		return errors.Join(err, store.Remove(copying))
	}
	return os.Rename(r.store.path(copying), r.store.path(name))
}
