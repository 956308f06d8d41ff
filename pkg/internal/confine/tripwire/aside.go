package tripwire

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/safefile"
)

// asideName has the inode in it, so that another sandbox can tell what became of a file.
func asideName(path string, inode uint64) string {
	return path + ".set-aside-" + strconv.FormatUint(inode, 36)
}

// shortName is path's name in dir, short enough to take a suffix.
func shortName(path, dir string) string {
	name := filepath.Base(path)
	return lookup.Join(dir, name[:min(len(name), 200)])
}

// move renames path into dir, and returns the new name.
func (in *inspection) move(path, dir string) (string, error) {
	in.open(filepath.Dir(path))
	in.open(dir)
	name := shortName(path, dir)
	aside := asideName(name, look(path).Inode())
	if lookup.Exists(aside) || safefile.Rename(path, aside) != nil {
		aside = asideName(name, rand.Uint64())
		return aside, safefile.Rename(path, aside)
	}
	return aside, nil
}

// setAside moves path into dir, and says so.
func (in *inspection) setAside(path, dir, why string) bool {
	if aside := holding(path, dir); look(path).IsDir() && (in.patient || look(aside).IsDir()) {
		moved, stuck := in.drain(path, aside, 0)
		if moved = (moved || !in.patient) && lookup.Exists(aside) && in.reportMove(path, aside, why, nil); !stuck {
			return moved
		}
	} else if !in.isDue(path) {
		return false
	}
	aside, err := in.move(path, dir)
	return in.reportMove(path, aside, why, err)
}

func (in *inspection) reportMove(path, aside, why string, err error) bool {
	report := path + " appeared or changed while a command ran, and " + why
	switch {
	case os.IsNotExist(err):
		return false
	case err != nil:
		clear(in.sightings) // it has not come back
		report += ": move it away yourself, since Zuno could not (" + err.Error() + ")"
	default:
		report += ", so it is now " + aside + "; to keep it, read it and rename it back outside Zuno"
	}
	in.report(path, report)
	return err == nil
}

// checkAbsent sets aside whatever has made path lead somewhere.
func (in *inspection) checkAbsent(path string) {
	const why = "is a protected name"
	if isGone(path) {
		return
	}
	found := in.follow(path)
	for _, link := range found.Links {
		if in.isWritable(link.Path) && !slices.Contains(in.spared, link.Path) {
			in.setAside(link.Path, filepath.Dir(link.Path), why)
			return
		}
	}
	if found.Info == nil || !in.isWritable(found.Path) || slices.Contains(in.spared, found.Path) {
		return
	}
	in.unlock(found.Path)
	if worktrees := look(lookup.Join(found.Path, hostrun.Worktrees)); !worktrees.IsDir() || !hostrun.IsName(filepath.Base(path)) {
		in.setAside(found.Path, filepath.Dir(found.Path), why)
		return
	}
	// The checkouts stay. The rest goes outside, since any file in here may count as a setting.
	for _, entry := range lookup.List(found.Path) {
		if entry.Name() != hostrun.Worktrees {
			in.setAside(lookup.Join(found.Path, entry.Name()), filepath.Dir(found.Path), why)
		}
	}
}

func (in *inspection) checkLink(link entry) {
	if !link.present {
		if lookup.Exists(link.path) {
			in.setAside(link.path, filepath.Dir(link.path), "is a protected name")
		}
		return
	}
	if target, _ := os.Readlink(link.path); target == link.target {
		return
	}
	if in.unlock(filepath.Dir(link.path)); lookup.Exists(link.path) {
		if target, _ := os.Readlink(link.path); target == link.target {
			return
		}
	}
	if !in.isDue(link.path) {
		return
	}
	report := "the link " + link.path + " changed while a command ran, and "
	aside, moveErr := in.move(link.path, filepath.Dir(link.path))
	switch err := safefile.Symlink(link.target, link.path); {
	case err != nil:
		report += "could not be put back (" + err.Error() + "): it led to " + link.target
	case moveErr == nil:
		report += "was put back; to keep what replaced it, rename " + aside + " back outside Zuno"
	default:
		report += "was put back"
	}
	in.report(link.path, report)
}

func (in *inspection) report(path, text string) {
	in.repaired, in.reports = append(in.repaired, path), append(in.reports, text)
}

// files reads each file once, until a repair outdates what is remembered.
func (in *inspection) files() gitfiles.Reader {
	if len(in.reports) > 0 {
		return gitfiles.Reader{}
	}
	return gitfiles.Once(&in.resolver)
}

// follow looks a path up, even through directories that a command has locked.
func (in *inspection) follow(path string) lookup.Found {
	// Each repair is reported, and outdates what is remembered.
	if len(in.reports) == 0 {
		if found := in.resolver.Follow(path); found.Err == nil || os.IsNotExist(found.Err) {
			return found
		}
	}
	for {
		found, before := lookup.Follow(path), len(in.unlocked)
		if !os.IsPermission(found.Err) {
			return found
		}
		if in.unlock(filepath.Dir(found.Path)); len(in.unlocked) == before {
			return found
		}
	}
}

// unlock is for a look, which must not disturb a command that is running.
func (in *inspection) unlock(dir string) {
	if !in.patient {
		in.open(dir)
	}
}

// open opens up dir and those above it, as far as a command could have locked them.
func (in *inspection) open(dir string) {
	if !in.isWritable(dir) {
		return
	}
	if dir != filepath.Dir(dir) {
		in.open(filepath.Dir(dir))
	}
	if file := look(dir); file.IsDir() && file.Info.Mode()&0o700 != 0o700 && safefile.Chmod(dir, file.Info.Mode()|0o700) == nil {
		in.unlocked = append(in.unlocked, file)
	}
}

func (in *inspection) relock() {
	for _, dir := range slices.Backward(in.unlocked) {
		if now := look(dir.Path); now.Info != nil && os.SameFile(now.Info, dir.Info) {
			_ = safefile.Chmod(dir.Path, dir.Info.Mode()) // left open, it does no harm
		}
	}
}
