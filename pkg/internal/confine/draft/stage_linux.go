package draft

import (
	"cmp"
	"errors"
	"runtime"
	"strings"
	"sync"

	"zuno/pkg/internal/sys/tree"
)

// manyChanges is where copying, and then syncing the copies, starts to take long.
const manyChanges = 1000

// fill copies the draft's side of each unit to its slot, and completes the journal. Of
// many changes, those that the draft can lend are only marked so, and backed up.
func (t transaction) fill(units []unit, backupPath string) error {
	spare, count := make(chan struct{}, runtime.GOMAXPROCS(0)), 0
	for _, u := range units {
		count += 1 + len(u.inside)
	}
	if count > manyChanges && tree.SameMount(t.lender, t.stage) {
		if err := t.markLent(units, backupPath); err != nil {
			return err
		}
	}
	for index, u := range units {
		s := &t.swaps[index]
		if !u.New.Exists() || s.lent {
			continue
		}
		var state tree.State
		err := t.lender.At(u.Path, func(parent *tree.Dir, name string) (err error) {
			if err = copyChange(u.Change, u.inside, parent, t.stage, slot(index), spare); err == nil {
				state, err = t.stage.State(slot(index))
			}
			return err
		})
		if s.fingerprints[after], s.inode = state.Fingerprint, state.Inode; err != nil {
			return err
		}
	}
	return nil
}

// copyChange leaves a directory open to its owner. While spare has room, its
// subdirectories are copied at the same time.
func copyChange(c Change, inside []Change, from, to *tree.Dir, newName string, spare chan struct{}) error {
	name := c.Path[strings.LastIndexByte(c.Path, '/')+1:]
	if err := from.CopyOne(name, c.New, to, newName); err != nil || len(inside) == 0 {
		return err
	}
	source, err := from.Sub(name)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := to.Sub(newName)
	if err != nil {
		return err
	}
	defer target.Close()
	var group sync.WaitGroup
	failures := make([]error, len(inside))
	for i, end := 0, 0; i < len(inside); i = end {
		for end = i + 1; end < len(inside) && isBelow(inside[end].Path, inside[i].Path); {
			end++
		}
		child, below, failure := inside[i], inside[i+1:end], &failures[i]
		copyChild := func() {
			name := child.Path[len(c.Path)+1:]
			if *failure = copyChange(child, below, source, target, name, spare); *failure == nil && child.New.IsDir() {
				*failure = target.Chmod(name, child.New.Permissions())
			}
		}
		if len(below) > 0 && tryTake(spare) {
			group.Go(func() {
				copyChild()
				<-spare
			})
		} else if copyChild(); *failure != nil {
			break
		}
	}
	group.Wait()
	return cmp.Or(failures...)
}

func tryTake(spare chan struct{}) bool {
	select {
	case spare <- struct{}{}:
		return true
	default:
		return false
	}
}

// commit stages the units and exchanges them. It returns the paths that the host
// edited meanwhile, and has then changed nothing.
func (s *Store) commit(j *journal, layers Layers, units []unit) (edited []string, err error) {
	r := record{s, applyingDir}
	stage, err := r.makeStage(layers.Workspace)
	if err == nil {
		t := transaction{j, layers.Workspace, stage, layers.Upper.Cursor()}
		if err = t.fill(units, r.path(backupDir)); err == nil {
			err = j.write(r.path(journalFile))
		}
		if err == nil {
			err = syncDir(s.dir, ".")
		}
		if err == nil && j.lends() {
			err = layers.Upper.SyncVolume()
		}
		if err == nil {
			edited, err = r.move(t, after)
		}
		t.lender.Close()
		stage.Close()
	}
	if (err != nil || edited != nil) && !errors.Is(err, errUnsettled) {
		err = errors.Join(err, r.discard())
	}
	return edited, err
}
