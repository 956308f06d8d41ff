package draft

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"time"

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
	// TakeSource is for a file that builds may read. If it replaces one, it is dated from the
	// apply, or the undo. Otherwise `make` would keep what it had built from the other version.
	TakeSource
	Keep // it stays in the draft
	Skip // the same, but the draft is not kept for its sake
)

// Chooser makes a choice for each change.
type Chooser func([]Change) ([]Choice, error)

// Apply makes the chosen changes real, all or none, in a draft that
// the caller has taken and that no sandbox has mounted. With force, conflicts are
// overwritten. A draft with nothing left is removed, until the apply is undone.
func (d *Draft) Apply(force bool, chooser Chooser) (outcome Outcome, err error) {
	err = d.store.exclusively(func() error {
		layers, known, err := d.openWithBases()
		if err != nil {
			return err
		}
		defer layers.Close()
		outcome, err = d.apply(layers, known, chooser, force)
		return err
	})
	return outcome, err
}

func (d *Draft) apply(layers Layers, known *bases, chooser Chooser, force bool) (Outcome, error) {
	scanned, err := known.scan(layers, true)
	if err == nil {
		err = known.updateBy(scanned, layers, true) // for a command that was killed before it could
	}
	if err != nil {
		return Outcome{}, err
	}
	changes := scanned.changes()
	choices, err := chooser(changes)
	if err != nil {
		return Outcome{}, err
	}
	var times []*int64
	for i := range changes {
		c := &changes[i]
		// One that was given an older time, as by `cp -p`, keeps it.
		if c.redated = choices[i] == TakeSource && c.Old.IsFile() && c.New.IsFile() && c.New.Modified > c.Old.Modified; c.redated {
			times = append(times, &c.New.Modified)
		}
	}
	redate(times)
	outcome, units := choose(changes, choices)
	whole := !slices.Contains(choices, Keep) && !slices.ContainsFunc(outcome.LeftOut, func(c Change) bool { return c.Old.IsDir() && c.New.Exists() && !c.isMode() })
	if len(changes) == 0 {
		return outcome, d.Drop()
	} else if len(outcome.Applied) == 0 {
		return outcome, nil
	}
	// The fingerprints come before the check, so that no edit can fall between the two.
	j, err := newJournal(layers.Workspace, outcome.Applied, units)
	if err == nil {
		outcome.Conflicts, err = known.conflicts(layers.Workspace, outcome.Applied)
	}
	if force {
		outcome.Conflicts = nil
	}
	if err == nil && outcome.Conflicts == nil {
		j.draft, j.whole = d.Name, whole
		if err = known.write(d.path(basesFile)); err == nil {
			outcome.Conflicts, err = d.store.commit(j, layers, units)
		}
	}
	if err != nil || outcome.Conflicts != nil {
		return Outcome{Conflicts: outcome.Conflicts}, err
	}
	return outcome, d.store.finishApply(j, d)
}

// redate moves past times up to the present, and keeps their order.
func redate(times []*int64) {
	slices.SortFunc(times, func(a, b *int64) int { return cmp.Compare(*a, *b) })
	next, last := time.Now().UnixNano()-int64(len(times)), int64(0)
	for _, at := range times {
		if *at != last {
			next++
		}
		last, *at = *at, max(*at, next)
	}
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
		chosen[i] = choices[i] == Take || choices[i] == TakeSource
		for ends[i] = i + 1; !c.isMode() && ends[i] < len(changes) && isBelow(changes[ends[i]].Path, c.Path); ends[i] = ends[ends[i]] {
			if c.Old.IsDir() {
				chosen[i] = chosen[i] && chosen[ends[i]]
			} else {
				chosen[i] = chosen[i] || chosen[ends[i]]
			}
		}
	}
	unitEnd := 0
	outcome.Applied, units = make([]Change, 0, len(changes)), make([]unit, 0, len(changes))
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
	workspace = workspace.Cursor()
	defer workspace.Close()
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
		s := swap{path: u.Path, prunable: u.whole && !u.inOpaque, redated: u.redated}
		if u.Old.Exists() {
			state, err := stateAt(workspace, u.Path)
			if s.fingerprints[before] = state.Fingerprint; err != nil {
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
