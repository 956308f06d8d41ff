package gitview

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"zuno/pkg/internal/sys/atomicfile"
	"zuno/pkg/policy"
)

// A mark tells Git not to look at a file. Both are needed: a sparse checkout clears
// the first, and a reset overwrites a file that has only the second.
type mark struct {
	option string
	// tags are what `git ls-files -v` shows for an entry that has it.
	tags string
}

func marks() [2]mark { return [...]mark{{"skip-worktree", "Ss"}, {"assume-unchanged", "hs"}} }

// entry is a line of `git ls-files -v --stage`.
type entry struct {
	tag byte
	// object is "MODE ID STAGE".
	object, name string
}

func (e entry) has(m mark) bool { return strings.IndexByte(m.tags, e.tag) >= 0 }
func (e entry) isMerged() bool  { return strings.HasSuffix(e.object, " 0") }

// privateIndex is a copy of the index in which masked paths have the marks.
type privateIndex struct {
	*repository
	real, file string
	// staging means that the call must leave the masked entries as they are.
	staging bool
	// usersOwn are the masked entries that had a mark already.
	usersOwn map[mark]nameSet

	// How things stood when the two last agreed.
	entries            []entry
	realInfo, fileInfo fs.FileInfo
}

// openIndex gives this process and its children a private index, or returns nil if they need none.
func (r *repository) openIndex(scratch string, staging bool) (*privateIndex, error) {
	if len(r.masked) == 0 {
		return nil, nil
	}
	x := &privateIndex{repository: r, file: filepath.Join(scratch, "index"), staging: staging, usersOwn: map[mark]nameSet{}}
	if x.real = cmp.Or(os.Getenv("GIT_INDEX_FILE"), filepath.Join(r.gitDir, "index")); !filepath.IsAbs(x.real) {
		x.real = filepath.Join(r.top, x.real)
	}
	var err error
	if x.realInfo, err = copyIndex(x.real, x.file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if x.entries, err = x.read(x.file); err != nil {
		return nil, err
	}
	masked := x.maskedOf(x.entries)
	if len(masked) == 0 && !staging {
		return nil, nil
	}
	if err := x.doubtRacy(masked); err != nil {
		return nil, err
	}
	for _, m := range marks() {
		x.usersOwn[m] = nameSet{}
		for _, e := range masked {
			x.usersOwn[m][e.name] = e.has(m)
		}
		if err := x.update(x.file, "--"+m.option, masked, func(e entry) bool { return !e.has(m) }); err != nil {
			return nil, err
		}
	}
	x.fileInfo, _ = os.Stat(x.file)
	return x, errors.Join(os.Setenv("GIT_INDEX_FILE", x.file), os.Setenv(viewVariable, r.gitDir))
}

// doubtRacy drops the cached times of masked files that are as new as the index. The
// host may have edited one in that same second. Git checks for that whenever it
// writes a newer index, but here it cannot see the file.
func (x *privateIndex) doubtRacy(masked []entry) error {
	if !x.writable || len(masked) == 0 {
		return nil
	}
	out, err := x.git(x.top, x.file, "", "ls-files", "-z", "--debug")
	racy := nameSet{}
	for out != "" {
		var name, details string
		name, out, _ = strings.Cut(out, "\x00")
		details, out, _ = strings.Cut(out, "flags: ")
		_, out, _ = strings.Cut(out, "\n")
		_, modified, _ := strings.Cut(details, "mtime: ")
		modified, _, _ = strings.Cut(modified, ":")
		if seconds, _ := strconv.ParseInt(modified, 10, 64); seconds >= x.realInfo.ModTime().Unix() {
			racy[name] = true
		}
	}
	if doubted := slices.DeleteFunc(slices.Clone(masked), func(e entry) bool { return e.tag != 'H' || !racy[e.name] }); len(doubted) > 0 {
		return x.enter(x.file, doubted)
	}
	return err
}

// enter puts entries into an index, with no cached times.
func (x *privateIndex) enter(file string, entries []entry) error {
	var input strings.Builder
	for _, e := range entries {
		input.WriteString(e.object + "\t" + e.name + "\x00")
	}
	_, err := x.git(x.top, file, input.String(), "update-index", "-z", "--index-info")
	return err
}

func (x *privateIndex) read(file string) (entries []entry, err error) {
	out, err := x.git(x.top, file, "", "ls-files", "-z", "-v", "--stage")
	for _, line := range items(out) {
		if object, name, ok := strings.Cut(line, "\t"); ok && len(object) > 2 {
			entries = append(entries, entry{object[0], object[2:], name})
		}
	}
	return entries, err
}

func (x *privateIndex) maskedOf(entries []entry) []entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return x.masked.over(e.name) == "" })
}

// update sets or clears a mark on the chosen entries.
func (x *privateIndex) update(file, option string, entries []entry, chosen func(entry) bool) error {
	var names strings.Builder
	for _, e := range entries {
		if e.isMerged() && chosen(e) {
			names.WriteString(e.name + "\x00")
		}
	}
	if names.Len() == 0 {
		return nil
	}
	_, err := x.git(x.top, file, names.String(), "update-index", option, "-z", "--stdin")
	return err
}

// publish gives the real index what Git has written to the private one, less the marks.
func (x *privateIndex) publish() error {
	if now, err := os.Stat(x.file); err != nil || isSame(now, x.fileInfo) {
		return nil //nolint:nilerr // with no index, nothing was written
	}
	unmarked := x.file + "-unmarked"
	copied, err := copyIndex(x.file, unmarked)
	if err != nil {
		return err
	}
	entries, err := x.read(unmarked)
	if err != nil {
		return err
	}
	masked := x.maskedOf(entries)
	if changed := changes(x.maskedOf(x.entries), masked); x.staging && len(changed) > 0 {
		return policy.Errorf(policy.PermissionDenied, "%s is hidden or filtered, so Git would not have staged what is really in it; nothing was staged", changed[0].name).
			Hint("leave it out, or add it outside Zuno")
	}
	for _, m := range marks() {
		if err := x.update(unmarked, "--no-"+m.option, masked, func(e entry) bool { return e.has(m) && !x.usersOwn[m][e.name] }); err != nil {
			return err
		}
	}
	if err := x.replaceReal(unmarked, entries); err != nil {
		return err
	}
	x.entries, x.fileInfo = entries, copied
	return nil
}

// replaceReal takes Git's lock. If another git has written the index meanwhile, only
// this one's changes go in.
func (x *privateIndex) replaceReal(file string, entries []entry) error {
	lock := x.real + ".lock"
	held, err := atomicfile.Lock(lock, 0o666)
	if err != nil {
		return policy.Errorf(policy.IOError, "Git ran, but its index was not saved: %w", err).
			Hint("once no other git is running, remove that file and run `git reset`")
	}
	_ = held.Close() // nothing was written
	now, _ := os.Stat(x.real)
	undisturbed := now == nil || isSame(now, x.realInfo)
	if !undisturbed {
		err = x.rebase(file, entries)
	}
	if err == nil {
		_, err = copyIndex(file, lock)
	}
	if err == nil && now != nil {
		err = os.Chmod(lock, now.Mode().Perm())
	}
	if x.realInfo = nil; undisturbed { // otherwise the private index lacks the other's changes for good
		x.realInfo, _ = os.Stat(lock)
	}
	if err == nil {
		err = os.Rename(lock, x.real)
	}
	if err != nil {
		_ = os.Remove(lock)
	}
	return err
}

// rebase turns file into the real index with the changes that led to entries.
func (x *privateIndex) rebase(file string, entries []entry) error {
	theirs, err := x.read(x.real)
	if err != nil || slices.Equal(theirs, x.entries) { // an editor's `git status` changes only the cached times
		return err
	}
	if _, err := copyIndex(x.real, file); err != nil {
		return err
	}
	return x.enter(file, changes(x.entries, entries))
}

// changes lists, for `git update-index --index-info`, a removal of each name that
// differs, and then what it has now.
func changes(before, after []entry) (list []entry) {
	balance := map[entry]int{}
	for i, entries := range [...][]entry{before, after} {
		for _, e := range entries {
			balance[entry{object: e.object, name: e.name}] += 2*i - 1
		}
	}
	differs := nameSet{}
	for e, count := range balance {
		if count != 0 {
			_, id, _ := strings.Cut(e.object, " ")
			differs[e.name], list = true, append(list, entry{object: "0 " + id, name: e.name})
		}
	}
	for _, e := range after {
		if differs[e.name] {
			list = append(list, e)
		}
	}
	return list
}

// copyIndex keeps the time, by which Git knows the entries that it must look at twice.
func copyIndex(from, to string) (fs.FileInfo, error) {
	source, err := os.Open(from)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return nil, err
	}
	target, err := os.Create(to)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(target, source)
	return info, errors.Join(err, target.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
}

func isSame(a, b fs.FileInfo) bool {
	return b != nil && os.SameFile(a, b) && a.ModTime().Equal(b.ModTime()) && a.Size() == b.Size()
}
