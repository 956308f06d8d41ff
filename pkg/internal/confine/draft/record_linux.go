package draft

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"zuno/pkg/internal/sys/tree"
)

// The names of an apply's record, as it goes along.
const (
	applyingDir = "applying"
	appliedDir  = "applied"
	undoingDir  = "undoing"
)

// What a record holds.
const (
	journalFile = "journal"
	stageDir    = "stage"
	// backupDir has what the draft lends, until the apply has ended.
	backupDir = "backup"
	// restoredDir is where that is unpacked.
	restoredDir = "restored"
	// innerFile names a stage at the workspace's top, for a store on another mount.
	innerFile = "inner"
	// keptFile says that the record's own stage is whole, so that an inner one is only a copy.
	keptFile = "kept"
	// movingFile is there while the workspace may be between the two sides. It lists
	// the inode of each swap's other side at the start. In one step it becomes movedFile,
	// or returnedFile if the workspace was put back.
	movingFile   = "moving"
	movedFile    = "moved"
	returnedFile = "returned"
	// The draft, or what was taken out of it, waits here for an undo.
	wholeDir  = "draft"
	prunedDir = "pruned"
	basesFile = "bases"
)

// record is the directory of one apply.
type record struct {
	store *Store
	dir   string
}

func (r record) path(name string) string { return r.store.path(r.dir, name) }
func (r record) has(name string) bool    { return r.store.has(r.dir, name) }

// makeStage returns an empty stage, or the record's own, on the workspace's mount.
func (r record) makeStage(workspace *tree.Dir) (*tree.Dir, error) {
	if err := os.MkdirAll(r.path(stageDir), 0o700); err != nil {
		return nil, err
	}
	dir, err := tree.Open(r.path("."))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	if name := r.innerStage(); name != "" { // there was no room to bring it to the store
		return workspace.Sub(name)
	} else if tree.SameMount(dir, workspace) {
		return dir.Sub(stageDir)
	}
	if r.dir == undoingDir {
		if err := replaceFile(r.path(keptFile), "", true); err != nil {
			return nil, err
		}
	}
	name := ".zuno-apply-" + uniqueText()
	if err := replaceFile(r.path(innerFile), name, true); err != nil {
		return nil, err
	}
	if err := errors.Join(dir.Copy(stageDir, workspace, name), workspace.Sync(".")); err != nil {
		return nil, err
	}
	return workspace.Sub(name)
}

func (r record) innerStage() string {
	name, _ := os.ReadFile(r.path(innerFile)) // there is usually none
	return string(name)
}

func (r record) openStage(workspace *tree.Dir) (*tree.Dir, error) {
	if name := r.innerStage(); name != "" {
		return workspace.Sub(name)
	}
	return tree.Open(r.path(stageDir))
}

func (r record) removeInnerStage() error {
	name := r.innerStage()
	if name == "" {
		return nil
	}
	if err := tree.Remove(r.store.workspace + "/" + name); err != nil {
		return err
	}
	if err := syncDir(r.store.workspace, "."); err != nil {
		return err
	}
	return os.Remove(r.path(innerFile))
}

// discard throws the record away, with what its apply replaced or had yet to put in place.
func (r record) discard() error {
	if err := r.removeInnerStage(); err != nil {
		return err
	}
	return r.store.discard(r.dir)
}

// tidy removes an inner stage of which the record has a copy.
func (r record) tidy() error {
	if !r.has(keptFile) {
		return nil
	}
	return r.removeInnerStage()
}

// move runs a transaction so that a crash at any instant can be made good.
func (r record) move(t transaction, to side) (edited []string, err error) {
	var inodes strings.Builder
	var slots []string
	for index := range t.swaps {
		s := &t.swaps[index]
		if s.inode == 0 {
			info, err := t.stage.Stat(slot(index))
			if s.inode = info.Inode; err != nil {
				return nil, err
			}
		}
		if fmt.Fprintln(&inodes, s.inode); !s.lent {
			slots = append(slots, slot(index))
		}
	}
	if err := t.stage.SyncAll(slots...); err != nil {
		return nil, err
	}
	if r.store.BeforeMove != nil {
		r.store.BeforeMove()
	}
	if err := replaceFile(r.path(movingFile), inodes.String(), true); err != nil {
		return nil, err
	}
	if edited, err = t.moveTo(to); err != nil || edited != nil {
		if backErr := r.moveBack(t, to.other()); backErr != nil {
			return nil, errors.Join(backErr, err)
		}
		return edited, err
	}
	if err := errors.Join(os.Rename(r.path(movingFile), r.path(movedFile)), syncDir(r.path("."), ".")); err != nil {
		return nil, fmt.Errorf("%w: %w", errUnsettled, err)
	}
	return nil, nil
}

// moveBack undoes as much of a move as was done, after which the stage can go.
func (r record) moveBack(t transaction, start side) (err error) {
	if r.has(movingFile) {
		if err = t.returnTo(start); err == nil {
			err = errors.Join(os.Rename(r.path(movingFile), r.path(returnedFile)), syncDir(r.path("."), "."))
		}
	}
	if err == nil {
		err = r.salvage(t, start)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errUnsettled, err)
	}
	return nil
}

// repair takes back a move that a crash cut short, if there was one.
func (r record) repair(start side) error {
	text, err := os.ReadFile(r.path(movingFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	} else if err != nil && !r.has(returnedFile) {
		return nil
	}
	t := transaction{}
	if t.journal, err = readJournal(r.path(journalFile)); err != nil {
		return err
	}
	for index, field := range strings.Fields(string(text)) {
		t.swaps[index].inode, _ = strconv.ParseUint(field, 10, 64) // Zuno wrote it whole
	}
	if t.workspace, err = tree.Open(r.store.workspace); err != nil {
		return err
	}
	defer t.workspace.Close()
	if t.stage, err = r.openStage(t.workspace); err != nil {
		return err
	}
	defer t.stage.Close()
	if start == before {
		if t.lender, err = tree.Open(r.store.path(t.draft+draftSuffix, UpperDir)); ignoreMissing(err) != nil {
			return err
		}
		defer t.lender.Close()
	}
	if err := r.moveBack(t, start); err != nil {
		return err
	}
	r.store.warn("an apply or undo of the draft " + t.draft + " was cut short, so the workspace was put back as it was before that")
	return nil
}

// recover finishes or takes back whatever a crash left. The caller holds the store's lock.
func (s *Store) recover() error {
	applying, undoing := record{s, applyingDir}, record{s, undoingDir}
	switch {
	case applying.has(movedFile):
		j, err := readJournal(applying.path(journalFile))
		if err != nil {
			return err
		}
		s.warn("an apply of the draft " + j.draft + " was cut short at its end, and has been finished")
		d, _ := s.Take(j.draft) // it may have been put away already
		defer d.Close()
		return s.finishApply(j, d)
	case s.has(applyingDir):
		if err := applying.repair(before); err != nil {
			return err
		}
		return applying.discard()
	case undoing.has(movedFile):
		j, err := readJournal(undoing.path(journalFile))
		if err != nil {
			return err
		}
		d, _ := s.Take(j.draft) // it may have been dropped
		defer d.Close()
		_, err = s.finishUndo(j, d)
		return err
	case s.has(undoingDir):
		if err := undoing.repair(after); err != nil {
			return err
		}
		if err := undoing.tidy(); err != nil {
			return err
		}
		return os.Rename(s.path(undoingDir), s.path(appliedDir))
	}
	if applied := (record{s, appliedDir}); applied.keepInnerStage() == nil { // there may be room by now
		return applied.tidy()
	}
	return nil
}
