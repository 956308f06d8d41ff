// Package layout turns a policy's paths into the files that a sandbox must make
// writable, protect and hide on this host. It reads a few files, and never
// walks the workspace or runs a program.
package layout

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// Layout is a policy's view of the file system. Its paths have no links in them.
type Layout struct {
	Workspace File
	// Private directories are fresh and empty for each sandbox. On macOS, which
	// cannot replace them, they are closed, and Temp stands in.
	Private []File
	// Writable holds the roots that may be written.
	Writable []File
	// Shown lies in a private directory but is visible, read-only.
	Shown []File
	// Protected is read-only again, inside a writable root.
	Protected []File
	// Hidden exists, and would be visible but for a mask.
	Hidden []Hidden
	// Revealed is visible, read-only, inside a hidden directory.
	Revealed []Revealed
	// Pinned directories hold something protected or hidden, so they must not
	// be renamed. The deepest come first.
	Pinned []File
	// Unreadable paths lie outside the writable roots and must stay unreadable
	// if the host creates or replaces them.
	Unreadable []string
	// Sockets and Devices are the host's, and may be used.
	Sockets, Devices []File
	// Links must still be as they are after each command.
	Links []Link
	// HasGit says whether the workspace has a .git.
	HasGit bool
	// Git is the repository that may be written, or nil.
	Git *GitGrant
	// Cache is set only by [Open].
	Cache Cache
	// Temp is set by a backend that has no private /tmp, to the directory it made.
	Temp string

	// What a [Watch] needs: the entries that were read, and when.
	volumes  map[string]*entry
	read     time.Time
	stateDir string
	// needed files become unreadable if the host replaces them.
	needed []File

	// secret is all that is hidden, also where no mount is needed.
	secret []File
	// withheld is the part of it that the policy names.
	withheld []File
	// knownHosts are the exceptions to secret.
	knownHosts []string
}

// Hidden is a file or directory to mask.
type Hidden struct {
	File
	// Blank files read as empty, so that tools which look for a credential
	// carry on without it. Others cannot be opened, so that a copy of the
	// workspace does not silently lose their contents.
	Blank bool
	// Quiet paths need not look empty, only stay unread.
	Quiet bool
}

// Revealed shows the Source file at a path inside a mask.
type Revealed struct {
	Source File
	At     string
}

type builder struct {
	resolver
	Layout
	policy   policy.Policy
	homeDirs []string
	roots    []File // as granted, before any is dropped
	frozen   []File // the policy's protected paths, likewise
}

// Resolve checks p's paths and lays them out.
func Resolve(p policy.Policy) (*Layout, error) {
	b, err := build(p)
	if err != nil {
		return nil, err
	}
	return &b.Layout, nil
}

func build(p policy.Policy) (*builder, error) {
	b := &builder{policy: p}
	b.read = time.Now()
	b.homeDirs = b.homes()
	if err := b.findRoots(); err != nil {
		return nil, err
	}
	if err := errors.Join(b.protectAll(), b.hideAll(), b.grantAll()); err != nil {
		return nil, err
	}
	if err := b.settle(); err != nil {
		return nil, err
	}
	b.Layout.volumes = b.resolver.volumes
	return b, nil
}

// Workspace is the directory that p names or implies, as an absolute path.
func Workspace(p policy.Policy) (string, error) {
	if filepath.IsAbs(p.Workspace) {
		return p.Workspace, nil
	}
	dir, err := paths.CurrentDir()
	if err != nil {
		return "", err
	}
	if p.Workspace == "" {
		return paths.Workspace(dir), nil
	}
	return from(dir, p.Workspace), nil
}

// DataVolume is a second way to most files on macOS.
const DataVolume = "/System/Volumes/Data"

func privateDirs() []string {
	if onMac {
		return []string{"/tmp", "/var/tmp", DataVolume}
	}
	return []string{"/tmp", "/var/tmp"}
}

func (b *builder) findRoots() error {
	for _, dir := range privateDirs() {
		if private := b.resolve(dir); private.IsDir() {
			b.Private = append(b.Private, private.File)
		}
	}
	workspace, err := Workspace(b.policy)
	if err != nil {
		return err
	}
	b.Workspace = b.resolve(workspace).File
	writing := b.policy.Mode == policy.WorkspaceWrite
	if writing {
		b.roots = append(b.roots, b.Workspace)
		for _, path := range b.policy.WritableRoots {
			b.roots = append(b.roots, b.resolve(from(b.Workspace.Path, path)).File)
		}
	}
	if _, err := b.configured("workspace", workspace); err != nil {
		return err
	}
	if !b.Workspace.IsDir() {
		return policy.Errorf(policy.InvalidPath, "workspace %s is not a directory", workspace).Hint("give --workspace a directory")
	}
	for _, path := range b.policy.WritableRoots {
		if _, err := b.configured("writable root", path); err != nil {
			return err
		}
	}
	if !writing || !b.policy.Confined() {
		return nil
	}
	return b.checkRoots()
}

func (b *builder) checkRoots() error {
	workspace := b.Workspace.Path
	for _, home := range b.homeDirs {
		if paths.Within(home, workspace) {
			return tooWide(workspace, "holds the home directory")
		}
	}
	if workspace == filepath.Dir(workspace) {
		return tooWide(workspace, "is the whole file system")
	}
	for _, root := range b.roots {
		if (paths.Within(root.Path, "/dev") && !paths.Within(root.Path, sharedMemory)) ||
			paths.Within(root.Path, "/proc") || paths.Within(root.Path, "/sys") {
			return policy.Errorf(policy.InvalidPolicy, "%s belongs to the kernel and cannot be made writable", root.Path).
				Hint("name an ordinary directory")
		}
	}
	for _, own := range [...]string{paths.ConfigDir(), paths.StateDir(), paths.ManagedDir()} {
		if own == "" {
			continue
		}
		place := b.resolve(own)
		for _, path := range append(linkPaths(place.links), place.Path) {
			if root, ok := holder(b.roots, path); ok {
				return policy.Errorf(policy.InvalidPolicy, "writable root %s holds %s, where a command could rewrite Zuno's own config or records", root.Path, own).
					Hint("make a narrower directory writable, such as one inside %s", root.Path)
			}
		}
	}
	return nil
}

func tooWide(workspace, why string) error {
	return policy.Errorf(policy.InvalidPolicy, "the workspace, %s, %s: too much to make writable", workspace, why).
		Hint("change to a project directory, or name one with --workspace DIR").
		Hint("or run without writing: --sandbox read-only")
}

func linkPaths(links []Link) (paths []string) {
	for _, link := range links {
		paths = append(paths, link.Path)
	}
	return paths
}

// configured resolves a path that the policy names, which must be sound.
func (b *builder) configured(role, path string) (File, error) {
	if path == "" || strings.ContainsRune(path, 0) {
		return File{}, policy.Errorf(policy.InvalidPath, "%s %q is not a path", role, path).Hint("give a path that exists")
	}
	found := b.resolve(from(b.Workspace.Path, path))
	if found.Info == nil {
		cause := found.err
		if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
			cause = pathError.Err
		}
		return File{}, policy.Errorf(policy.InvalidPath, "%s %s: %v", role, path, cause).
			Hint("create it first, correct its spelling, or leave it out")
	}
	for _, link := range found.links {
		if root, ok := holder(b.roots, link.Path); ok && b.policy.Confined() {
			return File{}, policy.Errorf(policy.InvalidPath, "%s %s passes through the link %s, which a command could have planted in %s", role, path, link.Path, root.Path).
				Hint("if you trust where it leads, name that: %s", found.Path)
		}
	}
	return found.File, nil
}

// settle drops what is redundant or overruled: hidden beats protected, which
// beats writable.
func (b *builder) settle() error {
	b.Hidden = outermost(b.Hidden)
	for _, hidden := range b.Hidden {
		b.secret = append(b.secret, hidden.File)
	}
	for _, file := range b.Revealed {
		b.knownHosts = append(b.knownHosts, file.At)
	}
	for _, path := range b.Unreadable {
		b.secret = append(b.secret, File{Path: path})
	}
	if hidden, ok := holder(b.Hidden, b.Workspace.Path); ok && b.policy.Confined() {
		return policy.Errorf(policy.InvalidPolicy, "the workspace, %s, is hidden by %s", b.Workspace.Path, hidden.Path).
			Hint("work in another directory, or hide something narrower")
	}
	for _, root := range append([]File{b.Workspace}, b.roots...) {
		if holds(b.roots, root.Path) && !holds(b.Protected, root.Path) && !holds(b.Hidden, root.Path) {
			b.Writable = append(b.Writable, root)
		} else {
			b.Shown = append(b.Shown, root)
		}
	}
	b.Writable = outermost(b.Writable)
	b.Shown = outermost(slices.DeleteFunc(b.Shown, func(f File) bool {
		return !b.isReplaced(f.Path) || b.IsWritable(f.Path) || holds(b.Hidden, f.Path)
	}))
	b.Private = outermost(slices.DeleteFunc(b.Private, func(f File) bool {
		return has(b.Writable, f.Path) || has(b.Shown, f.Path)
	}))
	b.Protected = outermost(slices.DeleteFunc(b.Protected, func(f File) bool {
		return !b.IsWritable(f.Path) || holds(b.Hidden, f.Path)
	}))
	b.Hidden = slices.DeleteFunc(b.Hidden, func(h Hidden) bool { return !b.IsVisible(h.Path) || b.lockedAway(h.Path) })
	b.Revealed = slices.DeleteFunc(b.Revealed, func(r Revealed) bool { return !has(b.Hidden, filepath.Dir(r.At)) })
	b.Unreadable = slices.DeleteFunc(b.Unreadable, func(path string) bool { return b.IsWritable(path) || holds(b.Private, path) })
	b.Links = slices.DeleteFunc(b.Links, func(l Link) bool {
		return !b.IsWritable(l.Path) || holds(b.Protected, l.Path) || holds(b.Hidden, l.Path)
	})
	slices.SortFunc(b.Links, func(x, y Link) int { return strings.Compare(x.Path, y.Path) })
	b.Links = slices.Compact(b.Links)
	b.pin()
	return nil
}

// IsWritable reports whether path lies in a writable root. It may still be
// protected or hidden.
func (l *Layout) IsWritable(path string) bool {
	root, ok := holder(l.Writable, path)
	private, covered := holder(l.Private, path)
	return ok && (!covered || len(root.Path) > len(private.Path))
}

// IsVisible reports whether the host's path is there in the sandbox, masks aside.
func (l *Layout) IsVisible(path string) bool {
	return !l.isReplaced(path) || l.IsWritable(path) || holds(l.Shown, path)
}

// ShownInPrivate is a read-only directory of the host's inside one that is the
// sandbox's own, or "".
func (l *Layout) ShownInPrivate() string {
	for _, shown := range l.Shown {
		if shown.IsDir() && l.isReplaced(shown.Path) {
			return shown.Path
		}
	}
	return ""
}

// sharedMemory is the one part of /dev that holds ordinary files.
const sharedMemory = "/dev/shm"

// isReplaced reports whether path lies where a sandbox has a directory of its own.
func (l *Layout) isReplaced(path string) bool {
	return holds(l.Private, path) || paths.Within(path, sharedMemory)
}

func (b *builder) pin() {
	anchored := linkPaths(b.Links)
	for _, file := range b.Protected {
		anchored = append(anchored, file.Path)
	}
	for _, file := range b.Hidden {
		anchored = append(anchored, file.Path)
	}
	pinned := map[string]bool{}
	for _, path := range anchored {
		for dir := filepath.Dir(path); b.IsWritable(dir) && !has(b.Writable, dir) && !pinned[dir]; dir = filepath.Dir(dir) {
			if pinned[dir] = true; !holds(b.Protected, dir) {
				b.Pinned = append(b.Pinned, b.resolve(dir).File)
			}
		}
	}
	slices.SortFunc(b.Pinned, func(x, y File) int { return strings.Compare(y.Path, x.Path) })
}

// lockedAway reports whether path is below another user's private directory.
// Root can look there now, but neither the launcher nor the command will.
func (b *builder) lockedAway(path string) bool {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if info := b.resolve(dir).Info; info != nil && !paths.Mine(info) && info.Mode()&0o011 == 0 {
			return os.Geteuid() == 0
		}
	}
	return false
}

// IsGuarded reports whether only a mount keeps path from being written.
func (l *Layout) IsGuarded(path string) bool {
	return l.IsWritable(path) && (holds(l.Protected, path) || holds(l.Hidden, path))
}
