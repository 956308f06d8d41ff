package layout

import (
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

func (b *builder) protectAll() error {
	for _, path := range b.policy.ProtectedPaths {
		file, err := b.configured("protected path", path)
		if err != nil {
			return err
		}
		b.Protected, b.frozen = append(b.Protected, file), append(b.frozen, file)
	}
	b.HasGit = b.resolve(filepath.Join(b.Workspace.Path, ".git")).Info != nil
	repository, found := b.ownRepository()
	if found {
		b.Shown = append(b.Shown, repository)
	}
	if len(b.roots) == 0 {
		return nil
	}
	if found && b.policy.GitWrite {
		if b.policy.RootsAreFinal && b.policy.Confined() && !holds(b.roots, repository.Path) {
			return policy.Errorf(policy.InvalidPolicy, "Git's metadata, %s, is outside the writable roots that managed policy allows", repository.Path).
				Hint("work in a clone that holds its own .git directory, or ask this machine's administrator")
		}
		b.grantGit(repository)
	}
	for _, root := range b.roots {
		if root.IsDir() {
			b.protect(filepath.Join(root.Path, ".zuno"))
			b.protect(filepath.Join(root.Path, ".agents"))
			b.protectCheckout(root.Path, map[string]bool{})
		}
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
		b.protect(filepath.Join(dir, program))
	}
	return nil
}

// protect covers a path that Zuno chose itself, if it exists, and watches the
// links on the way to it. A link is the repository's word, so it can take write
// access from part of the workspace, never from all of it.
func (b *builder) protect(path string) File {
	if found := b.resolve(path); b.Git != nil && len(found.links) == 0 && paths.Within(found.Path, b.Git.Repository.Path) {
		return found.File
	}
	return b.protectEvenInGit(path)
}

func (b *builder) protectEvenInGit(path string) File {
	found := b.resolve(path)
	b.Links = append(b.Links, found.links...)
	if found.Info != nil && holds(b.roots, found.Path) && !paths.Within(b.Workspace.Path, found.Path) {
		b.Protected = append(b.Protected, found.File)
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

// Reserved returns the paths that would be protected if they existed.
func (l *Layout) Reserved() (paths []string) {
	for _, root := range append([]File{l.Workspace}, l.Writable...) {
		for _, name := range [...]string{".git", ".zuno", ".agents"} {
			paths = append(paths, filepath.Join(root.Path, name))
		}
	}
	return paths
}

// IsReserved reports whether path is in one of them.
func (l *Layout) IsReserved(path string) bool {
	return slices.ContainsFunc(l.Reserved(), func(reserved string) bool {
		// What does not exist has no spelling of its own yet.
		return paths.Within(path, reserved) || (onMac && paths.Within(fold(path), fold(reserved)))
	})
}

// fold goes by way of upper case, where the long s meets the ordinary one.
func fold(path string) string { return strings.ToLower(strings.ToUpper(path)) }

// IsOpenToWrites reports whether path lies below something that commands may
// write to, so that only a read-only mount can stop them there.
func (l *Layout) IsOpenToWrites(path string) bool {
	return l.IsWritable(path) || l.isReplaced(path) || paths.Within(path, "/dev") || paths.Within(path, l.Cache.Path)
}
