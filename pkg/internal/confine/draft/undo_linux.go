package draft

import (
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/tree"
	"zuno/pkg/policy"
)

// Undone is what came of an undo.
type Undone struct {
	// Draft is the one that has the changes again, or "" if that was dropped.
	Draft string
	Paths []string
	// Edited are paths that have changed since the apply. If there are any, nothing was undone.
	Edited []string
}

// Undo reverses the last apply, and gives its changes back to the draft.
func (s *Store) Undo() (undone Undone, err error) {
	nothing := policy.Errorf(policy.UsageError, "%s has no apply to undo", s.workspace).Hint("only the last `zuno draft apply` can be undone, and only once")
	if !s.has("workspace") {
		return undone, nothing
	}
	err = s.exclusively(func() error {
		j, err := readJournal(s.path(appliedDir, journalFile))
		if errors.Is(err, fs.ErrNotExist) {
			return nothing
		} else if err == nil {
			undone, err = s.undo(j)
		}
		return err
	})
	return undone, err
}

func (s *Store) undo(j *journal) (undone Undone, err error) {
	var d *Draft
	if !j.whole {
		if d, err = s.Take(j.draft); errors.Is(err, ErrInUse) {
			return undone, err
		}
		defer d.Close()
	}
	t := transaction{journal: j}
	if t.workspace, err = tree.Open(s.workspace); err != nil {
		return undone, err
	}
	defer t.workspace.Close()
	if undone.Edited, err = s.editedSinceApply(t); err != nil || undone.Edited != nil {
		return undone, err
	}
	r := record{s, undoingDir}
	if err := os.Remove(s.path(appliedDir, movedFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return undone, err
	}
	if err := os.Rename(s.path(appliedDir), s.path(undoingDir)); err != nil {
		return undone, err
	}
	if err := syncDir(s.dir, "."); err != nil {
		return undone, err
	}
	if t.stage, err = r.makeStage(t.workspace); err == nil {
		if err = s.forgetRemoved(t); err == nil {
			undone.Edited, err = r.move(t, before)
		}
		t.stage.Close()
	}
	if errors.Is(err, errUnsettled) {
		return undone, err
	} else if err != nil || undone.Edited != nil {
		return undone, errors.Join(err, s.recover())
	}
	for _, each := range j.swaps {
		undone.Paths = append(undone.Paths, each.path)
	}
	undone.Draft, err = s.finishUndo(j, d)
	return undone, err
}

// forgetRemoved finds what an earlier undo had put back, and the user removed before its repair.
func (s *Store) forgetRemoved(t transaction) error {
	for index, each := range t.swaps {
		if each.fingerprints[before] == 0 {
			continue
		}
		if info, err := t.stage.Stat(slot(index)); err != nil {
			return err
		} else if !info.Exists() {
			t.swaps[index].fingerprints[before] = 0
			s.warn(each.path + " is not put back, since it was removed during an undo that did not finish")
		}
	}
	return nil
}

// editedSinceApply compares what is in doubt with the draft's own copy.
func (s *Store) editedSinceApply(t transaction) ([]string, error) {
	store, err := tree.Open(s.dir)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	ended, err := store.Stat(appliedDir) // it got that name last of all
	if err != nil {
		return nil, err
	}
	return t.edited(ended.Changed, func(index int) uint64 {
		copied := path.Join(t.draft+draftSuffix, UpperDir, t.swaps[index].path)
		if t.whole {
			copied = path.Join(appliedDir, wholeDir, UpperDir, t.swaps[index].path)
		} else if t.swaps[index].prunable {
			copied = path.Join(appliedDir, prunedDir, slot(index))
		}
		return digestAt(store, copied, math.MaxInt64)
	})
}

// redateUndone does for an undo what [TakeSource] says. A file that it misses only keeps its time.
func (s *Store) redateUndone(j *journal) {
	workspace, err := tree.Open(s.workspace)
	if err != nil {
		return
	}
	defer workspace.Close()
	times := map[string]*int64{}
	for _, each := range j.swaps {
		if !each.redated {
			continue
		}
		if info, _ := infoAt(workspace, each.path); info.IsFile() {
			times[each.path] = &info.Modified
		}
	}
	redate(slices.Collect(maps.Values(times)))
	for file, modified := range times {
		_ = workspace.At(file, func(parent *tree.Dir, name string) error { return parent.SetTime(name, *modified) })
	}
}

// finishUndo puts the draft back, and returns its name. d is nil if it has gone.
func (s *Store) finishUndo(j *journal, d *Draft) (name string, err error) {
	r := record{s, undoingDir}
	switch s.redateUndone(j); {
	case r.has(wholeDir):
		// The name may have been used again.
		if name = j.draft; s.has(name + draftSuffix) {
			name = strings.TrimRight(name[:min(len(name), maxName-16)], "-") + "-" + uniqueText()
		}
		if err = j.giveBack(r.path(stageDir), r.path(wholeDir)); err == nil {
			err = os.Rename(r.path(wholeDir), s.path(name+draftSuffix))
		}
	case d != nil && !j.whole:
		name, err = d.Name, errors.Join(j.giveBack(r.path(stageDir), d.path(".")), r.unprune(j, d))
	}
	if err != nil {
		return "", err
	}
	return name, r.discard()
}

func (r record) unprune(j *journal, d *Draft) error {
	upper, err := tree.Open(d.Upper())
	if err != nil {
		return err
	}
	defer upper.Close()
	err = r.eachPrunable(j, upper, func(parent *tree.Dir, name string, pruned *tree.Dir, slot string) error {
		return putBack(pruned, slot, parent, name)
	})
	then, thenErr := readBases(r.path(basesFile))
	now, nowErr := d.readBases()
	if err = errors.Join(err, thenErr, nowErr); err != nil {
		return err
	}
	undone := map[string]bool{}
	for _, s := range j.swaps {
		undone[s.path] = true
	}
	maps.DeleteFunc(now.of, func(key string, _ base) bool { return covers(undone, key) })
	maps.Copy(now.of, then.of)
	return now.write(d.path(basesFile))
}
