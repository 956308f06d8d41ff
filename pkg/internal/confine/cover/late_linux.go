package cover

import (
	"os"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/text/secret"
)

// A project's .env that gains a credential during a run is covered too, unless the
// command wrote it: a cover would keep the command from finishing its own file. The
// kernel does not say who wrote a file, but it counts the bytes that each process writes.

const (
	// infancy is how long a command runs before new files are looked for.
	infancy = 20 * time.Millisecond
	// countInterval is how long a command's writing can be taken for that of a new file.
	countInterval = 100 * time.Millisecond
	// maxOwn bounds the texts that are remembered.
	maxOwn = 16
)

// lateFiles is what was last seen of the project's files that have no cover.
type lateFiles struct {
	// layout is the newest that the sandbox has been brought up to.
	layout *layout.Layout
	seen   map[string]sighting
	// own are the texts that were taken for a command's, which may give one another name.
	own map[string]bool
	// written is the count of the commands' bytes from before the last look.
	written count
	counted time.Time
	// timer counts again for as long as the sandbox has processes, once nothing polls.
	timer *time.Timer
}

type sighting struct {
	info os.FileInfo
	text string
}

// coverLate covers the files that now need it, and reports whether there were any.
func (k *Keeper) coverLate() bool {
	if time.Since(k.started) < infancy {
		return false
	}
	known := len(k.places)
	written := k.late.written
	isFresh := time.Since(k.late.counted) >= countInterval/2
	if isFresh {
		written = countWritten(k.sandbox.Proc)
		k.late.counted = time.Now()
	}
	for _, dir := range k.late.layout.ProjectDirs() {
		for _, name := range layout.ProjectFiles(dir) {
			k.judge(name, lookup.Follow(lookup.Join(dir, name)).File)
		}
	}
	if k.late.written = written; k.events != nil && (written.isRunning || !isFresh) {
		k.countSoon()
	}
	k.cover(k.places[known:])
	return len(k.places) > known
}

func (k *Keeper) countSoon() {
	if k.late.timer != nil {
		k.late.timer.Reset(countInterval)
		return
	}
	k.late.timer = time.AfterFunc(countInterval, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if !k.stopped && k.coverLate() {
			k.look()
		}
	})
}

// Wake says that a command is about to start in a sandbox that may have been idle.
func (k *Keeper) Wake() {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.stopped && k.events != nil {
		k.countSoon()
	}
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
	if before.info != nil && os.SameFile(before.info, file.Info) && before.info.Size() == file.Info.Size() && changeTime(before.info) == changeTime(file.Info) {
		return
	}
	now := l.ReadLate(name, file)
	if k.late.seen == nil {
		k.late.seen, k.late.own = map[string]sighting{}, map[string]bool{}
	}
	k.late.seen[file.Path] = sighting{file.Info, now.Text}
	if !now.NeedsCover || (now.Text != "" && (now.Text == before.text || k.late.own[now.Text])) {
		return
	}
	couldBeOwn := l.CanWrite(file.Path) && !l.InDraft(file.Path) &&
		recount(k.sandbox.Proc, k.late.written).couldHaveChanged(k.late.written, file.Path, before.text, now.Text)
	if !couldBeOwn || gainsIssuedToken(before.text, now) {
		k.places = append(k.places, &place{Cover: now.Cover, anchor: -1})
	} else if len(k.late.own) < maxOwn {
		k.late.own[now.Text] = true
	}
}

// gainsIssuedToken spots a token that only its service can make, and so no command holds.
func gainsIssuedToken(before string, now layout.Late) bool {
	return slices.ContainsFunc(secret.Issued(now.Text), func(token string) bool {
		return !strings.Contains(before, token) && !strings.Contains(now.Filtered, token)
	})
}
