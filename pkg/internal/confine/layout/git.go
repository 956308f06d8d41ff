package layout

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"zuno/pkg/internal/sys/paths"
)

// Everything here reads files that a repository or an earlier command wrote.
// What they say can protect a path, but shows or grants one only if a file out
// of their reach agrees.
const (
	maxGitFile = 1 << 20
	// maxModuleDepth bounds the slashes in a submodule's name.
	maxModuleDepth = 16
	// maxValues bounds the paths taken from one file, each of which can lead
	// through many links. It is more than a sandbox can have mounts.
	maxValues = 2048
	maxPath   = 4096
)

// protectCheckout protects the Git metadata of the work tree at dir, and of its
// submodules and linked worktrees.
func (b *builder) protectCheckout(dir string, seen map[string]bool) {
	dotGit := b.protect(from(dir, ".git"))
	if dotGit.Info == nil || seen[dotGit.Path] {
		return
	}
	seen[dotGit.Path] = true
	gitDir := dotGit
	if !dotGit.IsDir() {
		gitDir = b.protect(pointer(dotGit.Path, "gitdir: ", dir))
	}
	b.protectGitDir(gitDir, seen)
	// This also finds a submodule that keeps its repository inside itself.
	for _, path := range configValues(b.resolve(from(dir, ".gitmodules")).Path, "path") {
		b.protectNested(from(dir, path), seen)
	}
}

func (b *builder) protectNested(path string, seen map[string]bool) {
	if dir := b.resolve(path); dir.IsDir() && holds(b.roots, dir.Path) {
		b.protectCheckout(dir.Path, seen)
	}
}

func (b *builder) protectGitDir(gitDir File, seen map[string]bool) {
	key := gitDir.Path + "/"
	if !gitDir.IsDir() || seen[key] {
		return
	}
	seen[key] = true
	if common := pointer(from(gitDir.Path, "commondir"), "", gitDir.Path); common != "" {
		b.protectGitDir(b.protect(common), seen)
	}
	for _, worktree := range subdirectories(b.resolve(from(gitDir.Path, "worktrees")).Path) {
		if dotGit := pointer(from(worktree, "gitdir"), "", worktree); dotGit != "" {
			b.protectNested(filepath.Dir(dotGit), seen)
		}
	}
	// A command can edit .gitmodules, but not these.
	for _, module := range moduleDirs(b.resolve(from(gitDir.Path, "modules")).Path, 0) {
		for _, checkout := range configValues(from(module, "config"), "worktree") {
			b.protectNested(from(module, checkout), seen)
		}
	}
}

func moduleDirs(dir string, depth int) (modules []string) {
	for _, sub := range subdirectories(dir) {
		if _, err := os.Lstat(from(sub, "HEAD")); err == nil {
			modules = append(modules, sub)
		} else if depth < maxModuleDepth {
			modules = append(modules, moduleDirs(sub, depth+1)...)
		}
	}
	return modules
}

// ownRepository finds the workspace's repository. A pointer file could name any
// directory, so one that it leads to counts only if that points back here.
func (b *builder) ownRepository() (File, bool) {
	workspace := b.Workspace.Path
	dotGit := b.resolve(from(workspace, ".git"))
	if dotGit.Info == nil || len(dotGit.links) > 0 {
		return File{}, false
	}
	if dotGit.IsDir() {
		return dotGit.File, true
	}
	gitDir := b.resolve(pointer(dotGit.Path, "gitdir: ", workspace)).File
	if !gitDir.IsDir() {
		return File{}, false
	}
	var repository File
	if parent := filepath.Dir(gitDir.Path); filepath.Base(parent) == "worktrees" &&
		b.resolve(pointer(from(gitDir.Path, "gitdir"), "", gitDir.Path)).Path == dotGit.Path {
		repository = b.resolve(filepath.Dir(parent)).File
	} else if slices.ContainsFunc(configValues(from(gitDir.Path, "config"), "worktree"), func(checkout string) bool {
		return b.resolve(from(gitDir.Path, checkout)).Path == workspace
	}) {
		repository = gitDir
	}
	// A command could have written the pointer back where it can write.
	reach := append([]File{b.Workspace}, b.roots...)
	return repository, repository.IsDir() && exists(from(repository.Path, "HEAD")) && b.resolve(from(repository.Path, "objects")).IsDir() &&
		!paths.Within(workspace, repository.Path) && (!holds(reach, gitDir.Path) || holds(reach, repository.Path))
}

// pointer reads a file that holds prefix and a path, which counts from dir.
func pointer(file, prefix, dir string) string {
	path, ok := strings.CutPrefix(strings.TrimRight(readSmall(file), "\r\n"), prefix)
	if !ok || path == "" || len(path) > maxPath {
		return ""
	}
	return from(dir, path)
}

// configValues lists a key's values in every section of a Git config file.
func configValues(file, key string) (values []string) {
	for line := range strings.Lines(readSmall(file)) {
		name, value, _ := strings.Cut(line, "=")
		if value = strings.TrimSpace(value); !strings.EqualFold(strings.TrimSpace(name), key) || value == "" || len(value) > maxPath {
			continue
		}
		if unquoted, err := strconv.Unquote(`"` + strings.Trim(value, `"`) + `"`); err == nil {
			value = unquoted
		}
		if values = append(values, value); len(values) == maxValues {
			break
		}
	}
	return values
}

// readSmall returns "" for anything but a regular file: a FIFO must not block.
// Nor must a link to one of the kernel's files, which all claim to be empty.
func readSmall(path string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return ""
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, maxGitFile))
	return string(text)
}

func subdirectories(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, from(dir, entry.Name()))
		}
	}
	return paths
}
