package gitgrant

import (
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/text/notice"
)

// A tool with a Git library of its own does not pass through package gitview, so it takes
// a hidden file for deleted or emptied. Nothing can stop that short of refusing the
// grant, but it shows in the index afterwards.

// emptyBlobs are the names of the empty file, in SHA-1 and SHA-256.
const emptyBlobs = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391 473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813"

// staged is an entry of the index: "MODE,ID,SIZE,INODE,PATH".
type staged struct{ mode, id, size, inode, name string }

func parseStaged(entries []string) map[string]staged {
	all := make(map[string]staged, len(entries))
	for _, entry := range entries {
		if f := strings.SplitN(entry, ",", 5); len(f) == 5 {
			all[f[4]] = staged{f[0], f[1], f[2], f[3], f[4]}
		}
	}
	return all
}

// readStaged lists the index's entries for masked paths.
func (s *Session) readStaged() (entries []string, ok bool) {
	if len(s.masks) == 0 {
		return nil, false
	}
	masked := nameSet{}
	for name := range s.masks {
		masked[name] = true
	}
	details := strings.Join(slices.Sorted(maps.Keys(masked)), "\x00")
	entries, err := gitfiles.Reader{}.Select(gitfiles.Enclosing(s.workspace), "masked", details, func(e gitfiles.IndexEntry) string {
		if masked.over(e.Path) == nil {
			return ""
		}
		number := func(n uint32, base int) string { return strconv.FormatUint(uint64(n), base) }
		return strings.Join([]string{number(e.Mode, 8), hex.EncodeToString(e.ID), number(e.Size, 10), number(e.Inode, 10), string(e.Path)}, ",")
	})
	return entries, err == nil
}

// checkStaged reports the masked paths whose stand-in, or absence, has got into the index since the last call.
func (s *Session) checkStaged() (reports []string, changed bool) {
	entries, ok := s.readStaged()
	if !ok || slices.Equal(entries, s.staged) {
		return nil, false
	}
	before, after := parseStaged(s.staged), parseStaged(entries)
	s.staged = entries
	var wrong []string
	for name := range before {
		if _, kept := after[name]; !kept && lookup.Exists(filepath.Join(s.workspace, name)) {
			wrong = append(wrong, name)
		}
	}
	for name, e := range after {
		if e.id != before[name].id && s.isStandIn(e) {
			wrong = append(wrong, name)
		}
	}
	if len(wrong) == 0 {
		return nil, true
	}
	slices.Sort(wrong)
	return []string{"Git's index now has " + notice.Few(wrong) + " as deleted, emptied or filtered, which is only how the sandbox shows it; " +
		"a tool with its own Git library records that. Your files are unchanged. Outside Zuno, look at `git status` and `git log --stat`, " +
		"and undo it with `git reset` before you push"}, true
}

// isStandIn reports whether e holds what the sandbox shows, and not the host's file.
func (s *Session) isStandIn(e staged) bool {
	info, err := os.Lstat(filepath.Join(s.workspace, e.name))
	if err != nil {
		return false
	}
	if size := s.masks[e.name]; size > 0 {
		return e.size == strconv.Itoa(size) && e.inode != strconv.FormatUint(lookup.File{Info: info}.Inode()&(1<<32-1), 10)
	}
	return info.Size() > 0 && slices.Contains(strings.Fields(emptyBlobs), e.id)
}
