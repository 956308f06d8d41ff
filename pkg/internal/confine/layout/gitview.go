package layout

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
)

// standInForGit mounts zuno-guard over each git, if Git could otherwise take the view
// for a change: see package gitview. It comes after the rest is settled.
func (b *builder) standInForGit() {
	b.findUnseen()
	if runtime.GOOS != "linux" || !b.policy.Confined() || !b.misleadsGit() {
		return
	}
	dir, _ := HelperDir(b.policy)
	guard, programs := b.follow(filepath.Join(dir, "zuno-guard")).File, b.gitPrograms()
	if guard.Info == nil || len(programs) == 0 {
		return
	}
	b.Mounts = append(b.Mounts, b.GitView())
	for _, git := range programs {
		b.Mounts = append(b.Mounts,
			Mount{Kind: mount.Readable, Target: wire.GitPrograms + git.Path, Source: git},
			Mount{Kind: mount.Readable, Target: git.Path, Source: guard})
	}
	b.StandsInForGit = true
}

// findUnseen lists what Git would take for deleted, around a workspace below the top.
func (b *builder) findUnseen() {
	for _, dir := range b.dirsAbove {
		for _, entry := range b.List(dir) {
			if path := lookup.Join(dir, entry.Name()); !b.IsVisible(path) && !paths.Within(b.Workspace.Path, path) {
				b.unseen = append(b.unseen, path)
			}
		}
	}
	slices.Sort(b.unseen)
}

func (b *builder) misleadsGit() bool {
	if b.Git != nil || b.GitIsAbove || b.repository.IsDir() && b.follow(lookup.Join(b.repository.Path, "lfs")).IsDir() {
		return true
	}
	// A glob may match only later, and the stand-in cannot be added to a running sandbox.
	if slices.ContainsFunc(b.policy.HiddenPaths, func(path string) bool { return !filepath.IsAbs(path) || paths.Within(path, b.Workspace.Path) }) {
		return true
	}
	return slices.ContainsFunc(b.Mounts, func(m Mount) bool {
		if !b.masksWork(m) {
			return false
		}
		// These are filtered only while untracked, and so cannot look modified.
		name := filepath.Base(m.Target)
		return m.Kind == mount.Hidden || (name != ".npmrc" && !strings.HasPrefix(name, ".env"))
	})
}

// masksWork reports whether m puts something else in the place of one of the workspace's files.
func (l *Layout) masksWork(m Mount) bool {
	return (m.Kind == mount.Hidden || m.Kind == mount.Made) && m.IsPresent() && paths.Within(m.Target, l.Workspace.Path) &&
		!strings.Contains(m.Target[len(l.Workspace.Path):], "/.git/")
}

// Masks gives the size of what stands in for each of the workspace's masked paths, which count from its top.
func (l *Layout) Masks() map[string]int {
	masks := map[string]int{}
	for _, m := range l.Mounts {
		if l.masksWork(m) {
			masks[strings.TrimPrefix(m.Target, l.Workspace.Path+"/")] = len(m.Content)
		}
	}
	return masks
}

// GitView is the file that lists what a Git in the sandbox sees otherwise than the host's, or cannot change.
func (l *Layout) GitView() Mount {
	view := wire.GitView{Masked: slices.Clone(l.unseen)}
	for _, m := range l.Mounts {
		if l.masksWork(m) {
			view.Masked = append(view.Masked, m.Target)
		} else if m.Kind == mount.Protected || m.Kind == mount.Hidden {
			view.Protected = append(view.Protected, m.Target)
		}
	}
	for _, link := range l.Links {
		view.Protected = append(view.Protected, link.Path)
	}
	view.Protected = slices.DeleteFunc(view.Protected, func(path string) bool { return !l.IsWritable(path) })
	return Mount{Kind: mount.Made, Target: wire.GitViewFile, Content: view.Encode()}
}

// gitPrograms finds each installation's git, and the copy by which it calls itself.
// What has no such copy is a shim, which ends up at one that has.
func (b *builder) gitPrograms() (programs []File) {
	isShown := func(file File) bool {
		a := b.accessAt(file.Path)
		return file.Info != nil && file.Info.Mode().IsRegular() && filepath.Base(file.Path) == "git" && !a.replaced && !a.hidden && !a.inRoot
	}
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), "/usr/bin", "/usr/local/bin") {
		git := b.follow(filepath.Join(dir, "git")).File
		if !filepath.IsAbs(dir) || !isShown(git) {
			continue
		}
		for _, place := range [...]string{"../../lib/git-core/git", "../../libexec/git-core/git", "../../libexec/git/git"} {
			if core := b.follow(filepath.Join(git.Path, place)).File; isShown(core) {
				programs = append(programs, git, core)
			}
		}
	}
	slices.SortFunc(programs, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(programs, func(a, b File) bool { return a.Path == b.Path })
}

// WithStandIn is the mount to make from outside the sandbox.
func (m Mount) WithStandIn() Mount {
	if m.StandIn.Info == nil {
		return m
	}
	return Mount{Kind: mount.Protected, Target: m.Target, Source: m.StandIn}
}

// StandInLinks is where a running sandbox has each [Mount.StandIn], so that it can be
// mounted again. As a mount point directly in /dev, it cannot be moved.
const StandInLinks = "/dev/.zuno-links"

// privateConfigAt is the mount that again leads Git from the config file at path to its copy.
func (l *Layout) privateConfigAt(path string) (Mount, bool) {
	i := slices.IndexFunc(l.Mounts, func(m Mount) bool { return m.Target == path && m.StandIn.Info != nil })
	if i < 0 {
		return Mount{}, false
	}
	m := l.Mounts[i].WithStandIn()
	m.Source.Path = filepath.Join(StandInLinks, filepath.Base(m.Source.Path))
	return m, true
}
