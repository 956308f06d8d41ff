package layout

import (
	"slices"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/sys/glob"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

func (b *builder) claimDraft() error {
	if b.policy.Draft == "" {
		return nil
	}
	b.missingRoots = nil
	for _, own := range append([]string{paths.StateDir(), home.Store()}, b.homes...) {
		if paths.Within(b.follow(own).Path, b.Workspace.Path) {
			return policy.Errorf(policy.UnsupportedPolicy, "the workspace cannot have a draft, because it holds %s", own).
				Hint("work in a project's directory, with Zuno's state and cache outside it")
		}
	}
	place, err := draft.PlaceOf(b.Workspace.Path, b.policy.Draft)
	b.Draft = &place
	b.tree.insert(b.Workspace.Path)
	return err
}

// overlay is the workspace's mount under a draft.
func (l *Layout) overlay(a access) *Mount {
	m := &Mount{Kind: mount.Readable, Target: l.Workspace.Path, Source: l.Workspace, Overlay: true, InDraft: true}
	if a.writable() {
		m.Kind = mount.Writable
	}
	return m
}

// InDraft reports whether commands find a draft's file at path.
func (l *Layout) InDraft(path string) bool {
	return l.Draft != nil && paths.Within(path, l.Workspace.Path)
}

func (l *Layout) draftHas(path string) bool {
	if !l.InDraft(path) {
		return false
	}
	info, _ := l.Draft.Find(path)
	return info != nil
}

// claimDraftsMatches adds the matches that only the draft has.
func (b *builder) claimDraftsMatches(set globSet) {
	if b.Draft != nil && paths.Within(b.Workspace.Path, set.dir) {
		set = set.below(b.Workspace.Path)
	}
	if !b.InDraft(set.dir) {
		return
	}
	upper := b.Draft.Upper()
	matches, _ := glob.Expand(upper+set.dir[len(b.Workspace.Path):], set.patterns)
	for _, match := range matches {
		if path := b.Workspace.Path + match.Path[len(upper):]; b.draftHas(path) {
			b.claim(Mount{Kind: set.kinds[match.Pattern], Source: File{Path: path}, Configured: true})
		}
	}
}

// Present lists what there is to mount. A draft must not be changing meanwhile.
func (l *Layout) Present() []Mount {
	mounts := make([]Mount, 0, len(l.Mounts))
	var pins []Mount
	for _, m := range l.Mounts {
		// Zuno's own absent names need no mount: the host cannot run what only the draft has.
		if l.InDraft(m.Target) && !m.Overlay && (m.IsPresent() || m.Configured) {
			wasPresent := m.IsPresent()
			if m = l.inDraft(m); m.IsPresent() && !wasPresent {
				pins = append(pins, l.pinsFor(m.Target)...)
			}
		}
		if m.IsPresent() {
			mounts = append(mounts, m)
		}
	}
	if l.Draft == nil {
		return mounts
	}
	// A pin covers what is below it, so the deepest still come first.
	count := slices.IndexFunc(mounts, func(m Mount) bool { return m.Kind != mount.Pin })
	for _, pin := range pins {
		if pin = l.inDraft(pin); pin.IsPresent() && !slices.ContainsFunc(mounts[:count], func(m Mount) bool { return m.Target == pin.Target }) {
			mounts, count = slices.Insert(mounts, 0, pin), count+1
		}
	}
	slices.SortStableFunc(mounts[:count], func(a, b Mount) int { return len(b.Target) - len(a.Target) })
	return mounts
}

// inDraft fits a mount to what the draft has at its target. Where that is nothing
// or a link, the host's file is out of reach already, and the result is not present.
func (l *Layout) inDraft(m Mount) Mount {
	info, own := l.Draft.Find(m.Target)
	switch {
	case info == nil, own && !info.IsDir() && !info.Mode().IsRegular():
		return Mount{}
	case m.Kind == mount.Made && info.IsDir(), m.Kind == mount.Pin && !info.IsDir(), m.Kind == mount.Socket && own:
		return Mount{}
	case m.Kind == mount.Writable, m.Kind == mount.Pin, own && m.Kind.IsHosts():
		m.InDraft, m.Source = true, File{Path: m.Target, Info: info}
	case m.Kind == mount.Protected && info.IsDir() && l.draftChangedBelow(m.Target):
		m.InDraft = true
	case own && m.Kind == mount.Hidden:
		m.Source.Info = info
	}
	return m
}

func (l *Layout) draftChangedBelow(dir string) bool {
	return lookup.Exists(l.Draft.Upper() + dir[len(l.Workspace.Path):])
}
