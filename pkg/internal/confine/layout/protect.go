package layout

import (
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// reservedNames are protected at the top of each writable root, as .git is, even before they exist.
var reservedNames = [...]string{".zuno", ".agents"}

func (b *builder) protectAll() error {
	for _, path := range withoutGlobs(b.policy.ProtectedPaths) {
		if err := b.protectConfigured(path); err != nil {
			return err
		}
	}
	repository, found := b.ownRepository()
	if found && b.workspaceIsShown {
		b.claim(Mount{Kind: mount.Readable, Source: repository})
	}
	if len(b.roots) == 0 {
		return nil
	}
	if found && b.policy.GitWrite {
		if b.policy.RootsAreFinal && b.policy.Confined() && !b.inRoot(repository.Path) {
			return policy.Errorf(policy.InvalidPolicy, "Git's metadata, %s, is outside the writable roots that managed policy allows", repository.Path).
				Hint("work in a clone that holds its own .git directory, or ask this machine's administrator")
		}
		b.grantGit(repository)
	}
	for _, root := range b.roots {
		if !root.IsDir() {
			continue
		}
		for _, name := range reservedNames {
			b.guard(filepath.Join(root.Path, name))
		}
		// A new repository is judged by what is in it. What a dangling link would lead to is not.
		if dotGit := b.follow(filepath.Join(root.Path, ".git")); dotGit.Info == nil && len(dotGit.Links) > 0 {
			b.guard(filepath.Join(root.Path, ".git"))
		} else if dotGit.Info == nil {
			b.claim(Mount{Kind: mount.Protected, Source: dotGit.File})
		}
		b.protectCheckout(root.Path, map[string]bool{})
	}
	for _, path := range b.policy.ProjectFiles {
		b.protect(path)
	}
	dir, err := HelperDir(b.policy)
	if err != nil {
		return err
	}
	for _, program := range [...]string{"zuno", "zuno-shell", "zuno-guard", "zuno-probe"} {
		if runtime.GOOS == "windows" {
			program += ".exe"
		}
		b.guard(filepath.Join(dir, program))
	}
	b.guardHostRun()
	return nil
}

// protectConfigured protects a path that the policy names. One that is missing must not appear.
func (b *builder) protectConfigured(path string) error {
	found := b.follow(lookup.Join(b.Workspace.Path, path))
	if _, planted := b.plantedLink(found); path == "" || planted != nil || !errors.Is(found.Err, fs.ErrNotExist) {
		return b.claimConfigured(mount.Protected, "protected path", []string{path})
	}
	b.claim(Mount{Kind: mount.Protected, Source: found.File, Configured: true})
	b.guard(found.Path)
	return nil
}

// protect covers a path that Zuno chose itself, if it exists, and watches the
// links on the way to it. A link is the repository's word, so it can take write
// access from part of the workspace, never from all of it.
func (b *builder) protect(path string) File {
	if found := b.follow(path); b.InGrantedRepository(found.Path) && (len(found.Links) == 0 || found.Path == b.GitDir) {
		b.keepLinks(found.Links)
		return found.File
	}
	return b.protectEvenInGit(path)
}

func (b *builder) protectEvenInGit(path string) File {
	found := b.follow(path)
	b.keepLinks(found.Links)
	if found.Info != nil && b.inRoot(found.Path) && !paths.Within(b.Workspace.Path, found.Path) {
		b.claim(Mount{Kind: mount.Protected, Source: found.File})
	}
	return found.File
}

// HelperDir is where p's zuno-shell and zuno-guard are.
func HelperDir(p policy.Policy) (string, error) {
	if p.HelperDir != "" {
		return filepath.Abs(p.HelperDir)
	}
	return paths.ProgramDir()
}
