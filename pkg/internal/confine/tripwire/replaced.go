package tripwire

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/safefile"
)

// When the host replaces or removes a protected path, the kernel takes the mount off. Until it
// is back, a command can write there, or open or link the file to write it later. Nothing
// tells that from the user's own save, so the path stays, and the user is told.

// maxSurveyed bounds the walk of a directory that was replaced.
const maxSurveyed = 2000

// coverOf is the entry of a mount. Its target is the file's change time, and it is
// present for as long as no process can have got hold of the file.
func coverOf(file lookup.File) entry {
	return entry{path: file.Path, number: file.Inode(), present: true, target: strconv.FormatInt(file.ChangeTime(), 10)}
}

// Replaced returns a line for the user about each protected path that a process has been able to
// write since the last call. If none is left, it also takes the means to write one later.
func (w *Watch) Replaced(noneLeft bool) []string {
	in := &inspection{Watch: w}
	topIsSame := len(w.covers) > 0 && w.top.IsUnchanged(w.topReadAt)
	for i := range w.covers {
		cover := &w.covers[i]
		if dir := filepath.Dir(cover.path); w.isWritable(dir) && (!cover.present || !topIsSame || dir != w.workspace) {
			in.checkCover(cover, noneLeft)
		}
	}
	in.relock()
	return in.reports
}

func (in *inspection) checkCover(cover *entry, noneLeft bool) {
	now := look(cover.path)
	if now.Info == nil { // unless a directory above it is locked
		in.follow(cover.path)
		now = look(cover.path)
	}
	if now.Info == nil || (cover.present && cover.isStill(now)) {
		return
	}
	changed, linked := in.survey(now)
	isConfig := slices.ContainsFunc(in.configs, func(config entry) bool { return config.path == cover.path }) // which is judged by content
	if !isConfig && (cover.present || now.Inode() != cover.number || changed != cover.changeTime()) {
		in.reports = append(in.reports, cover.path+" is protected, but was replaced while a command ran, which let the command write it too. "+
			"Check that it holds only your own changes")
	}
	if !noneLeft {
		*cover = entry{path: cover.path, number: now.Inode(), target: strconv.FormatInt(changed, 10)}
		return
	}
	for _, path := range linked {
		in.unlink(path)
	}
	*cover = coverOf(look(cover.path))
}

// changeTime is that of the file when [coverOf] saw it.
func (cover entry) changeTime() int64 {
	was, _ := strconv.ParseInt(cover.target, 10, 64)
	return was
}

// isStill reports whether now is the file that [coverOf] saw, and not a later one with its number.
func (cover entry) isStill(now lookup.File) bool {
	return now.Inode() == cover.number && !now.MayBeBornAfter(cover.changeTime())
}

// survey finds the last change at or below top, and the files that have a second name.
func (in *inspection) survey(top lookup.File) (changed int64, linked []string) {
	isControl := func(e entry) bool { return e.path == top.Path }
	isSmall := slices.ContainsFunc(in.names, isControl) || slices.ContainsFunc(in.controls, isControl) || slices.Contains(in.spared, top.Path)
	left := maxSurveyed
	_ = filepath.WalkDir(top.Path, func(path string, entry fs.DirEntry, _ error) error { // what cannot be read is passed over
		file := look(path)
		if changed = max(changed, file.ChangeTime()); file.HasOtherNames() {
			linked = append(linked, path)
		}
		if left--; left == 0 || !isSmall {
			return fs.SkipAll
		}
		if file.IsDir() && entry.Name() == hostrun.Worktrees {
			return fs.SkipDir
		}
		return nil
	})
	return changed, linked
}

// unlink parts a file from its other names, through which later commands could write it.
func (in *inspection) unlink(path string) {
	file, _, err := safefile.Open(path)
	if err == nil {
		defer file.Close()
		err = safefile.Replace(path, file)
	}
	if err != nil {
		in.setAside(path, filepath.Dir(path), "has a hard link")
	}
}

// noteRemoved takes a protected name that the host has removed for one that must not appear.
// An editor's save removes it too, but only for a moment.
func (in *inspection) noteRemoved() {
	for _, name := range in.names {
		if !name.present || !in.isWritable(filepath.Dir(name.path)) {
			continue
		}
		if in.missing == nil {
			in.missing = map[string]time.Time{}
		}
		if !isGone(name.path) {
			delete(in.missing, name.path)
		} else if since, known := in.missing[name.path]; !known {
			in.missing[name.path] = time.Now()
		} else if time.Since(since) >= grace {
			in.forget(name.path)
		}
	}
}
