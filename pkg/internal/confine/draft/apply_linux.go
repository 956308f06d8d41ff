package draft

import (
	"errors"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"zuno/pkg/internal/sys/tree"
)

// Outcome is what came of an apply.
type Outcome struct {
	Applied, LeftOut []Change
	// Conflicts are paths that the host has changed too. If there are any, nothing was applied.
	Conflicts []string
}

// Choice is what an apply does with one change.
type Choice uint8

// The choices.
const (
	Take Choice = iota
	Keep        // it stays in the draft
	Skip        // the same, but the draft is not kept for its sake
)

// Chooser makes a choice for each change.
type Chooser func([]Change) ([]Choice, error)

// Apply makes the chosen changes real, all or none, in a draft that
// the caller has taken and that no sandbox has mounted. With force, conflicts are
// overwritten. A draft with nothing left is removed, until the apply is undone.
func (d *Draft) Apply(force bool, chooser Chooser) (outcome Outcome, err error) {
	err = d.store.exclusively(func() error {
		layers, err := d.Open()
		if err != nil {
			return err
		}
		defer layers.Close()
		outcome, err = d.apply(layers, chooser, force)
		return err
	})
	return outcome, err
}

func (d *Draft) apply(layers Layers, chooser Chooser, force bool) (Outcome, error) {
	known, err := d.readBases()
	if err != nil {
		return Outcome{}, err
	}
	changes, err := known.changes(layers)
	if err == nil {
		err = known.update(layers) // for a command that was killed before it could
	}
	if err != nil {
		return Outcome{}, err
	}
	choices, err := chooser(changes)
	if err != nil {
		return Outcome{}, err
	}
	outcome, units := choose(changes, choices)
	whole := !slices.Contains(choices, Keep) && !slices.ContainsFunc(outcome.LeftOut, func(c Change) bool { return c.Old.IsDir() && c.New.Exists() && !c.isMode() })
	if len(changes) == 0 {
		return outcome, d.Drop()
	} else if len(outcome.Applied) == 0 {
		return outcome, nil
	}
	// The fingerprints come before the check, so that no edit can fall between the two.
	j, err := newJournal(layers.Workspace, outcome.Applied, units)
	if err == nil && !force {
		outcome.Conflicts, err = known.conflicts(layers.Workspace, outcome.Applied)
	}
	if err == nil && outcome.Conflicts == nil {
		j.draft, j.whole = d.Name, whole
		if err = known.write(d.path("bases")); err == nil {
			outcome.Conflicts, err = d.store.commit(j, layers, units)
		}
	}
	if err != nil || outcome.Conflicts != nil {
		return Outcome{Conflicts: outcome.Conflicts}, err
	}
	return outcome, d.store.finishApply(j, d)
}

// unit is a change that one rename makes, and what goes in it if it is a new directory.
type unit struct {
	Change
	inside []Change
	// whole means that nothing below it is left out.
	whole bool
}

// choose sorts the changes. A directory is removed only if all in it
// is, and is made if anything in it is.
func choose(changes []Change, choices []Choice) (outcome Outcome, units []unit) {
	chosen := make([]bool, len(changes))
	// ends[i] is the index after the last change below changes[i].
	ends := make([]int, len(changes))
	for i, c := range slices.Backward(changes) {
		chosen[i] = choices[i] == Take
		for ends[i] = i + 1; !c.isMode() && ends[i] < len(changes) && isBelow(changes[ends[i]].Path, c.Path); ends[i] = ends[ends[i]] {
			if c.Old.IsDir() {
				chosen[i] = chosen[i] && chosen[ends[i]]
			} else {
				chosen[i] = chosen[i] || chosen[ends[i]]
			}
		}
	}
	unitEnd := 0
	for i, c := range changes {
		inUnit := i < unitEnd
		if !chosen[i] {
			if outcome.LeftOut = append(outcome.LeftOut, c); inUnit {
				units[len(units)-1].whole = false
			}
			continue
		}
		switch outcome.Applied = append(outcome.Applied, c); {
		case inUnit && c.New.Exists():
			units[len(units)-1].inside = append(units[len(units)-1].inside, c)
		case !inUnit && !c.isMode():
			units, unitEnd = append(units, unit{Change: c, whole: true}), ends[i]
		}
	}
	return outcome, units
}

// newJournal lacks the fingerprints of what has yet to be staged.
func newJournal(workspace *tree.Dir, applied []Change, units []unit) (*journal, error) {
	j, modes := new(journal), map[string][2]uint32{}
	dirOnly := func(info tree.Info) uint32 {
		if info.IsDir() {
			return info.Mode
		}
		return 0
	}
	for _, c := range applied {
		if c.isMode() {
			modes[c.Path] = [2]uint32{c.Old.Mode, c.New.Mode}
		}
	}
	looked := map[string]bool{".": true}
	for _, u := range units {
		s := swap{path: u.Path, prunable: u.whole && !u.inOpaque}
		var err error
		if u.Old.Exists() {
			if s.fingerprints[before], _, err = fingerprintAt(workspace, u.Path); err != nil {
				return nil, err
			}
		}
		if j.swaps = append(j.swaps, s); u.Old.IsDir() || u.New.IsDir() {
			modes[u.Path] = [2]uint32{dirOnly(u.Old), dirOnly(u.New)}
		}
		if parent := path.Dir(u.Path); !looked[parent] && modes[parent] == [2]uint32{} {
			looked[parent] = true
			info, err := infoAt(workspace, parent)
			if err != nil {
				return nil, err
			}
			if info.IsDir() && info.Mode&0o700 != 0o700 {
				modes[parent] = [2]uint32{info.Mode, info.Mode}
			}
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(modes)) {
		j.modes = append(j.modes, dirMode{dir, modes[dir]})
	}
	return j, nil
}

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
		if err == nil {
			t.swaps[index].fingerprints[after], _, err = t.stage.Fingerprint(slot(index))
		}
		if err != nil {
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
		err = errors.Join(err, r.removeInnerStage(), s.discard(applyingDir))
	}
	return edited, err
}
