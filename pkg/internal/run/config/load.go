package config

import (
	"cmp"
	"os"
	"path/filepath"

	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// Load merges every layer: the defaults, the config files, this process's
// variables, and line.
func Load(line flags.Line) (Config, error) {
	workspace, err := workspaceFrom(line)
	if err != nil {
		return Config{}, err
	}
	start, err := startDir(workspace)
	return load(line, workspace, findFiles(workspace, start, err))
}

// LoadAt is [Load] for work in dir, which is absolute and has no links in it. It
// stands for the current directory in finding the workspace and the project's
// files, but not in the paths of flags.
func LoadAt(line flags.Line, dir string) (Config, error) {
	workspace, err := workspaceFrom(line)
	if err != nil {
		return Config{}, err
	}
	if workspace == "" {
		workspace = paths.Workspace(dir)
	} else if root, _ := filepath.EvalSymlinks(workspace); root == "" || !paths.Within(dir, root) {
		return Config{}, policy.Errorf(policy.InvalidPath, "%s is not in the workspace, %s", dir, workspace).
			Hint("drop %s, so that each directory gets its own", workspaceFlag)
	}
	return load(line, workspace, findFiles(workspace, dir, nil))
}

func load(line flags.Line, workspace string, found *finder) (Config, error) {
	if found.err != nil {
		return Config{}, found.err
	}
	content, err := FromText(SourceContent, ContentVariable, os.Getenv(ContentVariable))
	if err != nil {
		return Config{}, err
	}
	variables, err := FromVariables(os.Getenv)
	if err != nil {
		return Config{}, err
	}
	c, err := mergeWithFlags(line, workspace, append(found.layers, content, variables)...)
	c.Files = found.files
	c.withholdKeys()
	c.Warnings = append(c.Warnings, unknownVariables(os.Environ())...)
	for _, file := range c.Files {
		switch {
		case file.Status == StatusForeign && file.Source == SourceManaged:
			c.Warnings = append(c.Warnings, file.Path+" is skipped: the Administrators group must own it and its directory")
		case file.Status != StatusRead:
		case file.Source == SourceProject:
			c.Policy.ProjectFiles = append(c.Policy.ProjectFiles, file.Path)
		case file.Source != SourceManaged || leavesManagedDir(file.Path):
			c.Policy.TrustedFiles = append(c.Policy.TrustedFiles, file.Path)
		}
	}
	return c, cmp.Or(err, c.checkReplay())
}

// leavesManagedDir reports whether path needs hiding of its own. The sandbox
// hides the managed directory in a way that suits the rest of /etc.
func leavesManagedDir(path string) bool {
	target, _ := filepath.EvalSymlinks(path)
	return !paths.Within(target, paths.ManagedDir())
}

// Locate returns the workspace, and where [Load] looks for files. It works when
// one of them is invalid, too.
func Locate(line flags.Line) (workspace string, files []File, err error) {
	if workspace, err = workspaceFrom(line); err != nil {
		return "", nil, err
	}
	start, err := startDir(workspace)
	files = findFiles(workspace, start, err).files
	if workspace != "" {
		return workspace, files, nil
	}
	here, err := paths.CurrentDir()
	return paths.Workspace(here), files, err
}
