// Package gitfiles reads a repository's own files. It never runs git, which would
// run whatever the repository's config names.
package gitfiles

import (
	"os"
	"strings"

	"zuno/pkg/internal/sys/lookup"
)

const (
	// maxModuleDepth bounds the slashes in a submodule's name.
	maxModuleDepth = 16
	// maxValues bounds the paths taken from one file, each of which can lead
	// through many links.
	maxValues = 2048
	maxPath   = 4096
)

// Pointer reads a file that holds prefix and a path, which counts from dir.
func Pointer(file, prefix, dir string) string {
	path, ok := strings.CutPrefix(strings.TrimRight(lookup.ReadSmall(file), "\r\n"), prefix)
	if !ok || path == "" || len(path) > maxPath {
		return ""
	}
	return lookup.Join(dir, path)
}

// Subdirectories leaves out links.
func Subdirectories(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() {
			paths = append(paths, lookup.Join(dir, entry.Name()))
		}
	}
	return paths
}

// ModuleDirs lists the submodules' Git directories below a repository's "modules".
func ModuleDirs(dir string) []string { return modulesBelow(dir, 0) }

func modulesBelow(dir string, depth int) (modules []string) {
	for _, sub := range Subdirectories(dir) {
		if _, err := os.Lstat(lookup.Join(sub, "HEAD")); err == nil {
			modules = append(modules, sub)
		} else if depth < maxModuleDepth {
			modules = append(modules, modulesBelow(sub, depth+1)...)
		}
	}
	return modules
}
