// Package tripwire looks, after a command, at what no mount can protect.
package tripwire

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/safefile"
)

// Set notes how things stand, and returns the check to make after each command.
// That repairs what it can, and returns a line for the user about each finding.
func Set(l *layout.Layout) (check func() []string) {
	modes := deviceModes()
	return func() []string { return append(checkFiles(l), restoreModes(modes)...) }
}

func checkFiles(l *layout.Layout) (reports []string) {
	for _, link := range l.Links {
		if target, err := os.Readlink(link.Path); err != nil || target != link.Target {
			reports = append(reports, restore(link))
		}
	}
	if dotGit := filepath.Join(l.Workspace.Path, ".git"); !l.HasGit && l.IsWritable(dotGit) {
		const advice = "its hooks and config can run programs, so inspect it before you run git there"
		wasLink := slices.ContainsFunc(l.Links, func(link lookup.Link) bool { return link.Path == dotGit })
		switch _, err := os.Stat(dotGit); {
		case err == nil || (!wasLink && lookup.Exists(dotGit)):
			reports = append(reports, dotGit+" appeared during the command: "+advice)
		case os.IsPermission(err):
			reports = append(reports, dotGit+" is now behind a locked directory, and may have appeared during the command: "+advice)
		}
	}
	if l.Git != nil {
		reports = append(reports, checkControls(l.Git)...)
	}
	return reports
}

func restore(l lookup.Link) string {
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

// setAside clears path. Anything but a link is kept under a new name, which is
// returned: it may be the user's own work.
func setAside(path string) (string, error) {
	safefile.Unlock(filepath.Dir(path))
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
