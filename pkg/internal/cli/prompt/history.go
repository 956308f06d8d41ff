package prompt

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/sys/dirlock"
	"zuno/pkg/internal/sys/safefile"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/redact"
)

// The history is two files, with one quoted entry on each line. An entry is appended
// in one write, and a full file takes the older one's place.
const (
	historyFile    = "history"
	olderSuffix    = ".1"
	maxHistoryFile = 256 << 10
	maxSavedEntry  = 16 << 10
	maxEntries     = 10000
)

type history struct {
	path    string // "" once saving has failed
	entries []string
	// redacted are the loaded entries that have lost a secret.
	redacted []string
}

func loadHistory(dir string) (h history) {
	if dir == "" {
		return h
	}
	h.path = filepath.Join(dir, historyFile)
	if dir, err := filepath.EvalSymlinks(dir); err == nil {
		for _, name := range [...]string{historyFile + olderSuffix, historyFile} {
			text, _ := safefile.Read(filepath.Join(dir, name), 4*maxHistoryFile) // there may be none
			for line := range strings.Lines(string(text)) {
				if entry, err := strconv.Unquote(strings.TrimSpace(line)); err == nil && h.add(entry) && strings.Contains(entry, redact.Marker) {
					h.redacted = append(h.redacted, entry)
				}
			}
		}
	}
	return h
}

// add reports whether the entry differs from the last.
func (h *history) add(entry string) bool {
	if n := len(h.entries); n > 0 && h.entries[n-1] == entry {
		return false
	}
	h.entries = append(h.entries[max(0, len(h.entries)+1-maxEntries):], entry)
	return true
}

func (h *history) lostSecret(text string) bool { return slices.Contains(h.redacted, text) }

func (h *history) save(entry string) {
	line := strconv.Quote(entry) + "\n"
	if h.path == "" || len(line) > maxSavedEntry {
		return
	}
	if err := appendLine(h.path, line); err != nil {
		h.path = ""
		notice.Warn(os.Stderr, "the history is not saved: "+err.Error())
	}
}

func isFull(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() >= maxHistoryFile
}

// retire lets one prompt at a time move a full file. A second would put the new file in its place.
func retire(path string) {
	unlock, err := dirlock.Lock(filepath.Dir(path))
	if err != nil {
		return // the next entry tries again
	}
	defer unlock()
	if isFull(path) {
		_ = os.Rename(path, path+olderSuffix) // likewise
	}
}

func appendLine(path, line string) error {
	if isFull(path) {
		retire(path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(line)
	return err
}
