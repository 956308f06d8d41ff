package layout

import (
	"path/filepath"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// checkDotDirectory refuses to take a tool's settings for a project. An agent that
// has Zuno as its shell can choose the directory in which a command starts.
func (b *builder) checkDotDirectory() error {
	workspace := b.Workspace.Path
	if b.policy.Workspace != "" && !b.policy.WorkspaceImplied {
		return nil
	}
	for _, home := range b.homes {
		if paths.Within(workspace, home) && strings.HasPrefix(workspace[len(home):], string(filepath.Separator)+".") && !b.isWorkTree(workspace) {
			return policy.Errorf(policy.InvalidPolicy, "%s is in a dot-directory of your home, where programs keep settings that they run, and is no Git work tree", workspace).
				Hint("if it is a project, name it: --workspace %s", workspace).
				Hint("or run without writing: --sandbox read-only")
		}
	}
	return nil
}

func (b *builder) isWorkTree(dir string) bool {
	dotGit := b.follow(lookup.Join(dir, ".git"))
	return dotGit.Info != nil && (!dotGit.IsDir() || b.follow(lookup.Join(dotGit.Path, "HEAD")).Info != nil)
}

// isLinkedIn reports whether the user has linked Zuno's config directory into the
// workspace, as with a repository of dotfiles. It can then be hidden like any other.
func (b *builder) isLinkedIn(config lookup.Found) bool {
	if _, planted := b.plantedLink(config); planted != nil || len(config.Links) == 0 {
		return false
	}
	// The last link must lead into the workspace, and not to a home that holds it.
	last := b.follow(config.Links[len(config.Links)-1].Path)
	return paths.Within(last.Path, b.Workspace.Path) && config.Path != b.Workspace.Path && b.follow(filepath.Dir(config.Path)).IsDir()
}

// guardConfigDir also covers the files that the directory's own links lead to.
func (b *builder) guardConfigDir(dir File) {
	if b.guard(dir.Path); dir.Info == nil {
		b.Guards.AbsentConfig = dir.Path
	}
	for _, name := range [...]string{"zuno.json", "zuno.jsonc"} {
		if file := b.follow(lookup.Join(dir.Path, name)); len(file.Links) > 0 {
			b.guard(lookup.Join(dir.Path, name))
		}
	}
}
