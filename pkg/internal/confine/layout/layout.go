// Package layout turns a policy's paths into the list of mounts that a sandbox
// needs on this host. It reads a few files, and never runs a program, and walks the
// workspace only for a glob.
//
// Each part of the policy claims paths: as writable, protected, hidden and so on.
// The claims go into a tree, and one walk of the tree settles which of them win.
// That walk gives both [Layout.Mounts], which the backends carry out, and the
// answers to questions such as [Layout.IsHidden].
package layout

import (
	"iter"
	"time"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/hostrun"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
)

// File is a path with no link in it, and what was there.
type File = lookup.File

// Mount is one rule of a sandbox's view.
type Mount struct {
	Kind mount.Kind
	// Target is the path in the sandbox. It has no link in it.
	Target string
	// Source is the host's file, which is usually at Target too. A hidden or
	// protected path that the sandbox lacks is listed with no Source.Info: nothing
	// can be mounted there, but a backend that goes by names can still refuse it.
	Source File
	// Content is that of a [mount.Made] file, which needs no Source where the
	// directory is the sandbox's own.
	Content string

	// StandIn is a symbolic link to mount on Target instead, where the backend can.
	StandIn File

	// Overlay has the workspace's mount show [Layout.Draft], and InDraft has a mount
	// take its source from that overlay, and not from the host.
	Overlay, InDraft bool

	// Link is the text of a [mount.Link].
	Link string

	// OwnerOnly keeps a temporary directory from other users, as XDG_RUNTIME_DIR must be.
	OwnerOnly bool
	// ByLink has a made file reached through a link, in a directory where Landlock
	// lets no new file be read.
	ByLink bool
	// Swaps has the mount that is at Target taken off first, in a running sandbox.
	Swaps bool
	// InOwnDirectory marks a readable one below a directory that Landlock lets commands write to.
	InOwnDirectory bool
	// Exempt shows the file even inside a hidden directory.
	Exempt bool
	// Configured means that the policy names the path, and not Zuno's own tables.
	Configured bool
	// Lasting marks a hidden path that must stay unreadable if the host creates or
	// replaces it, which takes the mount off.
	Lasting bool
}

// IsPresent reports whether there is something to mount.
func (m Mount) IsPresent() bool {
	return m.Source.Info != nil || m.IsFresh() || m.Kind == mount.Made || m.Kind == mount.Link
}

// IsDir reports whether Target is a directory.
func (m Mount) IsDir() bool { return m.Source.IsDir() || m.IsFresh() }

// IsFresh reports whether Target is an empty, writable directory that ends with the sandbox.
func (m Mount) IsFresh() bool {
	return m.Kind == mount.Temporary || (m.Kind == mount.Home && m.Source.Info == nil)
}

// Layout is a policy's view of the file system.
type Layout struct {
	Workspace File
	// Draft is what commands see in the workspace's place, or nil. All else here describes the host's files.
	Draft *draft.Place
	// Mounts go on top of the host's files, read-only, in this order: first the
	// pins, deepest first, and then each directory before what is in it.
	Mounts []Mount
	// Links must still be as they are after each command.
	Links []lookup.Link
	// Guards are the other things that no mount can protect.
	Guards Guards
	// homes are $HOME and the account's own home: setting the first must not expose the second.
	homes []string
	// runtimeDir is XDG_RUNTIME_DIR, if that is private.
	runtimeDir string
	// GitIsAbove says that its repository is shown in a private directory above it.
	GitIsAbove bool
	// Git is the repository that may be written, or nil.
	Git *GitGrant
	// GitDir is the workspace's own Git directory, or "".
	GitDir string
	// StandsInForGit means that every call of git passes through package gitview.
	StandsInForGit bool
	// Cache is set only by [Open].
	Cache Cache
	Home  Home
	// Warnings are for the first command's result.
	Warnings []string
	// Temp is set by a backend that has no private /tmp, to the directory it made.
	Temp string

	tree                 node
	showsLateCredentials bool

	// What [Layout.Watch] needs: the entries that were read, and when.
	resolver lookup.Resolver
	files    gitfiles.Reader
	readAt   time.Time
	stateDir string
	// top is the workspace's, if it was searched for repositories.
	top *hostrun.Top
	// listed are the directories that were read whole.
	listed []string
	// searched are those that were read for some names only.
	searched []lookup.Search
	// walked are the directories that globs were matched in.
	walked []string
	// unseen are the parts of the workspace's checkout that are private.
	unseen []string
	// screened are the files that were filtered, or could come to need it.
	screened []*screen
	// projectDirs are those whose .env files and the like are screened.
	projectDirs []string
	// keep says which variables keep their values there, and may be nil.
	keep func(name string) bool
}

// OfKind yields the mounts of one kind, in order.
func (l *Layout) OfKind(kind mount.Kind) iter.Seq[Mount] {
	return func(yield func(Mount) bool) {
		for _, m := range l.Mounts {
			if m.Kind == kind && !yield(m) {
				return
			}
		}
	}
}
