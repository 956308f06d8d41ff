package layout

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/confine/toolchain"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// builder collects a policy's claims.
type builder struct {
	*Layout
	policy policy.Policy
	// roots are the writable ones as granted, before any is overruled.
	roots []File
	// missingRoots are those that [Open] makes.
	missingRoots []string
	// repository is the workspace's own.
	repository File
	// host says where the user's tools keep their downloads.
	host             home.Host
	toolchains       *toolchain.Finder
	workspaceIsShown bool
	// dirsAbove lead from the workspace up to the top of a checkout that is private.
	dirsAbove []string
	// settingsDirs are the agents' and editors' directories that exist.
	settingsDirs []string
	// screens counts the files screened so far, and the two lists say what else is to be.
	screens int
	scripts []File
	gitDirs []string
}

// Resolve checks p's paths and lays them out.
func Resolve(p policy.Policy) (*Layout, error) { return ResolveFor(p, Command{}) }

// ResolveFor is [Resolve] with a command's own toolchains.
func ResolveFor(p policy.Policy, c Command) (*Layout, error) {
	b, err := collect(p, c)
	if err != nil {
		return nil, err
	}
	b.finish()
	return b.Layout, nil
}

// finish follows the last claim.
func (b *builder) finish() {
	if b.Home.Path != "" {
		b.splitAroundCredentials(b.tree.nearest(b.Home.Path), false)
	}
	if b.policy.Confined() {
		b.sealWays()
	}
	b.settle()
	b.standInForGit()
}

func collect(p policy.Policy, c Command) (*builder, error) {
	b := &builder{Layout: &Layout{readAt: time.Now(), keep: keeper(p)}, policy: p}
	b.files = gitfiles.Once(&b.resolver)
	account, others := paths.AccountHomes()
	for _, home := range [...]string{paths.Home(), account} {
		if path := b.follow(home).Path; path != "" && !slices.Contains(b.homes, path) {
			b.homes = append(b.homes, path)
		}
	}
	if err := b.claimRoots(); err != nil {
		return nil, err
	}
	b.hideMissingHome()
	b.claimPrivate(others)
	b.showWorkspace()
	if err := b.claimDraft(); err != nil {
		return nil, err
	}
	b.showAll(c)
	if err := errors.Join(b.protectAll(), b.hideAll(), b.claimGlobs(), b.shareSockets(), b.shareDevices()); err != nil {
		return nil, err
	}
	b.screenAll(c)
	b.fitSSH()
	if hidden := b.tree.claimOver(mount.Hidden, b.Workspace.Path); hidden != nil && p.Confined() {
		return nil, policy.Errorf(policy.InvalidPolicy, "the workspace, %s, is hidden by %s", b.Workspace.Path, hidden.Target).
			Hint("work in another directory, or hide something narrower")
	}
	b.freeWorktrees()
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
	return lookup.Join(dir, p.Workspace), nil
}

func (b *builder) follow(path string) lookup.Found { return b.resolver.Follow(path) }

// claim asks for a mount. Its target is where its source is, unless it says otherwise.
func (b *builder) claim(m Mount) {
	if m.Target == "" {
		m.Target = m.Source.Path
	}
	// A way through "missing/.." ends at a path that does exist, and whose own claims must count.
	if m.Target == "" || (!m.IsPresent() && b.follow(m.Target).Info != nil) {
		return
	}
	if n := b.tree.insert(m.Target); n.claimOf(m.Kind) == nil {
		n.claims = append(n.claims, m)
	}
}

// keepLinks has tripwires watch the links on the way to a protected or hidden path.
func (b *builder) keepLinks(links []lookup.Link) {
	for _, link := range links {
		if n := b.tree.insert(link.Path); !n.isLink {
			n.isLink, b.Links = true, append(b.Links, link)
		}
	}
}

// configured looks up a path that the policy names, which must be sound.
func (b *builder) configured(role, path string) (File, error) {
	if path == "" || strings.ContainsRune(path, 0) {
		return File{}, policy.Errorf(policy.InvalidPath, "%s %q is not a path", role, path).Hint("give a path that exists")
	}
	found := b.follow(lookup.Join(b.Workspace.Path, path))
	if found.Info == nil && (role != writableRoot || !b.canBeMade(found)) {
		cause := found.Err
		if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
			cause = pathError.Err
		}
		return File{}, policy.Errorf(policy.InvalidPath, "%s %s: %v", role, path, cause).
			Hint("create it first, correct its spelling, or leave it out")
	}
	if link, root := b.plantedLink(found); root != nil && b.policy.Confined() {
		return File{}, policy.Errorf(policy.InvalidPath, "%s %s passes through the link %s, which a command could have planted in %s", role, path, link, root.Target).
			Hint("if you trust where it leads, name that: %s", found.Path)
	}
	return found.File, nil
}

// claimConfigured makes one kind of claim on each of a setting's paths.
func (b *builder) claimConfigured(kind mount.Kind, role string, list []string) error {
	for _, path := range list {
		file, err := b.configured(role, path)
		if err != nil {
			return err
		}
		b.claim(Mount{Kind: kind, Source: file, Configured: true, Lasting: kind == mount.Hidden})
	}
	return nil
}

// plantedLink finds a link on the way that a command could have made, and the root that it is in.
func (b *builder) plantedLink(found lookup.Found) (link string, root *Mount) {
	for _, link := range found.Links {
		if root := b.tree.claimOver(mount.Writable, link.Path); root != nil {
			return link.Path, root
		}
	}
	return "", nil
}
