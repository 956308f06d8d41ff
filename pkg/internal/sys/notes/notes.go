// Package notes keeps what is slow to find out, where no command can reach it. A note
// that is lost only costs time.
package notes

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"zuno/pkg/internal/sys/atomicfile"
	"zuno/pkg/internal/sys/digest"
	"zuno/pkg/internal/sys/paths"
)

// end tells a whole note from one that a crash cut short.
const end = "\x00end\n"

// Read returns what was last written about a subject, if that was for this version of it.
func Read(subject, version string) (text string, found bool) {
	if version == "" || paths.StateDir() == "" {
		return "", false
	}
	saved, _ := os.ReadFile(pathOf(subject)) // then there is none
	text, isCurrent := strings.CutPrefix(string(saved), subject+"\x00"+version+"\x00")
	if text, isWhole := strings.CutSuffix(text, end); isCurrent && isWhole {
		return text, true
	}
	return "", false
}

// Write does nothing for an empty version, or in another user's directory.
func Write(subject, version, text string) {
	if state, err := os.Stat(paths.StateDir()); version == "" || err != nil || !paths.Mine(state) {
		return
	}
	path := pathOf(subject)
	_ = os.Mkdir(filepath.Dir(path), 0o700)                            // it is usually there
	_ = atomicfile.Write(path, subject+"\x00"+version+"\x00"+text+end) // a note only saves time
}

func pathOf(subject string) string {
	return filepath.Join(paths.StateDir(), "notes", strconv.FormatUint(digest.Of(subject), 36))
}
