package gitgrant

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/sys/atomicfile"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/safefile"
	"zuno/pkg/internal/text/notice"
)

// commit gives path the text that its lock file has, and takes that file away.
type commit func(lock, path string, was fs.FileInfo, text string) error

func rename(lock, path string, _ fs.FileInfo, _ string) error { return os.Rename(lock, path) }

// keep merges one copy into its real file.
func (s *Session) keep(c config, how commit) (reports []string) {
	edited, err := read(c.private)
	if err == nil && string(edited) == c.shown {
		return nil
	}
	var left leftOut
	if err == nil {
		err = s.rewrite(c.path, how, func(current string) (merged string, err error) {
			merged, left, err = merge(versions{c.original, c.shown, string(edited), current}, s.isPlanted)
			return merged, err
		})
	}
	if err != nil {
		return []string{"the command's changes to " + c.path + " were not kept: " + err.Error()}
	}
	for _, group := range []struct {
		keys []string
		why  string
	}{
		{left.unsafe, "could make Git run a program. If you want that, run `git config` outside Zuno"},
		{left.standIns, "held Zuno's stand-in for a credential. Set the real value outside Zuno"},
		{left.contested, "met a change that was made outside Zuno meanwhile"},
	} {
		if len(group.keys) > 0 {
			reports = append(reports, "the command's change to "+notice.Few(group.keys)+" in "+c.path+" was not kept: it "+group.why)
		}
	}
	return reports
}

// isPlanted reports whether a local address leads where commands write. A push from
// the host would run the hooks there.
func (s *Session) isPlanted(address string) bool {
	path := gitfiles.ExpandPath(address, paths.Home(), s.workspace)
	found := lookup.Follow(path)
	return path == "" || found.AnyLink(s.isInReach) || s.isInReach(found.Path) || hostrun.IsElusive(address, s.workspace)
}

// rewrite changes a config file as Git does: it writes the lock file first.
func (s *Session) rewrite(path string, how commit, change func(current string) (string, error)) (err error) {
	if dir := lookup.Follow(filepath.Dir(path)); len(dir.Links) > 0 {
		return errors.New("the way to it has changed")
	}
	lock, err := atomicfile.Lock(path+".lock", 0o600)
	if err != nil {
		return err
	}
	defer s.noteLock(lock.Name())()
	committed := false
	defer func() {
		if _ = lock.Close(); !committed {
			_ = os.Remove(lock.Name())
		}
	}()
	current, readErr := read(path)
	info, statErr := os.Lstat(path)
	if err := errors.Join(readErr, statErr); err != nil {
		return err
	}
	changed, err := change(string(current))
	if err != nil || changed == string(current) {
		return err
	}
	_, err = lock.WriteString(changed)
	if err = errors.Join(err, lock.Chmod(info.Mode().Perm()), lock.Sync()); err == nil {
		err = how(lock.Name(), path, info, changed)
	}
	committed = err == nil
	return err
}

// read follows no link, since a command may have made the file.
func read(path string) ([]byte, error) {
	content, err := safefile.Read(path, maxConfig)
	if errors.Is(err, syscall.EFBIG) {
		err = errors.New("it is larger than " + strconv.Itoa(maxConfig>>20) + " MiB")
	}
	return content, err
}
