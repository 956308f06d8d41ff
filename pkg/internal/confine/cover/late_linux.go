package cover

import (
	"os"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
)

// A project's .env that gains a credential during a run is covered too. The kernel does not
// say who wrote a file, and a cover keeps a command from finishing its own. So the file is
// spared only while a cover would hide nothing, since the sandbox has each value anyway.

const (
	// infancy is how long a command runs before new files are looked for.
	infancy = 20 * time.Millisecond
	// maxOwn bounds the bytes of spared values that are remembered.
	maxOwn = 1 << 20
)

// lateFiles is what was last seen of the project's files that have no cover.
type lateFiles struct {
	// layout is the newest that the sandbox has been brought up to.
	layout *layout.Layout
	seen   map[string]sighting
	// given are the latest commands' arguments and variables.
	given [][]string
	// own has the values that were spared, which a command may move to another file.
	own string
	// covered are the files that were not.
	covered []string
}

type sighting struct {
	info os.FileInfo
	text string
}

// coverLate covers the files that now need it.
func (k *Keeper) coverLate() {
	if time.Since(k.started) < infancy {
		return
	}
	known := len(k.places)
	for _, dir := range k.late.layout.ProjectDirs() {
		for _, name := range layout.ProjectFiles(dir) {
			k.judge(name, lookup.Follow(lookup.Join(dir, name)).File)
		}
	}
	k.cover(k.places[known:])
}

// FilteredLate lists the files that gained a credential, and so a cover, while a command ran.
func (k *Keeper) FilteredLate() []string {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clone(k.late.covered)
}

func (k *Keeper) judge(name string, file layout.File) {
	if file.Info == nil || slices.ContainsFunc(k.places, func(p *place) bool { return p.Target == file.Path && p.IsScreened() }) {
		return
	}
	l := k.late.layout
	before, known := k.late.seen[file.Path]
	if !known {
		var first layout.File
		first, before.text = l.AsScreened(file.Path)
		before.info = first.Info
	}
	if before.info != nil && isUnchanged(before.info, file.Info) {
		return
	}
	now := l.ReadLate(name, file)
	if k.late.seen == nil {
		k.late.seen = map[string]sighting{}
	}
	k.late.seen[file.Path] = sighting{file.Info, now.Text}
	if !now.NeedsCover || (now.Text != "" && now.Text == before.text) {
		return
	}
	if !l.CanWrite(file.Path) || l.InDraft(file.Path) || !k.sandboxHas(now.Values, file.Path, before.text) {
		k.places, k.late.covered = append(k.places, &place{Cover: now.Cover, anchor: -1}), append(k.late.covered, file.Path)
		return
	}
	for _, value := range now.Values {
		if len(k.late.own) < maxOwn && !strings.Contains(k.late.own, spelling(value)) {
			k.late.own += spelling(value) + "\x00"
		}
	}
}

func isUnchanged(was, now os.FileInfo) bool {
	return os.SameFile(was, now) && was.Size() == now.Size() && changeTime(was) == changeTime(now)
}
