package draft

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/tree"
)

// Change is a path that differs between the workspace and a draft. Where a
// directory is added or removed, a change follows for each thing in it.
type Change struct {
	// Path counts from the workspace.
	Path string
	// Old is the workspace's and New the draft's. If both are directories, only the mode differs.
	Old, New tree.Info

	// same marks a file that is in the upper layer, but was only touched.
	same bool
	// inOpaque means that the draft replaced a directory above, so the workspace's file does not show through.
	inOpaque bool
	// inTree means that it comes or goes with a directory above, and so has no base of its own.
	inTree bool
	// redated is as [TakeSource] says.
	redated bool
}

func (c Change) isMode() bool { return c.Old.IsDir() && c.New.IsDir() }

// Layers are the two sides of a draft, open for reading.
type Layers struct{ Workspace, Upper *tree.Dir }

// Open opens the layers. The caller must close them.
func (d *Draft) Open() (l Layers, err error) {
	if l.Workspace, err = tree.Open(d.store.workspace); err != nil {
		return l, err
	}
	if l.Upper, err = tree.Open(d.Upper()); err != nil {
		l.Workspace.Close()
	}
	return l, err
}

// Close frees the layers.
func (l Layers) Close() {
	l.Workspace.Close()
	l.Upper.Close()
}

// Changes lists what applying the draft would change, a directory before what is
// in it. The time that it takes does not depend on the rest of the workspace.
func (d *Draft) Changes() ([]Change, error) {
	layers, known, err := d.openWithBases()
	if err != nil {
		return nil, err
	}
	defer layers.Close()
	s, err := known.scan(layers, true)
	return s.changes(), err
}

// scanner compares the layers.
type scanner struct {
	*bases
	// deep lists what is in added and removed directories, and compares files that have a base.
	deep bool
	// start is before the time of any change that it may have missed.
	start time.Time
	found []Change
}

func (b *bases) scan(layers Layers, deep bool) (*scanner, error) {
	const tick = 10 * time.Millisecond // of the clock that files get their times from
	s := &scanner{bases: b, deep: deep, start: time.Now().Add(-tick)}
	return s, s.compare(layers, "", false)
}

// changes uses up what was found.
func (s *scanner) changes() []Change {
	return slices.DeleteFunc(s.found, func(c Change) bool { return c.same })
}

// compare lists one directory. Either side may be nil.
func (s *scanner) compare(dirs Layers, prefix string, opaque bool) error {
	names, err := dirs.Upper.Names()
	if err == nil && opaque {
		var hidden []string
		hidden, err = dirs.Workspace.Names()
		names = slices.Compact(slices.Sorted(slices.Values(append(names, hidden...))))
	}
	for _, name := range names {
		if err == nil || tree.IsMissing(err) { // a running command may have removed the last one
			err = s.compareName(dirs, name, Change{Path: prefix + name, inOpaque: opaque, inTree: dirs.Upper == nil || dirs.Workspace == nil})
		}
	}
	return ignoreMissing(err)
}

func (s *scanner) compareName(dirs Layers, name string, c Change) (err error) {
	if len(c.Path) > tree.MaxPath {
		return &fs.PathError{Op: "compare", Path: c.Path[:200] + "...", Err: unix.ENAMETOOLONG}
	}
	if c.Old, err = dirs.Workspace.Stat(name); err != nil {
		return err
	}
	if c.New, err = upperInfo(dirs.Upper, name); err != nil || (!c.Old.Exists() && !c.New.Exists()) {
		return err
	}
	base, hasBase := s.of[c.key()]
	switch {
	case hasBase && !s.deep:
	case c.isMode():
		c.same = c.Old.Mode == c.New.Mode || (hasBase && base.fingerprint == uint64(c.New.Mode))
	case c.Old.Mode == c.New.Mode && c.Old.Size == c.New.Size:
		if c.same, err = sameContent(dirs, name, c.New); err != nil {
			return err
		}
	}
	// What is still as the draft found it is no change, whatever the host has done to its own since.
	if s.deep && !c.same && base.digest != 0 && c.Old.Changed != base.edited && c.New.Exists() && !c.New.IsDir() {
		c.same = dirs.Upper.Digest(name, maxDigested) == base.digest
	}
	if s.found = append(s.found, c); !c.isMode() && !s.deep || (!c.Old.IsDir() && !c.New.IsDir()) {
		return nil
	}
	var below Layers
	defer func() { below.Close() }()
	if c.Old.IsDir() {
		if below.Workspace, err = dirs.Workspace.Sub(name); err != nil {
			return err
		}
	}
	if c.New.IsDir() {
		if below.Upper, err = dirs.Upper.Sub(name); err != nil {
			return err
		}
	}
	return s.compare(below, c.Path+"/", c.inOpaque || below.Upper == nil || attribute(below.Upper.FD, "opaque") == "y")
}

// upperInfo is what the draft would put at a name. That is nothing for a whiteout,
// which marks a deletion, or for a device or socket. No file gets to be setuid.
func upperInfo(upper *tree.Dir, name string) (tree.Info, error) {
	info, err := upper.Stat(name)
	switch {
	case err != nil || info.IsDir() || info.IsLink():
		return info, err
	case info.IsFile() && info.Size == 0:
		file, err := upper.File(name)
		if err != nil {
			return info, err
		}
		defer file.Close()
		if _, err := unix.Fgetxattr(int(file.Fd()), tree.OverlayPrefix+"whiteout", nil); err == nil {
			return tree.Info{}, nil
		}
	case !info.IsFile() && info.Type() != unix.S_IFIFO:
		return tree.Info{}, nil
	}
	info.Mode &^= unix.S_ISUID | unix.S_ISGID
	return info, nil
}

func attribute(fd int, name string) string {
	value := make([]byte, 8)
	size, _ := unix.Fgetxattr(fd, tree.OverlayPrefix+name, value)
	return string(value[:max(size, 0)])
}

// sameContent compares two things of one type and size.
func sameContent(dirs Layers, name string, info tree.Info) (bool, error) {
	if info.IsLink() {
		old, oldErr := dirs.Workspace.Readlink(name)
		now, err := dirs.Upper.Readlink(name)
		return old == now, errors.Join(oldErr, err)
	}
	if !info.IsFile() {
		return true, nil
	}
	old, err := dirs.Workspace.File(name)
	if err != nil {
		return false, err
	}
	defer old.Close()
	now, err := dirs.Upper.File(name)
	if err != nil {
		return false, err
	}
	defer now.Close()
	size := min(info.Size+1, 128<<10)
	for first, second := make([]byte, size), make([]byte, size); ; {
		n, oldErr := io.ReadFull(old, first)
		m, _ := io.ReadFull(now, second) // a failure shows as a difference
		if same := bytes.Equal(first[:n], second[:m]); !same || oldErr != nil {
			return same, nil
		}
	}
}

// isBelow reports whether path lies inside dir.
func isBelow(path, dir string) bool {
	return len(path) > len(dir) && path[len(dir)] == '/' && strings.HasPrefix(path, dir)
}

// covers reports whether set has path, or a directory above it.
func covers(set map[string]bool, path string) bool {
	for !set[path] {
		slash := strings.LastIndexByte(path, '/')
		if slash < 0 {
			return false
		}
		path = path[:slash]
	}
	return true
}
