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

// Reader reads Git's files. Its zero value reads each afresh.
type Reader struct {
	resolver *lookup.Resolver
	// dirs are the answers of [Reader.Subdirectories] and [Reader.ModuleDirs].
	dirs map[search][]string
}

type search struct {
	dir       string
	ofModules bool
}

// Once returns a reader that reads each file once, by way of resolver.
func Once(resolver *lookup.Resolver) Reader { return Reader{resolver, map[search][]string{}} }

// Follow looks a path up.
func (r Reader) Follow(path string) lookup.Found {
	if found, ok := r.recall(path); ok {
		return found
	}
	return lookup.Follow(path)
}

// recall fails for a path behind a lock, which may have been opened since.
func (r Reader) recall(path string) (found lookup.Found, ok bool) {
	if r.resolver == nil {
		return found, false
	}
	found = r.resolver.Follow(path)
	return found, !os.IsPermission(found.Err)
}

// Text is [lookup.ReadSmall].
func (r Reader) Text(path string) string {
	if _, ok := r.recall(path); !ok {
		return lookup.ReadSmall(path)
	}
	text, _ := r.resolver.Read(path)
	return text
}

// Plain returns all of a small, regular file that is not a link.
func (r Reader) Plain(path string) (text string, ok bool) {
	if found, ok := r.recall(path); ok && len(found.Links) == 0 {
		return r.resolver.Read(path)
	}
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	if text = lookup.ReadSmall(path); int64(len(text)) != info.Size() {
		return "", false
	}
	return text, true
}

// Pointer reads a file that holds prefix and a path, which counts from dir.
func (r Reader) Pointer(file, prefix, dir string) string {
	path, ok := strings.CutPrefix(strings.TrimRight(r.Text(file), "\r\n"), prefix)
	if !ok || path == "" || len(path) > maxPath {
		return ""
	}
	return lookup.Join(dir, path)
}

// Subdirectories leaves out links.
func (r Reader) Subdirectories(dir string) []string { return r.list(search{dir, false}) }

// ModuleDirs lists the submodules' Git directories below a repository's "modules".
func (r Reader) ModuleDirs(dir string) []string { return r.list(search{dir, true}) }

func (r Reader) list(l search) []string {
	dirs, known := r.dirs[l]
	if found, ok := r.recall(l.dir); known || (ok && !found.IsDir()) {
		return dirs
	}
	if l.ofModules {
		dirs = modulesBelow(l.dir, 0)
	} else {
		dirs = subdirectories(l.dir)
	}
	if r.dirs != nil {
		r.dirs[l] = dirs
	}
	return dirs
}

func subdirectories(dir string) (paths []string) {
	for _, entry := range lookup.List(dir) {
		if entry.IsDir() {
			paths = append(paths, lookup.Join(dir, entry.Name()))
		}
	}
	return paths
}

func modulesBelow(dir string, depth int) (modules []string) {
	for _, sub := range subdirectories(dir) {
		if lookup.Exists(lookup.Join(sub, "HEAD")) {
			modules = append(modules, sub)
		} else if depth < maxModuleDepth {
			modules = append(modules, modulesBelow(sub, depth+1)...)
		}
	}
	return modules
}
