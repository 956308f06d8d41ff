package draft

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"

	"zuno/pkg/internal/sys/tree"
)

// fill copies the draft's side of each unit to its slot, and completes the journal.
// Nothing is linked or moved, so the draft stays whole until the apply is.
func (t transaction) fill(upper *tree.Dir, units []unit) error {
	spare := make(chan struct{}, runtime.GOMAXPROCS(0))
	for index, u := range units {
		if !u.New.Exists() {
			continue
		}
		err := upper.At(u.Path, func(parent *tree.Dir, name string) error {
			return copyChange(u.Change, u.inside, parent, t.stage, slot(index), spare)
		})
		if err != nil {
			return err
		}
		state, err := t.stage.State(slot(index))
		if t.swaps[index].fingerprints[after] = state.Fingerprint; err != nil {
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
	if i := slices.IndexFunc(failures, func(err error) bool { return err != nil }); i >= 0 {
		return failures[i]
	}
	return nil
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
		t := transaction{j, layers.Workspace, stage}
		if err = t.fill(layers.Upper, units); err == nil {
			err = j.write(r.path(journalFile))
		}
		if err == nil {
			edited, err = r.move(t, after)
		}
		stage.Close()
	}
	if (err != nil || edited != nil) && !errors.Is(err, errUnsettled) {
		err = errors.Join(err, r.discard())
	}
	return edited, err
}
