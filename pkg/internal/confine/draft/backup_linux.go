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

// notPacked stands for an ordinary copy, which is named by its pack and its entry's number.
const notPacked = -1

// maxPacked is the size of the largest file in a pack.
const maxPacked = 256 << 10

const packSuffix = ".pack"

// packer writes one pack. The caller must sync it.
type packer struct {
	packEnd
	backup *tree.Dir
	name   string
	file   *os.File
	out    *bufio.Writer
	buffer []byte
	err    error
}

// packEnd is how far a pack has got.
type packEnd struct {
	entries int
	size    int64
}

// writePack calls fill with a new pack.
func writePack(backup *tree.Dir, number int, fill func(*packer)) (err error) {
	p := &packer{backup: backup, name: strconv.Itoa(number) + packSuffix, buffer: make([]byte, maxPacked)}
	if p.file, err = os.OpenFile(backup.PathOf(p.name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	p.out = bufio.NewWriterSize(p.file, maxPacked)
	fill(p)
	return errors.Join(p.err, p.out.Flush(), p.file.Close())
}

// rewind frees the room of what was added since, for something that must be copied after all.
func (p *packer) rewind(to packEnd) {
	if p.err != nil || p.packEnd == to {
		return
	}
	p.err = errors.Join(p.out.Flush(), p.file.Truncate(to.size))
	for entry := to.entries; entry < p.entries && p.err == nil; entry++ {
		p.err = p.backup.Remove(p.name + strconv.Itoa(entry))
	}
	p.packEnd = to
}

// add backs a name up, if it can be moved in place of a copy. That may take an overlay's marks off it.
func (p *packer) add(parent *tree.Dir, name, staged string, info tree.Info) bool {
	size := info.Size
	switch {
	case p.err != nil:
		return false
	case info.IsFile() && size <= maxPacked && parent.ReadPlain(name, p.buffer[:size]):
	case !parent.Unmark(name):
		return false
	case info.IsDir():
		size = 0
	default:
		size, p.err = notPacked, parent.CopyOne(name, info, p.backup, p.name+strconv.Itoa(p.entries))
	}
	line, _ := fmt.Fprintf(p.out, entryFormat, info.Mode, info.Modified, size, staged) // Flush reports a failure
	content, err := p.out.Write(p.buffer[:max(size, 0)])
	p.packEnd = packEnd{p.entries + 1, p.size + int64(line+content)}
	return err == nil
}

// restorer unpacks the draft's own version of some slots.
type restorer struct {
	stage, backup *tree.Dir
	slots         map[string]bool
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
	names, err := to.backup.Names()
	for _, name := range names {
		if err == nil && strings.HasSuffix(name, packSuffix) {
			err = to.readPack(name)
		}
	}
	for _, dir := range slices.Backward(to.dirs) {
		err = errors.Join(err, to.stage.At(dir.path, func(parent *tree.Dir, name string) error { return parent.Chmod(name, dir.modes[after]) }))
	}
	if err = errors.Join(err, to.stage.SyncVolume()); err != nil {
		return errors.Join(err, tree.Remove(r.path(restoredDir)))
	}
	return t.giveBack(r.path(restoredDir), r.store.path(t.draft+draftSuffix))
}

func (to *restorer) readPack(packName string) error {
	file, err := to.backup.File(packName)
	if err != nil {
		return err
	}
	defer file.Close()
	for pack, buffer, entry := bufio.NewReader(file), make([]byte, maxPacked), 0; ; entry++ {
		if _, err := pack.Peek(1); errors.Is(err, io.EOF) {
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
				return to.backup.Copy(packName+strconv.Itoa(entry), parent, name)
			}
			return errors.Join(os.WriteFile(parent.PathOf(name), buffer[:min(info.Size, maxPacked)], 0o600), parent.Chmod(name, info.Permissions()), parent.SetTime(name, info.Modified))
		})
		if err != nil {
			return err
		}
	}
}
