// Package configfile finds, reads and edits config files, and describes them in
// JSON Schema. [Load] merges them with the variables and flags.
//
// It is apart from package config so that the helper programs, which take only
// flags, link none of it.
package configfile

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/providers"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// Load merges every layer: the defaults, the config files, this process's
// variables, and line.
func Load(line flags.Line) (config.Config, error) {
	workspace, err := namedWorkspace(line)
	if err != nil {
		return config.Config{}, err
	}
	start, err := startDir(workspace)
	where := placesOf(workspace, start, err)
	_, byFlag := line.Last(config.WorkspaceFlag)
	where.implied, where.pinned = workspace == "", workspace != "" && !byFlag
	return load(line, where)
}

// namedWorkspace is the one that line or the environment names, or "".
func namedWorkspace(line flags.Line) (string, error) {
	workspace, err := config.WorkspaceFrom(line)
	pinned := os.Getenv(config.WorkspaceVariable)
	if workspace != "" || err != nil || pinned == "" {
		return workspace, err
	}
	if !filepath.IsAbs(pinned) && pinned[0] != '~' {
		return "", policy.Errorf(policy.InvalidConfig, "%s is %s, which would change with the current directory", config.WorkspaceVariable, flags.Quote(pinned)).
			Hint("give an absolute path")
	}
	return config.ExpandPath(pinned, config.Origin{Source: config.SourceFlag, Name: config.WorkspaceVariable})
}

// LoadAt is [Load] for work in dir, which is absolute and has no links in it. It
// stands for the current directory in finding the workspace and the project's
// files, but not in the paths of flags.
func LoadAt(line flags.Line, dir string) (config.Config, error) {
	workspace, err := namedWorkspace(line)
	if err != nil {
		return config.Config{}, err
	}
	implied := workspace == ""
	if implied {
		workspace = paths.Workspace(dir)
	} else if root, _ := filepath.EvalSymlinks(workspace); root == "" || !paths.Within(dir, root) {
		return config.Config{}, policy.Errorf(policy.InvalidPath, "%s is not in the workspace, %s", dir, workspace).
			Hint("drop %s and %s, so that each directory gets its own", config.WorkspaceFlag, config.WorkspaceVariable)
	}
	where := placesOf(workspace, dir, nil)
	where.implied = implied
	return load(line, where)
}

func load(line flags.Line, where places) (config.Config, error) {
	where.profile, where.profileFrom = config.ChosenProfile(line)
	where.realWorkspace = sync.OnceValue(where.findWorkspace)
	found := where.findFiles()
	layers, err := found.withUnfiled(where)
	if err != nil {
		return config.Config{}, err
	}
	variables, err := config.FromVariables(os.Getenv)
	if err != nil {
		return config.Config{}, err
	}
	c, err := config.MergeWithFlags(line, where.workspace, append(layers, variables)...)
	err = cmp.Or(err, addFiles(&c, found.files))
	c.Policy.WorkspaceImplied, c.Policy.StartHere = where.implied, where.pinned
	first := c
	c.Loader = loader{places: where, first: &first, layers: found.layers}
	return c, err
}

// addFiles completes a merged config with what follows from its files.
func addFiles(c *config.Config, files []config.File) error {
	c.Files = files
	providers.WithholdKeys(c)
	c.Warnings = append(c.Warnings, config.UnknownVariables(os.Environ())...)
	for _, file := range c.Files {
		switch {
		case file.Status == config.StatusForeign && file.Source == config.SourceManaged:
			c.Warnings = append(c.Warnings, file.Path+" is skipped: the Administrators group must own it and its directory")
		case file.Status != config.StatusRead:
		case file.Source == config.SourceProject:
			c.Policy.ProjectFiles = append(c.Policy.ProjectFiles, file.Path)
		case file.Source != config.SourceManaged || leavesManagedDir(file.Path):
			c.Policy.TrustedFiles = append(c.Policy.TrustedFiles, file.Path)
		}
	}
	return providers.Check(c)
}

// leavesManagedDir reports whether path needs hiding of its own. The sandbox
// hides the managed directory in a way that suits the rest of /etc.
func leavesManagedDir(path string) bool {
	target, _ := filepath.EvalSymlinks(path)
	return !paths.Within(target, paths.ManagedDir())
}

// Locate returns the workspace, and where [Load] looks for files. It works when
// one of them is invalid, too.
func Locate(line flags.Line) (workspace string, files []config.File, err error) {
	if workspace, err = namedWorkspace(line); err != nil {
		return "", nil, err
	}
	start, err := startDir(workspace)
	files = placesOf(workspace, start, err).findFiles().files
	if workspace != "" {
		return workspace, files, nil
	}
	here, err := paths.CurrentDir()
	return paths.Workspace(here), files, err
}
