package tripwire

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/sys/digest"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
)

// unreportedFile is where findings wait for the next run in a workspace, or "".
func unreportedFile(workspace string) string {
	dir := paths.StateDir()
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, "unreported-"+strconv.FormatUint(digest.Of(workspace), 36))
}

// AddNew appends the findings that are not among the reports yet.
func AddNew(reports, findings []string) []string {
	for _, finding := range findings {
		if !slices.Contains(reports, finding) {
			reports = append(reports, finding)
		}
	}
	return reports
}

// leaveUnreported ends each report with a NUL, which no path holds.
func leaveUnreported(path string, reports []string) error {
	if len(reports) == 0 {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(strings.Join(reports, "\x00") + "\x00")
	return err
}

func takeUnreported(path string) (reports []string) {
	text := lookup.ReadSmall(path)
	if text == "" || os.Remove(path) != nil {
		return nil
	}
	for report := range strings.SplitSeq(strings.TrimSuffix(text, "\x00"), "\x00") {
		reports = append(reports, "after an earlier run was killed: "+report)
	}
	return reports
}
