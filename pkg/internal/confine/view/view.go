// Package view lets this process use files just as a confined command could.
package view

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/safefile"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// MaxFileSize is the most that [File.Read] returns.
const MaxFileSize = 16 << 20

// View is what a policy makes of this host's files, at one moment.
type View struct {
	policy policy.Policy
	layout *layout.Layout
}

// Look checks p and its paths as a launch would. It starts nothing.
func Look(p policy.Policy) (View, error) {
	if err := plan.Validate(p); err != nil {
		return View{}, err
	}
	l, err := layout.Resolve(p)
	if err != nil {
		return View{}, policy.AsError(err)
	}
	return View{p, l}, nil
}

// Workspace is absolute, and has no links in it.
func (v View) Workspace() string { return v.layout.Workspace.Path }

// IsHidden reports whether an absolute path is, or leads to, something hidden.
func (v View) IsHidden(path string) bool { return v.layout.IsHidden(path) }

// InWritableRoot reports whether a path that has no links in it lies in a writable
// root. It may still be protected or hidden.
func (v View) InWritableRoot(path string) bool { return v.layout.IsWritable(path) }

// File is a place that a policy lets a command read. Its path has no links in
// it, and none that appears later is followed.
type File struct {
	view View
	path string
	// stored is where the host has it. That is path, except in the private home.
	stored string
}

// File finds where a path leads, which may count from the workspace.
func (v View) File(path string) (File, error) {
	if path == "" || strings.ContainsRune(path, 0) {
		return File{}, policy.Errorf(policy.InvalidPath, "%q is not a path", path).Hint("give a file's path, absolute or from the workspace")
	}
	l := v.layout
	keptAt := v.keptAt()
	path = l.Reach(lookup.Join(l.Workspace.Path, path), keptAt)
	switch {
	case paths.Within(path, "/proc") || paths.Within(path, "/sys"):
		return File{}, refuse("%s belongs to the kernel", path).Hint("use a shell command")
	case l.IsAlias(path):
		return File{}, refuse("%s is a stream, device, share or other second name", path).Hint("give the file's plain path, on a drive")
	case v.policy.Mode == policy.DangerFullAccess:
	case l.IsHiddenAt(path):
		return File{}, refuse("%s is hidden", path).Hint("credentials and Zuno's own files are out of reach")
	case l.InHome(path) && keptAt(path) != "":
		return File{v, path, keptAt(path)}, nil
	case !l.IsVisible(path):
		return File{}, v.outOfSight(path)
	}
	return File{v, path, path}, nil
}

func refuse(format, path string) *policy.Error {
	return policy.Errorf(policy.PermissionDenied, format, path)
}

// Path is absolute.
func (f File) Path() string { return f.path }

// CheckWritable returns why the policy forbids [File.Replace], or nil.
func (f File) CheckWritable() error {
	switch l := f.view.layout; {
	case f.view.policy.Mode == policy.DangerFullAccess:
	case f.view.policy.Mode == policy.ReadOnly:
		return refuse("%s cannot be written in the read-only mode", f.path).Hint("use an agent and a mode that may write")
	case f.stored != f.path:
		return f.checkWritableInHome()
	case !l.IsWritable(f.path):
		return refuse("%s is outside the writable roots", f.path).Hint("write in the workspace, or have the user add --write")
	case l.IsGuarded(f.path) || l.IsGitMetadata(f.path):
		return refuse("%s is protected", f.path).Hint("it can be read, but only the user can change it")
	}
	return nil
}

// Open returns the content and its size. If there is no such file, the error is
// also an [fs.ErrNotExist].
func (f File) Open() (content io.ReadCloser, size int64, err error) {
	if text, made := f.view.layout.MadeContent(f.path); made && f.view.policy.Mode != policy.DangerFullAccess {
		return io.NopCloser(strings.NewReader(text)), int64(len(text)), nil
	}
	if f.view.layout.InDraft(f.path) {
		return f.openInDraft()
	}
	err = f.do("read", func() (err error) {
		content, size, err = safefile.Open(f.stored)
		return err
	})
	return content, size, err
}

// Read is [File.Open] for content that is needed all at once.
func (f File) Read() ([]byte, error) {
	content, size, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	if size > MaxFileSize {
		return nil, f.TooLarge()
	}
	// It may be growing, and an edit of a part would lose the rest.
	all := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if size, err = all.ReadFrom(io.LimitReader(content, MaxFileSize+1)); size > MaxFileSize {
		return nil, f.TooLarge()
	}
	return all.Bytes(), err
}

// TooLarge is the error of a file over [MaxFileSize].
func (f File) TooLarge() error {
	return policy.Errorf(policy.IOError, "cannot read %s: it is too large", f.path).
		Hint("the limit is %d MiB; use a shell command such as head or sed", MaxFileSize>>20)
}

// Replace gives the file this content in one step, and keeps its permissions.
// It creates missing directories.
func (f File) Replace(content io.Reader) error {
	if err := f.CheckWritable(); err != nil {
		return err
	}
	if f.view.layout.InDraft(f.path) {
		return f.inDraft("write", func(top *os.File, path string) error { return safefile.ReplaceIn(top, path, content) })
	}
	return f.do("write", func() error { return safefile.Replace(f.stored, content) })
}

func (f File) do(verb string, act func() error) (err error) {
	if f.view.policy.Confined() {
		err = safefile.WithoutCapabilities(act)
	} else {
		err = act()
	}
	if err == nil {
		return nil
	}
	failure := policy.Errorf(policy.IOError, "cannot %s %s: %w", verb, f.path, err)
	if errors.Is(err, fs.ErrNotExist) && f.onlyOnHost() {
		return failure.Hint("the home directory is private; have the user add --read %s", shellparse.Quote(f.path))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return failure.Hint("check the path; a relative one counts from the workspace")
	}
	return failure.Hint("look at it with a shell command such as ls -ld")
}
