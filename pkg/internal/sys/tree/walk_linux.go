package tree

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Walk visits a name and all below it, a directory before what is in it. The paths
// that it gives start with the name's own.
func (d *Dir) Walk(name, path string, visit func(parent *Dir, name, path string, info Info) error) error {
	info, err := d.Stat(name)
	if err != nil || !info.Exists() {
		return err
	}
	if err := visit(d, name, path, info); err != nil || !info.IsDir() {
		return err
	}
	return d.each(name, func(sub *Dir, child string) error { return sub.Walk(child, path+"/"+child, visit) })
}

// each calls act for every name in a directory of d's.
func (d *Dir) each(name string, act func(sub *Dir, child string) error) error {
	sub, err := d.Sub(name)
	if err != nil {
		return err
	}
	defer sub.Close()
	children, err := sub.Names()
	for _, child := range children {
		if err == nil {
			err = act(sub, child)
		}
	}
	return err
}

// Remove deletes a name and all below it, read-only directories included.
func (d *Dir) Remove(name string) error {
	err := unix.Unlinkat(d.FD, name, 0)
	if errors.Is(err, unix.EISDIR) {
		_ = d.Chmod(name, 0o700) // if that was needed, the rest fails
		if err = d.each(name, (*Dir).Remove); err != nil {
			return err
		}
		err = unix.Unlinkat(d.FD, name, unix.AT_REMOVEDIR)
	}
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return d.Fail("remove", name, err)
}

// Remove is [Dir.Remove] for a path.
func Remove(path string) error {
	parent, err := Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer parent.Close()
	return parent.Remove(filepath.Base(path))
}
