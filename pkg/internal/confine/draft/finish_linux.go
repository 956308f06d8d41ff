package draft

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/tree"
)

// finishApply makes the record of an apply the one to undo. Each step can be
// repeated after a crash. d is nil if the draft has gone.
func (s *Store) finishApply(j *journal, d *Draft) error {
	r := record{s, applyingDir}
	if err := errors.Join(record{s, appliedDir}.discard(), tree.Remove(r.path(backupDir))); err != nil {
		return err
	}
	if err := r.keepInnerStage(); err != nil {
		s.warn("what the apply replaced stays in the workspace's " + r.innerStage() + ", for an undo, until the state directory has room: " + err.Error())
	} else if err := r.tidy(); err != nil {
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
	if err := dir.SyncAll(stageDir); err != nil {
		return err
	}
	return replaceFile(r.path(keptFile), "", true)
}

// prune takes what was applied out of the draft, so that the workspace's own shows through.
func (r record) prune(j *journal, d *Draft) error {
	if err := os.Link(d.path(basesFile), r.path(basesFile)); err != nil && !errors.Is(err, fs.ErrExist) {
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
	maps.DeleteFunc(known.of, func(key string, entry base) bool { return covers(applied, key) || (above[key] && !entry.outdated) })
	known.since = time.Now().UnixNano()
	if err := known.update(layers, true); err != nil {
		return err
	}
	return known.write(d.path(basesFile))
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
		if s.prunable && !s.lent {
			_ = upper.At(s.path, func(parent *tree.Dir, name string) error { return move(parent, name, pruned, slot(index)) })
		}
	}
	return nil
}
