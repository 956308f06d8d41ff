package tree

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
)

// State is what a name and all below it held. Both of its hashes outlast a rename and a
// [Dir.Copy]. They leave out the permissions of a directory at the top, which must be
// writable to be moved.
type State struct {
	// Fingerprint is of names, modes, sizes and times, or zero if nothing was there.
	Fingerprint uint64
	// Edited is the latest change time of anything but a directory, which shows an edit
	// whose modification time was put back. Changed counts directories too.
	Edited, Changed int64
	// Inode is the name's own.
	Inode uint64
	// Linked means that some file has another name.
	Linked bool
}

// State reads no file.
func (d *Dir) State(name string) (State, error) {
	return d.StateIf(name, func(*Dir, string, string, Info) bool { return true })
}

// StateIf is [Dir.State], but fails at the first thing that does not pass. Paths count from the name.
func (d *Dir) StateIf(name string, passes func(parent *Dir, name, path string, info Info) bool) (s State, err error) {
	hash := fnv.New64a()
	err = d.Walk(name, "", func(parent *Dir, name, path string, info Info) error {
		if !passes(parent, name, path, info) {
			return errors.ErrUnsupported
		} else if path == "" {
			s.Inode = info.Inode
		}
		if s.Changed = max(s.Changed, info.Changed); !info.IsDir() {
			s.Edited, s.Linked = max(s.Edited, info.Changed), s.Linked || info.Links > 1
		}
		info = info.lasting(path)
		_, err := fmt.Fprintf(hash, "%s\x00%d %d %d\x00", path, info.Mode, info.Size, info.Modified)
		s.Fingerprint = hash.Sum64() | 1
		return err
	})
	return s, err
}

func (i Info) lasting(path string) Info {
	if i.IsDir() {
		if i.Size, i.Modified = 0, 0; path == "" {
			i.Mode = i.Type()
		}
	}
	return i
}

var errTooMuch = errors.New("there is too much to read")

// Digest hashes the names, modes and contents at and below a name. It is zero if
// nothing is there, or if they cannot be read within about limit bytes.
func (d *Dir) Digest(name string, limit int64) (digest uint64) {
	const costOfAName = 16 << 10
	hash := fnv.New64a()
	err := d.Walk(name, "", func(parent *Dir, name, path string, info Info) (err error) {
		info = info.lasting(path)
		if limit -= costOfAName + info.Size; limit < 0 {
			return errTooMuch
		}
		var target string
		if info.IsLink() {
			target, err = parent.Readlink(name)
		} else if info.IsFile() && info.Size > 0 {
			err = parent.readTo(hash, name, info.Size)
		}
		_, _ = fmt.Fprintf(hash, "%s\x00%d %d %s\x00", path, info.Mode, info.Size, target) // a hash takes every write
		digest = hash.Sum64() | 1
		return err
	})
	if err != nil {
		return 0
	}
	return digest
}

func (d *Dir) readTo(out io.Writer, name string, size int64) error {
	file, err := d.File(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(out, file, size)
	return err
}
