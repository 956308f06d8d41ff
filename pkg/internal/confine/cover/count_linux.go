package cover

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/lookup"
)

// count is what a sandbox's commands have written. Each process's figures include those of
// the children that it has waited for.
type count struct {
	// bytes went anywhere, and dirtied are those of the disks' pages that were clean before.
	bytes, dirtied int64
	isRunning      bool
	// unread lists the processes that would not say, such as one that has just ended.
	unread []int
	// isUnknown means that none would.
	isUnknown bool
}

func countWritten(proc string) (c count) {
	entries, answers := lookup.List(proc), 0
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if pid <= 1 {
			continue
		}
		c.isRunning = true
		if figures, _ := os.ReadFile(proc + "/" + entry.Name() + "/io"); len(figures) > 0 {
			c.bytes, c.dirtied, answers = c.bytes+figure(figures, "wchar"), c.dirtied+figure(figures, "write_bytes"), answers+1
		} else {
			c.unread = append(c.unread, pid)
		}
	}
	c.isUnknown = len(entries) == 0 || (c.isRunning && answers == 0)
	return c
}

// recount gives a process that has just ended a moment in which to be waited for.
func recount(proc string, before count) count {
	const tries = 10
	c := countWritten(proc)
	for try := 1; try < tries && c.lacksMore(before); try++ {
		time.Sleep(time.Millisecond)
		c = countWritten(proc)
	}
	return c
}

func (c count) lacksMore(before count) bool {
	return slices.ContainsFunc(c.unread, func(pid int) bool { return !slices.Contains(before.unread, pid) })
}

func figure(figures []byte, name string) int64 {
	_, rest, _ := strings.Cut(string(figures), "\n"+name+": ")
	rest, _, _ = strings.Cut(rest, "\n")
	number, _ := strconv.ParseInt(rest, 10, 64)
	return number
}

// couldHaveChanged reports whether commands wrote enough since before to give a file its new text.
func (c count) couldHaveChanged(before count, path, was, is string) bool {
	// The count falls when a warm sandbox's command ends.
	if c.isUnknown || c.lacksMore(before) || c.bytes < before.bytes {
		return true
	}
	// Output to a terminal or a pipe dirties no page, and a file that is written anew does.
	if isAppended := was != "" && strings.HasPrefix(is, was); !isAppended && c.dirtied == before.dirtied && countsPages(path) {
		return false
	}
	return c.bytes-before.bytes >= int64(max(len(is)-len(was), 1))
}

func countsPages(path string) bool {
	var volume unix.Statfs_t
	return unix.Statfs(path, &volume) == nil &&
		slices.Contains([]uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC}, uint32(volume.Type))
}
