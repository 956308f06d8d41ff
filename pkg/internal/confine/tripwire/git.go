package tripwire

import (
	"os"
	"path/filepath"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
)

// checkControls moves aside each control that the command added.
func checkControls(g *layout.GitGrant) (reports []string) {
	known := make(map[string]bool, len(g.Controls))
	for _, path := range g.Controls {
		known[path] = true
	}
	gitfiles.WalkControls(g.Repository.Path, func(path string) {
		if known[path] || isPlainWorktree(g, path) {
			return
		}
		report := path + " appeared during the command, and could make git run a program: "
		switch aside, err := setAside(path); {
		case err != nil:
			report += "remove it yourself, since Zuno could not (" + err.Error() + ")"
		case aside == "":
			report += "it was removed"
		default:
			report += "it was moved to " + aside
		}
		reports = append(reports, report)
	})
	return reports
}

// isPlainWorktree spares the commondir that `git worktree add` writes.
func isPlainWorktree(g *layout.GitGrant, path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && filepath.Base(path) == "commondir" &&
		filepath.Dir(filepath.Dir(path)) == lookup.Join(g.Repository.Path, "worktrees") && lookup.ReadSmall(path) == "../..\n"
}
