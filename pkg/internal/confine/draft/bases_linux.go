package draft

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"zuno/pkg/internal/sys/tree"
	"zuno/pkg/policy"
)

// A conflict is a path that the host changed after the start of the command that
// first changed it in the draft. The upper layer does not say when that was, so
// around each command Zuno notes, for each new entry there, what the host has.

// base is what the host had at a path when the draft first took it.
type base struct {
	// fingerprint is of the host's file or tree, or for a directory in both layers, its mode.
	fingerprint uint64
	// outdated means that the host had already changed it, while the command ran.
	outdated bool
	// untouched is the stamp of the draft's file, if that was still equal to the host's.
	untouched uint64
}

type bases struct {
	// since is the start of the earliest command whose changes may have no base yet.
	since int64
	of    map[string]base
}

// key tells a directory's own mode from the tree that may later be removed there.
func (c Change) key() string {
	if c.isMode() {
		return c.Path + "/"
	}
	return c.Path
}

// stampOf changes when a command changes a file of the upper layer.
func stampOf(info tree.Info) uint64 {
	if info.IsDir() {
		return uint64(info.Mode)
	}
	return uint64(info.Changed) ^ info.Inode<<40
}

func (d *Draft) readBases() (*bases, error) { return readBases(d.path("bases")) }

func readBases(path string) (*bases, error) {
	b := &bases{of: map[string]base{}}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && len(text) == 0) {
		return b, nil // with no time, everything that the host has is a conflict
	} else if err != nil {
		return nil, err
	}
	first, rest, _ := strings.Cut(string(text), "\n")
	b.since, err = strconv.ParseInt(first, 10, 64)
	for line := range strings.Lines(rest) {
		var key string
		var entry base
		if err == nil {
			_, err = fmt.Sscanf(line, baseFormat, &entry.fingerprint, &entry.outdated, &entry.untouched, &key)
			b.of[key] = entry
		}
	}
	if err != nil {
		return nil, policy.Errorf(policy.IOError, "%s is damaged: %v", path, err).Hint("remove that file; the draft's changes stay, and apply then needs --force")
	}
	return b, nil
}

const baseFormat = "%x %t %x %q\n"

func (b *bases) write(path string) error {
	var text strings.Builder
	fmt.Fprintln(&text, b.since)
	for key, entry := range b.of {
		fmt.Fprintf(&text, baseFormat, entry.fingerprint, entry.outdated, entry.untouched, key)
	}
	return replaceFile(path, text.String(), false)
}

// update gives a base to each entry of the upper layer that has none, and forgets
// those of entries that have gone.
func (b *bases) update(layers Layers) error {
	s := scanner{bases: b}
	if err := s.compare(layers, "", false); err != nil {
		return err
	}
	taken := make(map[string]bool, len(s.found))
	for _, c := range s.found {
		if taken[c.key()] = true; b.has(c.key()) {
			continue
		}
		entry := base{fingerprint: uint64(c.Old.Mode)}
		if c.Old.Exists() && !c.isMode() {
			fingerprint, changed, err := fingerprintAt(layers.Workspace, c.Path)
			if err != nil {
				return err
			}
			entry = base{fingerprint: fingerprint, outdated: changed > b.since && !c.same}
		}
		if c.same {
			entry.untouched = stampOf(c.New)
		}
		b.of[c.key()] = entry
	}
	maps.DeleteFunc(b.of, func(key string, _ base) bool {
		kept := covers(taken, key)
		return !kept
	})
	return nil
}

func (b *bases) has(key string) bool {
	_, found := b.of[key]
	return found
}

// fingerprintAt is zero for a path that is missing, or behind a link.
func fingerprintAt(top *tree.Dir, path string) (fingerprint uint64, changed int64, err error) {
	err = top.At(path, func(parent *tree.Dir, name string) (err error) {
		fingerprint, changed, err = parent.Fingerprint(name)
		return err
	})
	if tree.IsMissing(err) {
		return 0, 0, nil
	}
	return fingerprint, changed, err
}

func infoAt(top *tree.Dir, path string) (info tree.Info, err error) {
	err = top.At(path, func(parent *tree.Dir, name string) (err error) {
		info, err = parent.Stat(name)
		return err
	})
	if tree.IsMissing(err) {
		return tree.Info{}, nil
	}
	return info, err
}

// conflicts lists the paths, among those that the changes would replace, that the host has changed.
func (b *bases) conflicts(workspace *tree.Dir, changes []Change) (conflicts []string, err error) {
	replaced, partly := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		replaced[c.key()] = true
		// A change inside a tree that the draft removed has only that tree's base.
		for dir := c.Path; c.Old.Exists() && !b.has(c.key()) && strings.Contains(dir, "/"); {
			dir = dir[:strings.LastIndexByte(dir, '/')]
			partly[dir] = true
		}
	}
	for key, entry := range b.of {
		if !covers(replaced, key) && !partly[key] {
			continue
		}
		var now uint64
		if dir, isMode := strings.CutSuffix(key, "/"); isMode {
			var info tree.Info
			info, err = infoAt(workspace, dir)
			now = uint64(info.Mode)
		} else {
			now, _, err = fingerprintAt(workspace, key)
		}
		if err != nil {
			return nil, err
		}
		if entry.outdated || now != entry.fingerprint {
			conflicts = append(conflicts, strings.TrimSuffix(key, "/"))
		}
	}
	slices.Sort(conflicts)
	return slices.Compact(conflicts), nil
}

// BeginCommand must come just before each command or file operation in a draft
// that the caller has taken, and end once that is over.
func (d *Draft) BeginCommand() (end func() error, err error) {
	start := time.Now().UnixNano()
	if err := d.note(func() { d.running = append(d.running, start) }); err != nil {
		return nil, err
	}
	return func() error {
		return d.note(func() { d.running = slices.DeleteFunc(d.running, func(other int64) bool { return other == start }) })
	}, nil
}

// note settles the bases of what has changed so far, and then of which commands are running.
func (d *Draft) note(change func()) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
	layers, err := d.Open()
	if err != nil {
		return err
	}
	defer layers.Close()
	b, err := d.readBases()
	if err != nil {
		return err
	}
	before := bases{b.since, maps.Clone(b.of)}
	if err := b.update(layers); err != nil {
		return err
	}
	// After the last command, its start still holds for what it left running.
	if len(d.running) > 0 {
		b.since = slices.Min(d.running)
	}
	if b.since == before.since && maps.Equal(b.of, before.of) {
		return nil
	}
	return b.write(d.path("bases"))
}
