package draft

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/tree"
	"zuno/pkg/policy"
)

// finishApply makes the record of an apply the one to undo. Each step can be
// repeated after a crash. d is nil if the draft has gone.
func (s *Store) finishApply(j *journal, d *Draft) error {
	r := record{s, applyingDir}
	if err := s.discard(appliedDir); err != nil {
		return err
	}
	keepErr := r.keepInnerStage()
	if err := r.removeInnerStage(); err != nil {
		return err
	}
	if d != nil && j.whole {
		if err := os.Rename(s.path(d.Name+draftSuffix), r.path(wholeDir)); err != nil {
			return err
		}
	} else if d != nil {
		if err := r.prune(j, d); err != nil {
			return err
		}
	}
	if keepErr != nil {
		s.Notes = append(s.Notes, "the draft was applied, but that cannot be undone: "+keepErr.Error())
		return s.discard(applyingDir)
	}
	return os.Rename(s.path(applyingDir), s.path(appliedDir))
}

// keepInnerStage brings what the apply replaced from the workspace to the store.
func (r record) keepInnerStage() error {
	const copying = "stage.new"
	name := r.innerStage()
	if name == "" || r.has(keptFile) {
		return nil
	}
	workspace, err := tree.Open(r.store.workspace)
	if err != nil {
		return err
	}
	defer workspace.Close()
	dir, err := tree.Open(r.path("."))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := errors.Join(dir.Remove(copying), workspace.Copy(name, dir, copying)); err != nil {
		return errors.Join(err, dir.Remove(copying))
	}
	if err := errors.Join(dir.Remove(stageDir), os.Rename(r.path(copying), r.path(stageDir))); err != nil {
		return err
	}
	return replaceFile(r.path(keptFile), "", false)
}

// prune takes what was applied out of the draft, so that the workspace's own shows through.
func (r record) prune(j *journal, d *Draft) error {
	if err := os.Link(d.path("bases"), r.path(basesFile)); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	layers, err := d.Open()
	if err != nil {
		return err
	}
	defer layers.Close()
	err = r.eachPrunable(j, layers.Upper, func(parent *tree.Dir, name string, pruned *tree.Dir, slot string) error {
		return unix.Renameat(parent.FD, name, pruned.FD, slot)
	})
	if err != nil {
		return err
	}
	known, err := d.readBases()
	if err != nil {
		return err
	}
	applied, above := map[string]bool{}, map[string]bool{}
	for _, s := range j.swaps {
		applied[s.path] = true
		for dir := path.Dir(s.path); dir != "." && !above[dir]; dir = path.Dir(dir) {
			above[dir] = true
		}
	}
	for _, m := range j.modes {
		applied[m.path+"/"] = m.modes[before] != m.modes[after]
	}
	maps.DeleteFunc(known.of, func(key string, _ base) bool {
		gone := covers(applied, key)
		return gone || above[key]
	})
	known.since = time.Now().UnixNano()
	if err := known.update(layers); err != nil {
		return err
	}
	return known.write(d.path("bases"))
}

// eachPrunable moves entries between the upper layer and the record. One that
// cannot move stays: in the draft it is equal to the workspace's, and so no change.
func (r record) eachPrunable(j *journal, upper *tree.Dir, move func(parent *tree.Dir, name string, pruned *tree.Dir, slot string) error) error {
	if err := os.MkdirAll(r.path(prunedDir), 0o700); err != nil {
		return err
	}
	pruned, err := tree.Open(r.path(prunedDir))
	if err != nil {
		return err
	}
	defer pruned.Close()
	for index, s := range j.swaps {
		if s.prunable {
			_ = upper.At(s.path, func(parent *tree.Dir, name string) error { return move(parent, name, pruned, slot(index)) })
		}
	}
	return nil
}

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
	if undone.Edited, err = t.edited(after); err != nil || undone.Edited != nil {
		return undone, err
	}
	r := record{s, undoingDir}
	if err := os.Remove(s.path(appliedDir, movedFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return undone, err
	}
	if err := os.Rename(s.path(appliedDir), s.path(undoingDir)); err != nil {
		return undone, err
	}
	if t.stage, err = r.makeStage(t.workspace); err == nil {
		undone.Edited, err = r.move(t, before)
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

// finishUndo puts the draft back, and returns its name. d is nil if it has gone.
func (s *Store) finishUndo(j *journal, d *Draft) (name string, err error) {
	r := record{s, undoingDir}
	switch {
	case r.has(wholeDir):
		// The name may have been used again.
		if name = j.draft; s.has(name + draftSuffix) {
			name = strings.TrimRight(name[:min(len(name), maxName-16)], "-") + "-" + uniqueText()
		}
		err = os.Rename(r.path(wholeDir), s.path(name+draftSuffix))
	case d != nil && !j.whole:
		name, err = d.Name, r.unprune(j, d)
	}
	if err == nil {
		err = r.removeInnerStage()
	}
	if err != nil {
		return "", err
	}
	return name, s.discard(undoingDir)
}

func (r record) unprune(j *journal, d *Draft) error {
	upper, err := tree.Open(d.Upper())
	if err != nil {
		return err
	}
	defer upper.Close()
	err = r.eachPrunable(j, upper, func(parent *tree.Dir, name string, pruned *tree.Dir, slot string) error {
		return unix.Renameat2(pruned.FD, slot, parent.FD, name, unix.RENAME_NOREPLACE)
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
	maps.DeleteFunc(now.of, func(key string, _ base) bool {
		isUndone := covers(undone, key)
		return isUndone
	})
	maps.Copy(now.of, then.of)
	return now.write(d.path("bases"))
}
