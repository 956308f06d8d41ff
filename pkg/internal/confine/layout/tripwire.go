package layout

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// CheckTripwires looks, after a command, at what no mount can protect. It
// repairs what it can, and returns a line for the user about each finding.
func (l *Layout) CheckTripwires() (reports []string) {
	for _, link := range l.Links {
		if target, err := os.Readlink(link.Path); err != nil || target != link.Target {
			reports = append(reports, link.restore())
		}
	}
	if dotGit := filepath.Join(l.Workspace.Path, ".git"); !l.HasGit && l.IsWritable(dotGit) {
		const advice = "its hooks and config can run programs, so inspect it before you run git there"
		switch _, err := os.Stat(dotGit); {
		case err == nil || (!l.isLink(dotGit) && exists(dotGit)):
			reports = append(reports, dotGit+" appeared during the command: "+advice)
		case os.IsPermission(err):
			reports = append(reports, dotGit+" is now behind a locked directory, and may have appeared during the command: "+advice)
		}
	}
	if l.Git != nil {
		reports = append(reports, l.Git.checkTripwires()...)
	}
	return reports
}

func (l *Layout) isLink(path string) bool {
	return slices.ContainsFunc(l.Links, func(link Link) bool { return link.Path == path })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (l Link) restore() string {
	report := "the link " + l.Path + " changed during the command"
	aside, err := setAside(l.Path)
	if err == nil {
		err = os.Symlink(l.Target, l.Path)
	}
	switch {
	case err != nil:
		return fmt.Sprintf("%s and could not be put back (%v): it led to %s", report, err, l.Target)
	case aside != "":
		return report + " and was put back; what replaced it is now " + aside
	}
	return report + " and was put back"
}

// unlock opens a directory that a command may have locked to keep its change.
func unlock(dir string) {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Mode()&0o700 != 0o700 {
		_ = os.Chmod(dir, info.Mode()|0o700) // if this fails, so does what follows
	}
}

// setAside clears path. Anything but a link is kept under a new name, which is
// returned: it may be the user's own work.
func setAside(path string) (string, error) {
	unlock(filepath.Dir(path))
	info, err := os.Lstat(path)
	switch {
	case os.IsNotExist(err):
		return "", nil
	case err != nil:
		return "", err
	case info.Mode().Type() == os.ModeSymlink:
		return "", os.Remove(path)
	}
	aside := path + ".replaced-" + strconv.FormatInt(time.Now().UnixNano(), 36)
	return aside, os.Rename(path, aside)
}
