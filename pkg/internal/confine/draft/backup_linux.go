package draft

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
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
	upper = upper.Cursor()
	defer upper.Close()
	pack, buffer := bufio.NewWriterSize(file, maxPacked), make([]byte, maxPacked)
	for i, c := range changes {
		err := upper.At(c.Path, func(parent *tree.Dir, name string) (err error) {
			size := c.New.Size
			if c.New.IsDir() {
				size = 0
			} else if !c.New.IsFile() || size > maxPacked || !parent.ReadPlain(name, buffer[:size]) {
				size, err = notPacked, parent.CopyOne(name, c.New, backup, strconv.Itoa(first+i))
			}
			_, _ = fmt.Fprintf(pack, entryFormat, c.New.Mode, c.New.Modified, size, c.staged) // the next write reports a failure
			_, writeErr := pack.Write(buffer[:max(size, 0)])
			return errors.Join(err, writeErr)
		})
		if err != nil {
			return err
		}
	}
	return pack.Flush()
}

// restorer puts the draft's own version in some slots of the stage.
type restorer struct {
	stage, backup *tree.Dir
	slots         map[string]bool
	// entries counts those that have been read.
	entries int
	// dirs get their modes last, since those may forbid writing.
	dirs []dirMode
}

// restore replaces what the stage has for these swaps with the backup's.
func (r record) restore(stage *tree.Dir, swaps []int) (err error) {
	if len(swaps) == 0 {
		return nil
	}
	to := restorer{stage: stage, slots: map[string]bool{}}
	if to.backup, err = tree.Open(r.path(backupDir)); err != nil {
		return err
	}
	defer to.backup.Close()
	for _, index := range swaps {
		if to.slots[slot(index)] = true; err == nil {
			err = stage.Remove(slot(index))
		}
	}
	for last := -1; err == nil && to.entries > last && r.has(backupDir+"/"+packName(to.entries)); {
		last, err = to.entries, to.readPack()
	}
	for _, dir := range slices.Backward(to.dirs) {
		err = errors.Join(err, stage.At(dir.path, func(parent *tree.Dir, name string) error { return parent.Chmod(name, dir.modes[after]) }))
	}
	return errors.Join(err, stage.SyncVolume())
}

// readPack reads the pack that starts at the next entry.
func (to *restorer) readPack() error {
	file, err := to.backup.File(packName(to.entries))
	if err != nil {
		return err
	}
	defer file.Close()
	for pack, buffer := bufio.NewReader(file), make([]byte, maxPacked); ; to.entries++ {
		if _, err := pack.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		var info tree.Info
		var path string
		if _, err = fmt.Fscanf(pack, entryFormat, &info.Mode, &info.Modified, &info.Size, &path); err == nil {
			_, err = io.ReadFull(pack, buffer[:min(max(info.Size, 0), maxPacked)])
		}
		if err != nil {
			return fmt.Errorf("%s is damaged: %w", file.Name(), err)
		}
		if top, _, _ := strings.Cut(path, "/"); !to.slots[top] {
			continue
		}
		err = to.stage.At(path, func(parent *tree.Dir, name string) error {
			switch {
			case info.IsDir():
				to.dirs = append(to.dirs, dirMode{path, [2]uint32{after: info.Permissions()}})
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
