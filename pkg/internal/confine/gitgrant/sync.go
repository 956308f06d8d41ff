package gitgrant

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/atomicfile"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/safefile"
)

// Sync is [Session.End] for a sandbox that goes on. Each copy then starts afresh from
// its real file, which the host may have changed too.
func (s *Session) Sync() []string {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	reports, changed := s.checkStaged()
	for i, was := range s.configs {
		reports = append(reports, s.sync(&s.configs[i])...)
		changed = changed || was != s.configs[i]
	}
	if changed {
		_ = s.save() // after a kill, the earlier state would only report more
	}
	return reports
}

func (s *Session) sync(c *config) (reports []string) {
	edited, _ := read(c.private)
	current, err := read(c.path)
	if err != nil || string(edited) == c.shown && string(current) == c.original {
		return nil
	}
	safefile.Unlock(filepath.Dir(c.private))
	lock, err := atomicfile.TryLock(c.private+".lock", 0o600)
	if err != nil {
		return nil // a Git inside is writing, and a later call sees the result
	}
	reports = s.keep(*c, overwrite)
	current, readErr := read(c.path)
	shown := c.layout.Filtered(c.path, string(current))
	_, err = lock.WriteString(shown)
	if errors.Join(readErr, err, lock.Close()) == nil && os.Rename(lock.Name(), c.private) == nil {
		c.original, c.shown = string(current), shown
	} else {
		_ = os.Remove(lock.Name())
	}
	return reports
}

// overwrite keeps the file's identity. A rename would take the mount off it, and let
// a running command write it. After a crash, the lock file has the whole text.
func overwrite(lock, path string, was fs.FileInfo, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if now, err := file.Stat(); err != nil || !now.Mode().IsRegular() || !os.SameFile(was, now) {
		return errors.New("it was replaced meanwhile")
	}
	// Blank lines keep it valid until it is cut to length.
	if _, err := file.WriteString(text + strings.Repeat("\n", max(0, int(was.Size())-len(text)))); err != nil {
		return err
	}
	if err := errors.Join(file.Truncate(int64(len(text))), file.Sync()); err != nil {
		return err
	}
	return os.Remove(lock)
}

// Extend readies a newer layout of the same sandbox, so that a config that it adds, as for
// a new submodule, has a copy too. If that fails, the file is read-only.
func (s *Session) Extend(now *layout.Layout) {
	if s == nil || now.Git == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir != "" && s.layout.Git.HasPrivateConfig {
		_ = s.linkConfigs(now)
	}
}

// Holds reports whether path is the session's own, and so is in no other layout.
func (s *Session) Holds(path string) bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dir != "" && paths.Within(path, s.dir)
}
