package doctor

import (
	"os"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// StandInWorkspace gives p an empty project if doctor was only started in or above
// the home directory, which says nothing of the host. The caller calls remove.
func StandInWorkspace(p *policy.Policy, host Host) (notes Checklist, remove func()) {
	workspace, err := layout.Workspace(*p)
	// Podman makes a project the home, which is a fault to explain.
	if err != nil || p.Workspace != "" && !p.WorkspaceImplied || p.Mode != policy.WorkspaceWrite || !p.Confined() || host.Container == Podman ||
		!paths.Within(lookup.Follow(paths.Home()).Path, lookup.Follow(workspace).Path) {
		return nil, func() {}
	}
	project, err := os.MkdirTemp("", "zuno-doctor-")
	if err != nil {
		return nil, func() {}
	}
	p.Workspace = project
	return Checklist{{
		Level: Note, Topic: "workspace", Text: workspace + " is too much to make writable, so an empty project was checked; start commands in a project's directory",
	}}, func() { _ = os.RemoveAll(project) }
}
