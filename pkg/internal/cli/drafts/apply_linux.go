package drafts

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/run/audit"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// ApplyNothing is [Apply] if that would take no change, and reports whether it was. The draft may be in use.
func ApplyNothing(r Request) (bool, error) {
	_, d, err := r.open((*draft.Store).Look)
	if err != nil {
		return false, err
	}
	changes, err := d.Changes()
	if err != nil {
		return false, err
	}
	choices, withheld, _, err := r.choose(d, changes)
	if err != nil || slices.ContainsFunc(choices, func(choice draft.Choice) bool { return choice != draft.Keep }) {
		return false, err
	}
	return true, tellApplied(d, nil, withheld, 0)
}

// Apply makes a draft's changes real.
func Apply(r Request) (int, error) {
	store, d, err := r.open((*draft.Store).Take)
	if err != nil {
		return 0, err
	}
	defer d.Close()
	held := r.holdSignals(store)
	defer held.deliver()
	var withheld []string
	var skipped int
	outcome, err := d.Apply(r.Force, func(changes []draft.Change) (choices []draft.Choice, err error) {
		choices, withheld, skipped, err = r.choose(d, changes)
		return choices, err
	})
	words := []string{"apply", d.Name}
	if r.Force {
		words = append(words, "--force")
	}
	if len(r.Paths) > 0 {
		words = slices.Concat(words, []string{"--"}, r.Paths)
	}
	r.record(words, outcome.Conflicts, err)
	if held.release(); err != nil {
		return 0, err
	}
	if outcome.Conflicts != nil {
		tellConflicts(outcome.Conflicts)
		notice.Hint(os.Stderr, "nothing was applied; name the other paths after --, or overwrite these with --force, which `zuno draft undo` reverses")
		return policy.ExitFault, nil
	}
	return 0, tellApplied(d, outcome.Applied, withheld, skipped)
}

func tellApplied(d *draft.Draft, applied []draft.Change, withheld []string, skipped int) error {
	if withheld != nil {
		notice.Warn(os.Stderr, "left in the draft, because the host may run it or it is protected: "+notice.Few(withheld))
		notice.Hint(os.Stderr, "read it, and to apply it, name it: zuno draft apply "+d.Name+" -- "+shellparse.Quote(withheld[0]))
	}
	report := "applied " + count(len(counted(applied)), "change") + " from the draft " + d.Name
	if skipped > 0 {
		report += ", without " + count(skipped, "editor or Git setting") + " that came with packages"
	}
	if len(applied) > 0 {
		report += "; `zuno draft undo` reverses that"
	}
	_, err := fmt.Println(report)
	return err
}

func tellConflicts(paths []string) {
	for _, path := range paths {
		notice.Line(os.Stderr, "conflict", path+" has changed in the workspace too")
	}
}

// choose also returns the topmost paths that are withheld, and how many such in packages were skipped.
func (r *Request) choose(d *draft.Draft, changes []draft.Change) (choices []draft.Choice, withheld []string, skipped int, err error) {
	named, err := r.selection(changes)
	if err != nil {
		return nil, nil, 0, err
	}
	g, err := newGuard(r.Policy, d, changes)
	if err != nil {
		return nil, nil, 0, err
	}
	choices = make([]draft.Choice, len(changes))
	last, ignorer := "", sync.OnceValue(func() *ignorer { return newIgnorer(d.Place()) })
	for i, c := range changes {
		if c.Old.IsFile() && c.New.IsFile() && ignorer().root(c.Path, false) == "" {
			choices[i] = draft.TakeSource
		}
		switch {
		case !named.includes(c.Path):
			choices[i] = draft.Keep
			continue
		case !g.coversChange(c) || named[c.Path] || named.names(c.Path, g.covers):
			continue
		case !inPackage(c.Path) || g.layout.IsGuarded(g.full(c.Path)):
			choices[i] = draft.Keep
		case !c.New.Exists():
			continue // it goes with its package
		default:
			choices[i] = draft.Skip
		}
		if strings.HasPrefix(c.Path, last+"/") {
			continue
		}
		if last = c.Path; choices[i] == draft.Keep {
			withheld = append(withheld, c.Path)
		} else {
			skipped++
		}
	}
	return choices, withheld, skipped, nil
}

// Undo reverses the last apply.
func Undo(r Request) (int, error) {
	store, err := r.openStore()
	if err != nil {
		return 0, err
	}
	held := r.holdSignals(store)
	defer held.deliver()
	undone, err := store.Undo()
	r.record([]string{"undo"}, undone.Edited, err)
	if held.release(); err != nil {
		return 0, err
	}
	for _, path := range undone.Edited {
		notice.Line(os.Stderr, "conflict", path+" has changed since the apply")
	}
	if undone.Edited != nil {
		notice.Hint(os.Stderr, "nothing was undone, since those edits would be lost")
		return policy.ExitFault, nil
	}
	report := "undid the last apply"
	if undone.Draft != "" {
		report += "; its changes are back in the draft " + undone.Draft
	}
	_, err = fmt.Println(report)
	return 0, err
}

// Drop throws a draft away.
func Drop(r Request) (int, error) {
	store, err := r.openStore()
	lacksRoom := errors.Is(err, draft.ErrNotRestored)
	if err != nil && !lacksRoom {
		return 0, err
	}
	d, err := r.pick(store, (*draft.Store).Take)
	if err != nil {
		return 0, err
	}
	defer d.Close()
	if err := d.Drop(); err != nil {
		return 0, err
	}
	if lacksRoom {
		_, _ = draft.OpenStore(r.Policy.Workspace, func(string) {}) // this frees the backup, or the next command says why not
	}
	_, err = fmt.Println("dropped the draft " + d.Name)
	return 0, err
}

// record logs what Zuno itself wrote to the workspace, as for a file tool.
func (r *Request) record(words, conflicts []string, failure error) {
	record := audit.Record{
		Surface: r.Surface, Command: append([]string{"zuno", "draft"}, words...), Workspace: r.Policy.Workspace, AllowedBy: "the user",
		Grants: policy.Policy{Draft: r.Policy.Draft}.Grants(),
	}
	if conflicts != nil {
		failure = policy.Errorf(policy.PermissionDenied, "the workspace has changed at %s", notice.Few(conflicts))
	}
	if failure != nil {
		record.Outcome, record.Denial = audit.Denied, policy.AsError(failure)
	}
	log := audit.Log{Dir: paths.StateDir()}
	if err := log.Append(record); err != nil {
		notice.Warn(os.Stderr, "this is not in the audit log: "+policy.AsError(err).Detail)
	}
}
