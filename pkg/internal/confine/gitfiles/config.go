package gitfiles

import (
	"os"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
)

// maxIncludes bounds the files that one config leads to.
const maxIncludes = 256

// Config is what some config files say, with all that they include.
type Config struct {
	// Entries are in the order in which Git reads them.
	Entries []Entry
	// Includes are the included files as spelt, but absolute, whether they exist or not.
	Includes []string
}

// Load reads config files, any of which may be missing or faulty. It follows every
// includeIf, since a condition that fails now may hold later.
func (r Reader) Load(home string, files ...string) Config {
	var c Config
	seen := map[string]bool{}
	var read func(file string)
	read = func(file string) {
		for _, e := range r.Read(file) {
			c.Entries = append(c.Entries, e)
			if !e.IsInclude() || len(seen) == maxIncludes {
				continue
			}
			dir, _ := filepath.Split(file)
			if path := ExpandPath(e.Value, home, dir); path != "" && !seen[path] {
				seen[path], c.Includes = true, append(c.Includes, path)
				read(path)
			}
		}
	}
	for _, file := range files {
		read(file)
	}
	return c
}

// Read returns the entries of one file, as far as it is valid.
func (r Reader) Read(file string) []Entry {
	entries, _ := Parse(r.Text(file))
	return entries
}

// IsInclude reports whether e's value names another config file.
func (e Entry) IsInclude() bool {
	return e.Is("include", "path") || (e.Section == "includeif" && e.Name == "path")
}

// Paths lists the values of section.name, in any subsection, that could be paths.
func Paths(entries []Entry, section, name string) (values []string) {
	for _, e := range entries {
		if e.Section == section && e.Name == name && e.Value != "" && len(e.Value) <= maxPath && len(values) < maxValues {
			values = append(values, e.Value)
		}
	}
	return values
}

// ExpandPath makes a path in a config file absolute, or returns "". A relative one counts from dir.
func ExpandPath(value, home, dir string) string {
	if value == "" || len(value) > maxPath || strings.HasPrefix(value, "%(prefix)/") {
		return ""
	}
	rest, inHome := strings.CutPrefix(value, "~")
	if !inHome {
		return lookup.Join(dir, value)
	}
	name, rest, _ := strings.Cut(rest, "/")
	if name != "" {
		home = paths.HomeOf(name)
	}
	if home == "" {
		return ""
	}
	return home + "/" + rest
}

// UserFiles lists the config files that Git reads before a repository's own, whether they exist or not.
func UserFiles(home string) []string {
	files := []string{"/etc/gitconfig"}
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		files = append(files, lookup.Join(dir, "git/config"))
	} else if home != "" {
		files = append(files, lookup.Join(home, ".config/git/config"))
	}
	if home != "" {
		files = append(files, lookup.Join(home, ".gitconfig"))
	}
	// The user's other shells may lack these variables, so they add to the list.
	for _, variable := range [...]string{"GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL"} {
		if file := os.Getenv(variable); filepath.IsAbs(file) {
			files = append(files, file)
		}
	}
	return files
}
