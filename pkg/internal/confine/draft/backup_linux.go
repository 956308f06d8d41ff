package draft

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/tree"
)

// If an apply is cut short, the user may delete or overwrite what the draft has lent
// before the repair comes. So an apply has a backup of that until it ends. Copying is slow
// for the files that it has to make, so small ones share a few packs.

// entryFormat is a line of a pack: the mode, the time, the size, and the path in the
// stage. The content follows it, unless the size is notPacked.
const entryFormat = "%o %d %d %q\n"

// notPacked stands for an ordinary copy, which is named by its entry's number.
const notPacked = -1

// maxPacked is the size of the largest file in a pack.
const maxPacked = 256 << 10

// lentChange is a change, and its path if it were in the stage.
type lentChange struct {
	*Change
	staged string
}

func packName(firstEntry int) string { return "pack-" + strconv.Itoa(firstEntry) }

// backUp saves all that the draft lends. The caller must sync it.
func (r record) backUp(t transaction, units []unit) error {
	var lent []lentChange
	for index := range units {
		if u := &units[index]; t.swaps[index].lent {
			lent = append(lent, lentChange{&u.Change, slot(index)})
			for i := range u.inside {
				lent = append(lent, lentChange{&u.inside[i], slot(index) + u.inside[i].Path[len(u.Path):]})
			}
		}
	}
	if err := os.Mkdir(r.path(backupDir), 0o700); err != nil {
		return err
	}
	backup, err := tree.Open(r.path(backupDir))
	if err != nil {
		return err
	}
	defer backup.Close()
	return inShares(len(lent), func(first, end int) error {
		file, err := os.Create(backup.PathOf(packName(first)))
		if err != nil {
			return err
		}
		return errors.Join(writePack(file, lent[first:end], first, t.lender, backup), file.Close())
	})
}

func writePack(file io.Writer, changes []lentChange, first int, upper, backup *tree.Dir) error {
	parents := lendingParents{upper: upper}
	defer parents.close()
	pack, buffer := bufio.NewWriterSize(file, maxPacked), make([]byte, maxPacked)
	for i, c := range changes {
		parent, name, size := parents.of(c.Path), path.Base(c.Path), c.New.Size
		var err error
		if parent == nil {
			return upper.Fail("open", path.Dir(c.Path), unix.EACCES)
		} else if c.New.IsDir() {
			size = 0
		} else if !c.New.IsFile() || size > maxPacked || !parent.ReadPlain(name, buffer[:size]) {
			size, err = notPacked, parent.CopyOne(name, c.New, backup, strconv.Itoa(first+i))
		}
		_, _ = fmt.Fprintf(pack, entryFormat, c.New.Mode, c.New.Modified, size, c.staged) // the next write reports a failure
		if _, writeErr := pack.Write(buffer[:max(size, 0)]); err != nil || writeErr != nil {
			return errors.Join(err, writeErr)
		}
	}
	return pack.Flush()
}

// restorer unpacks the draft's own version of some slots.
type restorer struct {
	stage, backup *tree.Dir
	slots         map[string]bool
	// entries counts those that have been read.
	entries int
	// dirs get their modes last, since those may forbid writing.
	dirs []dirMode
}

// restore gives the draft the backup's version of these slots. Nothing half made gets there.
func (r record) restore(t transaction, slots map[string]bool) (err error) {
	if len(slots) == 0 {
		return nil
	}
	to := restorer{slots: slots}
	if err := errors.Join(tree.Remove(r.path(restoredDir)), os.Mkdir(r.path(restoredDir), 0o700)); err != nil {
		return err
	}
	if to.stage, err = tree.Open(r.path(restoredDir)); err != nil {
		return err
	}
	defer to.stage.Close()
	if to.backup, err = tree.Open(r.path(backupDir)); err != nil {
		return err
	}
	defer to.backup.Close()
	for err == nil && r.has(backupDir+"/"+packName(to.entries)) {
		err = to.readPack()
	}
	for _, dir := range slices.Backward(to.dirs) {
		err = errors.Join(err, to.stage.At(dir.path, func(parent *tree.Dir, name string) error { return parent.Chmod(name, dir.modes[after]) }))
	}
	if err = errors.Join(err, to.stage.SyncVolume()); err != nil {
		return errors.Join(err, tree.Remove(r.path(restoredDir)))
	}
	return t.giveBack(r.path(restoredDir), r.store.path(t.draft+draftSuffix))
}

// readPack reads the pack that starts at the next entry.
func (to *restorer) readPack() error {
	file, err := to.backup.File(packName(to.entries))
	if err != nil {
		return err
	}
	defer file.Close()
	for pack, buffer, first := bufio.NewReader(file), make([]byte, maxPacked), to.entries; ; to.entries++ {
		if _, err := pack.Peek(1); errors.Is(err, io.EOF) && to.entries > first {
			return nil
		}
		var info tree.Info
		var staged string
		if _, err = fmt.Fscanf(pack, entryFormat, &info.Mode, &info.Modified, &info.Size, &staged); err == nil {
			_, err = io.ReadFull(pack, buffer[:min(max(info.Size, 0), maxPacked)])
		}
		if err != nil {
			return fmt.Errorf("%s is damaged: %w", file.Name(), err)
		}
		if top, _, _ := strings.Cut(staged, "/"); !to.slots[top] {
			continue
		}
		err = to.stage.At(staged, func(parent *tree.Dir, name string) error {
			switch {
			case info.IsDir():
				to.dirs = append(to.dirs, dirMode{staged, [2]uint32{after: info.Permissions()}})
				return parent.Fail("mkdir", name, unix.Mkdirat(parent.FD, name, 0o700))
			case info.Size == notPacked:
				return to.backup.Copy(strconv.Itoa(to.entries), parent, name)
			}
			return errors.Join(os.WriteFile(parent.PathOf(name), buffer[:min(info.Size, maxPacked)], 0o600), parent.Chmod(name, info.Permissions()), parent.SetTime(name, info.Modified))
		})
		if err != nil {
			return err
		}
	}
}
