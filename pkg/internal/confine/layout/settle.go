package layout

import (
	"cmp"
	"maps"
	"os"
	"runtime"
	"slices"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

// access is what the claims on a path and above it come to.
type access struct {
	// replaced means that the sandbox has a directory of its own here, in place of the host's.
	replaced bool
	// inTemporary stays set where a host's file is shown inside such a directory.
	inTemporary bool
	// sealed means that such a directory is read-only.
	sealed bool
	// inHome means in the private home itself, and not in a mount there.
	inHome bool
	// inRoot means inside a writable root, even if protected or hidden.
	inRoot            bool
	protected, hidden bool
	// masked means hidden by a mount, and not by being out of sight anyway.
	masked bool
	device bool
	// lockedAway means below a directory that locks the sandbox out.
	lockedAway bool
}

func (a access) writable() bool { return a.inRoot && !a.protected && !a.hidden }

// enter applies n's claims, and returns the mount that they call for, or nil.
// Hidden beats protected, which beats writable, at any depth.
func (a *access) enter(n *node) (winner *Mount) {
	above := *a
	write, protect, hide := n.claimOf(mount.Writable), n.claimOf(mount.Protected), n.claimOf(mount.Hidden)
	show := cmp.Or(write, n.claimOf(mount.Readable))
	if claim := cmp.Or(n.claimOf(mount.Temporary), n.claimOf(mount.Home)); claim != nil && !a.masked {
		a.replaced, a.inTemporary, a.inRoot, a.sealed, winner = true, true, false, false, claim
	} else if claim := n.claimOf(mount.Private); claim != nil && !a.masked && (!a.replaced || !a.sealed) && (show == nil || !a.replaced) {
		a.replaced, a.inRoot, a.sealed, winner = true, false, true, claim
	}
	if show != nil && show.Exempt && hide == nil && (write != nil || a.masked || (a.replaced && !a.lockedAway)) {
		*a = access{inTemporary: a.inTemporary, inRoot: write != nil}
		return show
	}
	a.protected, a.hidden = a.protected || protect != nil, a.hidden || hide != nil
	device, socket := n.claimOf(mount.Device), n.claimOf(mount.Socket)
	switch {
	case a.hidden:
		if !above.hidden && winner == nil {
			// Where there are mounts, the many built-in places need no rule if they are out of sight anyway.
			if a.masked = !a.replaced && !a.lockedAway; a.replaced && !hide.Configured && runtime.GOOS == "linux" {
				return nil
			}
			return a.mask(*hide)
		}
	case n.claimOf(mount.Made) != nil:
		a.replaced, a.protected = false, true
		return n.claimOf(mount.Made)
	case a.replaced && n.claimOf(mount.Link) != nil:
		return n.claimOf(mount.Link)
	case socket != nil:
		a.replaced = false
		return socket
	case device != nil && !a.device:
		a.device = true
		return device
	case write != nil && !a.protected && !a.inRoot:
		a.replaced, a.inRoot = false, true
		return write
	case show != nil && !show.Exempt && a.replaced:
		a.replaced = false
		return &Mount{Kind: mount.Readable, Target: show.Target, Source: show.Source, InOwnDirectory: a.inTemporary}
	case protect != nil && a.inRoot && !above.protected:
		return protect
	}
	return winner
}

func (a access) mask(m Mount) *Mount {
	// Landlock cannot take back what a writable directory above has allowed.
	m.Lasting = m.Lasting && !a.inRoot && !a.inTemporary && !a.replaced
	if !a.masked {
		m.Source.Info = nil
	}
	return &m
}

// settle walks the tree, and makes the list of mounts.
func (l *Layout) settle() {
	pins, mounts := []Mount(nil), make([]Mount, 0, 64)
	isRoot := os.Geteuid() == 0
	// walk reports whether renaming n would move something that must stay in place.
	var walk func(n *node, a access) bool
	walk = func(n *node, a access) (fixed bool) {
		winner := a.enter(n)
		winner = l.applyScreen(n, &a, winner)
		if l.Draft != nil && n.path == l.Workspace.Path {
			winner = l.overlay(a)
		}
		if hide := n.claimOf(mount.Hidden); hide != nil && hide.Lasting && winner != nil && a.masked && a.inTemporary && !a.inRoot {
			l.showsLateCredentials = true
		}
		if winner != nil && winner.IsPresent() {
			a.inHome = winner.Kind == mount.Home
		}
		if n.access = a; winner != nil {
			mounts = append(mounts, *winner)
			fixed = winner.IsPresent() && (winner.Kind == mount.Protected || winner.Kind == mount.Hidden || winner.Kind == mount.Made)
		}
		if len(n.children) == 0 {
			return fixed || (n.isLink && a.writable())
		}
		a.lockedAway = a.lockedAway || (isRoot && locksOut(l.resolver.Follow(n.path).File))
		names := slices.AppendSeq(make([]string, 0, len(n.children)), maps.Keys(n.children))
		slices.Sort(names)
		for _, name := range names {
			fixed = walk(n.children[name], a) || fixed
		}
		if fixed && winner == nil && a.writable() {
			pins = append(pins, Mount{Kind: mount.Pin, Target: n.path, Source: l.resolver.Follow(n.path).File})
		}
		return fixed && a.inRoot
	}
	walk(&l.tree, access{})
	l.Mounts = slices.Insert(mounts, 0, pins...)
	l.Links = slices.DeleteFunc(l.Links, func(link lookup.Link) bool { return !l.accessAt(link.Path).writable() })
}

// locksOut reports whether dir is another user's private directory. Root can look
// there now, but neither the launcher nor the command will.
func locksOut(dir File) bool {
	return dir.Info != nil && dir.Info.Mode()&0o011 == 0 && !paths.Mine(dir.Info) && os.Geteuid() == 0
}
