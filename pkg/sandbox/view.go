package sandbox

import (
	"bytes"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/proxy"
	"zuno/pkg/internal/confine/view"
	"zuno/pkg/policy"
)

// Workspace is the directory that p names or implies, as an absolute path. It is
// far cheaper than [Look], and checks nothing.
func Workspace(p policy.Policy) (string, error) { return layout.Workspace(p) }

// Check makes the checks of p and its paths that [Prepare] would, and returns
// the workspace. It starts nothing.
func Check(p policy.Policy) (workspace string, err error) {
	files, err := view.Look(p)
	if err != nil {
		workspace, _ = layout.Workspace(p)
		return workspace, err
	}
	_, err = proxy.NewGateway(p)
	return files.Workspace(), err
}

// MaxFileSize is the most that [File.Read] returns: 16 MiB.
const MaxFileSize = view.MaxFileSize

// View is what a policy makes of this host's files, at one moment. Through it a
// program can use files just as a confined command could, with any backend.
type View struct{ view view.View }

// Look checks p and its paths as [Prepare] would. It starts nothing.
func Look(p policy.Policy) (View, error) {
	files, err := view.Look(p)
	return View{files}, err
}

// IsHidden reports whether an absolute path is, or leads to, something hidden.
func (v View) IsHidden(path string) bool { return v.view.IsHidden(path) }

// InWritableRoot reports whether a path that has no links in it lies in a writable
// root. It may still be protected or hidden.
func (v View) InWritableRoot(path string) bool { return v.view.InWritableRoot(path) }

// File finds where a path leads, which may count from the workspace.
func (v View) File(path string) (File, error) {
	file, err := v.view.File(path)
	return File{file}, err
}

// File is a place that a policy lets a command read. Its path has no links in
// it, and none that appears later is followed.
type File struct{ file view.File }

// Path is absolute.
func (f File) Path() string { return f.file.Path() }

// CheckWritable returns why the policy forbids [File.Replace], or nil.
func (f File) CheckWritable() error { return f.file.CheckWritable() }

// Read returns the content. If there is no such file, the error is also an
// [io/fs.ErrNotExist].
func (f File) Read() (content []byte, err error) { return f.file.Read() }

// Replace gives the file this content in one step, and keeps its permissions.
// It creates missing directories.
func (f File) Replace(content []byte) error { return f.file.Replace(bytes.NewReader(content)) }
