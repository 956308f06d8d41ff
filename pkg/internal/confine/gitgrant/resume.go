package gitgrant

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"zuno/pkg/internal/sys/atomicfile"
	"zuno/pkg/internal/sys/lookup"
)

// What another process needs, to end a session whose Zuno was killed. No command can reach either.
const (
	// stateName has a row of four quoted fields for each config, mask and entry of the index.
	stateName = "state"
	// lockName is a link whose text is the inode and path of a lock that the session holds.
	lockName = "lock"

	rowConfig, rowMask, rowStaged = "config", "mask", "staged"
)

// Dir is what [Resume] needs, or "".
func (s *Session) Dir() string {
	if s == nil {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dir
}

func (s *Session) save() error {
	var text []byte
	row := func(fields ...string) {
		for _, field := range fields {
			text = append(strconv.AppendQuote(text, field), '\n')
		}
	}
	for _, c := range s.configs {
		row(rowConfig, c.path, c.original, c.shown)
	}
	for name, size := range s.masks {
		row(rowMask, name, strconv.Itoa(size), "")
	}
	for _, entry := range s.staged {
		row(rowStaged, entry, "", "")
	}
	return atomicfile.Write(filepath.Join(s.dir, stateName), string(text))
}

// Resume returns the session that a killed Zuno left in dir, ready for [Session.End], or nil.
func Resume(dir, workspace string, isInReach func(path string) bool) *Session {
	text, err := os.ReadFile(filepath.Join(dir, stateName))
	if dir == "" || err != nil {
		return nil
	}
	s := &Session{dir: dir, workspace: workspace, isInReach: isInReach, masks: map[string]int{}}
	fields := strings.Split(string(text), "\n")
	for i := range fields {
		fields[i], _ = strconv.Unquote(fields[i]) // the last is empty
	}
	for ; len(fields) > 4; fields = fields[4:] {
		switch fields[0] {
		case rowConfig:
			s.configs = append(s.configs, config{path: fields[1], private: s.copyOf(len(s.configs)), original: fields[2], shown: fields[3]})
		case rowMask:
			s.masks[fields[1]], _ = strconv.Atoi(fields[2])
		case rowStaged:
			s.staged = append(s.staged, fields[1])
		}
	}
	held, _ := os.Readlink(filepath.Join(dir, lockName))
	if _, lock, ok := strings.Cut(held, " "); ok && describeLock(lock) == held {
		_ = os.Remove(lock) // if it stays, the merge says so
	}
	return s
}

func describeLock(path string) string {
	return strconv.FormatUint(lookup.Follow(path).Inode(), 10) + " " + path
}

// noteLock keeps a kill from leaving a lock behind, which would stop the host's Git.
func (s *Session) noteLock(path string) (forget func()) {
	note := filepath.Join(s.dir, lockName)
	_ = os.Symlink(describeLock(path), note) // without it, only a kill does harm
	return func() { _ = os.Remove(note) }
}
