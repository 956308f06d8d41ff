package landlock

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// AllowReadingAround makes the roots readable but for the given
// paths, whether they exist yet or not.
//
// Landlock can only allow, so this allows each neighbour along the way to each
// path. Whatever appears in those few directories later has no rule, which is
// the point: a mask falls off when the host replaces the file under it.
//
// In a directory that cannot be listed, the only neighbours are those that lead
// to one of the known paths.
func (r Ruleset) AllowReadingAround(roots, paths, known []string) error {
	top := &branch{}
	for _, path := range paths {
		top.descend(path).hidden = true
	}
	for _, root := range roots {
		if err := r.allowAround(root, top.find(root), known); err != nil {
			return err
		}
	}
	return nil
}

type branch struct {
	hidden bool
	below  map[string]*branch
}

func (b *branch) descend(path string) *branch {
	if path == "/" {
		return b
	}
	parent, name := b.descend(filepath.Dir(path)), filepath.Base(path)
	if parent.below == nil {
		parent.below = map[string]*branch{}
	}
	if parent.below[name] == nil {
		parent.below[name] = &branch{}
	}
	return parent.below[name]
}

// find returns nil if nothing at or below path is hidden.
func (b *branch) find(path string) *branch {
	if path == "/" {
		return b
	}
	if parent := b.find(filepath.Dir(path)); parent != nil {
		return parent.below[filepath.Base(path)]
	}
	return nil
}

func (r Ruleset) allowAround(path string, b *branch, known []string) error {
	if b == nil {
		return r.AllowAt(unix.AT_FDCWD, path, Read)
	}
	if b.hidden {
		return nil
	}
	if err := r.allowNeighbours(path, b, known); err != nil {
		return err
	}
	for name, next := range b.below {
		if err := r.allowAround(filepath.Join(path, name), next, known); err != nil {
			return err
		}
	}
	return nil
}

func (r Ruleset) allowNeighbours(path string, b *branch, known []string) error {
	dirFD, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	switch {
	case exhausted(err):
		return &os.PathError{Op: "open", Path: path, Err: err}
	case errors.Is(err, unix.EACCES):
		return r.allowKnown(path, b, known)
	case err != nil:
		return nil //nolint:nilerr // no such directory, so no neighbours
	}
	dir := os.NewFile(uintptr(dirFD), path)
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// A link is judged by where it leads.
		if b.below[entry.Name()] == nil && entry.Type() != fs.ModeSymlink {
			if err := r.AllowAt(dirFD, entry.Name(), Read); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r Ruleset) allowKnown(dir string, b *branch, known []string) error {
	for _, path := range known {
		rest, below := strings.CutPrefix(filepath.Clean(path), strings.TrimSuffix(dir, "/")+"/")
		if name, _, _ := strings.Cut(rest, "/"); below && name != "" && b.below[name] == nil {
			if err := r.AllowAt(unix.AT_FDCWD, filepath.Join(dir, name), Read); err != nil {
				return err
			}
		}
	}
	return nil
}
