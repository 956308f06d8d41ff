// Package credentials knows where programs keep their secrets.
package credentials

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// Paths lists the places that p hides, whether or not they exist.
func Paths(p policy.Policy, homes []string) []string {
	strict := p.Credentials == policy.CredentialsStrict
	list := append(make([]string, 0, 200), containerCredentials[:]...)
	add := func(dir string, names []string) {
		if filepath.IsAbs(dir) {
			for _, name := range names {
				list = append(list, lookup.Join(dir, name))
			}
		}
	}
	for _, home := range homes {
		if strict {
			add(home, toolCredentials[:])
		}
		add(home, homeCredentials[:])
		if runtime.GOOS == "darwin" {
			add(lookup.Join(home, "Library"), libraryCredentials[:])
			add(lookup.Join(home, "Library/Application Support"), applicationCredentials[:])
			add(home, []string{".zsh_sessions", ".bash_sessions"})
		}
		add(lookup.Join(home, ".config"), configCredentials[:])
		add(lookup.Join(home, ".local/share"), dataCredentials[:])
	}
	addWindowsCredentials(add)
	if runtime.GOOS == "darwin" {
		list = append(list, macCredentials[:]...)
	}
	add(os.Getenv("XDG_CONFIG_HOME"), configCredentials[:])
	add(os.Getenv("XDG_DATA_HOME"), dataCredentials[:])
	for _, moved := range movedCredentials {
		if (strict || !moved.tool) && (moved.name != "" || !secret.Passed(moved.variable, p)) {
			for _, path := range filepath.SplitList(os.Getenv(moved.variable)) {
				add(path, []string{moved.name})
			}
		}
	}
	return list
}

// Standard lists the places that the standard setting shows.
func Standard(homes []string) (list []string) {
	for _, home := range homes {
		for _, name := range toolCredentials {
			list = append(list, lookup.Join(home, name))
		}
	}
	for _, moved := range movedCredentials {
		if moved.tool {
			list = append(list, filepath.SplitList(os.Getenv(moved.variable))...)
		}
	}
	return list
}

// System lists the places that only root can read.
func System() []string { return systemCredentials[:] }

// ShownByStandard reports whether the standard setting would show path.
func ShownByStandard(path string) bool {
	return slices.ContainsFunc(toolCredentials[:], func(name string) bool { return paths.Within(path, lookup.Join(paths.Home(), name)) })
}

// IsOftenReplaced reports whether a file's program replaces it all the time.
func IsOftenReplaced(path string) bool { return slices.Contains(oftenReplaced[:], filepath.Base(path)) }
