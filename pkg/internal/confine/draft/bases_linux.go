package draft

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/sys/tree"
	"zuno/pkg/policy"
)

// A conflict is a path that the host changed after the start of the command that
// first changed it in the draft. The upper layer does not say when that was, so
// around and during each command Zuno notes, for each new entry there, what the host has.

// base is what the host had at a path when the draft first took it.
type base struct {
	// fingerprint and edited are of the host's file or tree, as in [tree.State]. For a
	// directory in both layers, the fingerprint is its mode.
	fingerprint uint64
	edited      int64
	// digest is of the content, or zero if there was too much.
	digest uint64
	// outdated means that the host had already changed it, while the command ran.
	outdated bool
}

// maxDigested bounds what is read for one base. Beyond it, a mere touch is a conflict.
const maxDigested = 32 << 20

// holds reports whether the host still has, or again has, what it had.
func (b base) holds(workspace *tree.Dir, key string) (bool, error) {
	if dir, isMode := strings.CutSuffix(key, "/"); isMode {
		info, err := infoAt(workspace, dir)
		return !b.outdated && uint64(info.Mode) == b.fingerprint, err
	}
	now, err := stateAt(workspace, key)
	untouched := now.Fingerprint == b.fingerprint && now.Edited <= b.edited
	return !b.outdated && (untouched || (b.digest != 0 && b.digest == digestAt(workspace, key, maxDigested))), err
}

type bases struct {
	// since is the start of the earliest command whose changes may have no base yet.
	since int64
	of    map[string]base

	// These are not stored: a time before the last update, and Git's index as it was at since.
	scanned int64
	index   *index
}

// key tells a directory's own mode from the tree that may later be removed there.
func (c Change) key() string {
	if c.isMode() {
		return c.Path + "/"
	}
	return c.Path
}

// readBases counts from the making of the draft, if no command has been noted.
func (d *Draft) readBases() (*bases, error) {
	b, err := readBases(d.path(basesFile))
	if err == nil && b.since == 0 {
		if made, err := os.Stat(d.path(lockName)); err == nil {
			b.since = made.ModTime().UnixNano() - 1
		}
	}
	return b, err
}

func readBases(path string) (*bases, error) {
	b := &bases{of: map[string]base{}}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(text) == 0) {
		return b, nil
	} else if err != nil {
		return nil, err
	}
	first, rest, _ := strings.Cut(string(text), "\n")
	b.since, err = strconv.ParseInt(first, 10, 64)
	for line := range strings.Lines(rest) {
		if err == nil {
			err = b.readLine(strings.TrimSuffix(line, "\n"))
		}
	}
	if err != nil {
		return nil, policy.Errorf(policy.IOError, "%s is damaged: %v", path, err).Hint("remove that file; the draft's changes stay, and apply may then report more conflicts")
	}
	return b, nil
}

const baseFormat = "%x %d %x %t %q\n"

// readLine reads baseFormat, several times as fast as package fmt would.
func (b *bases) readLine(line string) error {
	field := strings.SplitN(line, " ", 5)
	if len(field) < 5 {
		return io.ErrUnexpectedEOF
	}
	var entry base
	var key string
	var failures [5]error
	entry.fingerprint, failures[0] = strconv.ParseUint(field[0], 16, 64)
	entry.edited, failures[1] = strconv.ParseInt(field[1], 10, 64)
	entry.digest, failures[2] = strconv.ParseUint(field[2], 16, 64)
	entry.outdated, failures[3] = strconv.ParseBool(field[3])
	key, failures[4] = strconv.Unquote(field[4])
	b.of[key] = entry
	return cmp.Or(failures[:]...)
}

func (b *bases) write(path string) error {
	var text strings.Builder
	fmt.Fprintln(&text, b.since)
	for key, entry := range b.of {
		fmt.Fprintf(&text, baseFormat, entry.fingerprint, entry.edited, entry.digest, entry.outdated, key)
	}
	return replaceFile(path, text.String(), false)
}

// update gives a base to each entry of the upper layer that has none. If nothing
// can be changing that layer, it forgets those of entries that have gone.
func (b *bases) update(layers Layers, atRest bool) error {
	s, err := b.scan(layers, false)
	if err != nil {
		return err
	}
	return b.updateBy(s, layers, atRest)
}

func (b *bases) updateBy(s *scanner, layers Layers, atRest bool) error {
	if b.scanned == 0 && b.index == nil { // the present one must do
		b.index = openIndex(layers.Workspace.Path())
		defer func() {
			b.index.close()
			b.index = nil
		}()
	}
	taken, verdicts, dirTimes := make(map[string]bool, len(s.found)), map[string]bool{}, map[string]int64{}
	for _, c := range s.found {
		if c.inTree {
			continue
		} else if taken[c.key()] = true; b.has(c.key()) {
			continue
		} else if !c.Old.Exists() {
			b.of[c.key()] = base{outdated: b.wasRemoved(layers, c.Path, dirTimes)}
			continue
		}
		entry, err := b.take(layers.Workspace, c, verdicts)
		if err != nil {
			return err
		}
		b.of[c.key()] = entry
	}
	if b.scanned = s.start.UnixNano(); atRest {
		maps.DeleteFunc(b.of, func(key string, _ base) bool { return !covers(taken, key) })
	}
	return nil
}

// take makes the base of a new entry, at whose path the host has something. verdicts remembers which bases of trees hold.
func (b *bases) take(workspace *tree.Dir, c Change, verdicts map[string]bool) (entry base, err error) {
	if c.isMode() {
		return base{fingerprint: uint64(c.Old.Mode), outdated: !c.same && c.Old.Changed > b.since}, nil
	}
	// The digest comes first, so that an edit meanwhile shows in the time.
	entry.digest = digestAt(workspace, c.Path, maxDigested)
	state, err := stateAt(workspace, c.Path)
	entry.fingerprint, entry.edited, entry.outdated = state.Fingerprint, state.Edited, state.Changed > b.since
	// An earlier command may have removed or made a whole directory, which both now have.
	for dir := path.Dir(c.Path); err == nil && dir != "."; dir = path.Dir(dir) {
		if whole, found := b.of[dir]; found {
			if _, known := verdicts[dir]; !known {
				verdicts[dir], err = whole.holds(workspace, dir)
			}
			entry.outdated = entry.outdated || !verdicts[dir]
		}
	}
	entry.outdated = entry.outdated && !c.same
	return entry, err
}

func (b *bases) has(key string) bool {
	_, found := b.of[key]
	return found
}

// at is zero for a path that is missing, or behind a link.
func at[T any](top *tree.Dir, path string, look func(*tree.Dir, string) (T, error)) (found T, err error) {
	err = top.At(path, func(parent *tree.Dir, name string) (err error) {
		found, err = look(parent, name)
		return err
	})
	if tree.IsMissing(err) {
		return *new(T), nil
	}
	return found, err
}

func infoAt(top *tree.Dir, path string) (tree.Info, error) { return at(top, path, (*tree.Dir).Stat) }

func stateAt(top *tree.Dir, path string) (tree.State, error) { return at(top, path, (*tree.Dir).State) }

func digestAt(top *tree.Dir, path string, limit int64) uint64 {
	digest, _ := at(top, path, func(parent *tree.Dir, name string) (uint64, error) { return parent.Digest(name, limit), nil }) // zero matches nothing
	return digest
}

// conflicts lists the paths, among those that the changes would replace, that the host has changed.
func (b *bases) conflicts(workspace *tree.Dir, changes []Change) (conflicts []string, err error) {
	replaced, partly, above := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		replaced[c.key()] = true
		for dir := path.Dir(c.Path); dir != "." && !above[dir]; dir = path.Dir(dir) {
			above[dir] = true
		}
		// A change inside a tree that the draft removed has only that tree's base.
		for dir := c.Path; c.Old.Exists() && !b.has(c.key()) && strings.Contains(dir, "/"); {
			dir = dir[:strings.LastIndexByte(dir, '/')]
			partly[dir] = true
		}
	}
	workspace = workspace.Cursor()
	defer workspace.Close()
	for _, key := range slices.Sorted(maps.Keys(b.of)) {
		inTheWay := covers(replaced, key) || partly[key]
		if !inTheWay && !above[key] {
			continue
		}
		entry := b.of[key]
		holds, err := entry.holds(workspace, key)
		if err != nil {
			return nil, err
		}
		if holds {
			continue
		}
		if inTheWay {
			conflicts = append(conflicts, strings.TrimSuffix(key, "/"))
		}
		if above[key] {
			entry.outdated = true // applying one part renews the tree's base, which must not settle the rest
			b.of[key] = entry
		}
	}
	slices.Sort(conflicts)
	return slices.Compact(conflicts), nil
}

// Conflicts lists the paths at which an apply of these changes would stop.
func (d *Draft) Conflicts(changes []Change) ([]string, error) {
	layers, known, err := d.openWithBases()
	if err != nil {
		return nil, err
	}
	defer layers.Close()
	if err := known.update(layers, false); err != nil {
		return nil, err
	}
	return known.conflicts(layers.Workspace, changes)
}

func (d *Draft) openWithBases() (layers Layers, known *bases, err error) {
	if known, err = d.readBases(); err == nil {
		layers, err = d.Open()
	}
	return layers, known, err
}
