// Package lookup follows paths as the kernel does, and remembers each link on the
// way, so that a caller can tell who could have chosen where a path leads.
package lookup

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// File is a path with no link in it, and what was there.
type File struct {
	Path string
	Info fs.FileInfo // nil if nothing was
}

// IsDir reports whether f exists and is a directory.
func (f File) IsDir() bool { return f.Info != nil && f.Info.IsDir() }

// Link is a symbolic link, and the text that it held.
type Link struct{ Path, Target string }

// Found is where a path leads, and by which links.
type Found struct {
	File
	Links []Link
	Err   error // why Info is nil
}

// AnyLink reports whether the path of any link on the way passes a test.
func (f Found) AnyLink(test func(path string) bool) bool {
	return slices.ContainsFunc(f.Links, func(link Link) bool { return test(link.Path) })
}

// Resolver looks at each directory entry once, since a policy names over a hundred
// paths with a few parents. Its zero value is ready for use.
type Resolver struct {
	volumes map[string]*entry
	// last is where the latest path led. The next is usually near it.
	last *entry
}

// entry is what one name in a directory holds.
type entry struct {
	File
	err      error  // why Info is nil
	target   string // of a link
	parent   *entry
	children map[string]*entry
	listing
	content
}

const maxLinks = 40

// Follow takes an absolute path, and ignores a slash at its end. What lies past
// a missing part is kept as written, which is where the file would appear.
func (r *Resolver) Follow(path string) Found {
	found, _ := r.follow(path)
	return found
}

func (r *Resolver) follow(path string) (result Found, last *entry) {
	if path == "" {
		return Found{Err: fs.ErrNotExist}, nil
	}
	at, rest := r.nearest(path)
	for rest != "" && result.Err == nil {
		var name string
		if name, rest = cutName(rest); name == "" {
			continue
		}
		next := at.child(name)
		switch {
		case next.target == "":
			at, result.Err = next, next.err
		case len(result.Links) == maxLinks:
			at, result.Err = next, syscall.ELOOP
		default:
			result.Links = append(result.Links, Link{next.Path, next.target})
			if rest = next.target + "/" + rest; filepath.IsAbs(rest) {
				at, rest = r.top(rest)
			}
		}
	}
	if result.File = at.File; result.Err != nil && (rest != "" || at.Info != nil) {
		result.File = File{Path: filepath.Join(at.Path, rest)}
	}
	r.last = at
	return result, at
}

// nearest splits path at a directory on the way to the last one, which has no link in its path.
func (r *Resolver) nearest(path string) (*entry, string) {
	for e := r.last; e != nil && e != e.parent; e = e.parent {
		if rest, found := strings.CutPrefix(path, e.Path); found && rest != "" && os.IsPathSeparator(rest[0]) && e.IsDir() {
			return e, rest
		}
	}
	return r.top(path)
}

// Follow looks one path up afresh.
func Follow(path string) Found { return new(Resolver).Follow(path) }

// Exists reports whether anything has this name, even a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func cutName(path string) (name, rest string) {
	for i := range len(path) {
		if os.IsPathSeparator(path[i]) {
			return path[:i], path[i+1:]
		}
	}
	return path, ""
}

// top splits an absolute path into its root directory and the rest.
func (r *Resolver) top(path string) (*entry, string) {
	volume := filepath.VolumeName(path)
	if r.volumes[volume] == nil {
		root := look(volume + string(filepath.Separator))
		root.parent = root
		if r.volumes == nil {
			r.volumes = map[string]*entry{}
		}
		r.volumes[volume] = root
	}
	return r.volumes[volume], path[len(volume):]
}

func (e *entry) child(name string) *entry {
	switch {
	case !e.IsDir():
		return &entry{File: File{Path: Join(e.Path, name)}, err: syscall.ENOTDIR}
	case name == ".":
		return e
	case name == "..":
		return e.parent
	}
	child := e.children[name]
	if child == nil {
		if e.lacks(name) {
			child = &entry{File: File{Path: Join(e.Path, name)}, err: syscall.ENOENT}
		} else if child = look(Join(e.Path, name)); child.Info == nil {
			e.noteMiss()
		}
		child.parent = e
		if e.children == nil {
			e.children = map[string]*entry{}
		}
		e.children[name] = child
	}
	return child
}

func look(path string) *entry {
	e := &entry{File: File{Path: path}}
	if e.Info, e.err = os.Lstat(path); e.err == nil && e.Info.Mode().Type() == fs.ModeSymlink {
		e.target, e.err = os.Readlink(path)
	} else if e.err == nil {
		e.respell()
	}
	return e
}

// Join joins without cleaning: ".." after a link is not the link's parent.
func Join(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return strings.TrimSuffix(dir, string(filepath.Separator)) + string(filepath.Separator) + path
}
