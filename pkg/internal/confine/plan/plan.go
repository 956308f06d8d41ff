// Package plan works out, once, what is to run: the policy, the workspace, the
// starting directory, the environment and the argv. The gates, the audit log and
// the launch all read the same [Plan], so what is judged is what runs.
package plan

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// Command is what a caller asks to run.
type Command struct {
	Args []string
	// Dir is absolute, or counts from the workspace. If empty, it is [StartingDir].
	Dir string
	// Env may hold secrets. If nil, it is this process's.
	Env []string
}

// Plan is a command under a policy. It cannot be changed, only derived from.
type Plan struct {
	policy    policy.Policy
	dir       string
	args, env []string
}

// Policy has an absolute Workspace. Like every policy, it is never modified.
func (p Plan) Policy() policy.Policy { return p.policy }

// Workspace is absolute.
func (p Plan) Workspace() string { return p.policy.Workspace }

// Dir is the absolute directory in which the command starts.
func (p Plan) Dir() string { return p.dir }

// Args returns a copy of the program and its arguments.
func (p Plan) Args() []string { return slices.Clone(p.args) }

// Env returns a copy of the environment, which has no secrets but those that
// the policy passes. Package box adds the variables that Zuno sets.
func (p Plan) Env() []string { return slices.Clone(p.env) }

// WithGitWrite returns a plan that may write Git's metadata.
func (p Plan) WithGitWrite() Plan {
	p.policy.GitWrite = true
	return p
}

// WithoutPublishing returns a plan that leaves the host's ports to another sandbox.
func (p Plan) WithoutPublishing() Plan {
	p.policy = WithoutPublishing(p.policy)
	return p
}

// WithoutPublishing returns a policy with the same network, and no port on the host.
func WithoutPublishing(p policy.Policy) policy.Policy {
	network := p.EffectiveNetwork()
	if p.PublishPorts = nil; p.EffectiveNetwork() != network {
		p.Network = network
	}
	return p
}

// WithArgs returns a plan that runs another argv.
func (p Plan) WithArgs(args []string) Plan {
	p.args = slices.Clone(args)
	return p
}

// Planner makes plans. It remembers the last environment that it scrubbed, since
// most commands of a warm sandbox have the same one. The zero value is ready for
// concurrent use.
type Planner struct{ last atomic.Pointer[scrubbed] }

type scrubbed struct {
	policy      policy.Policy
	given, kept []string
}

// Plan works c out under p. It fails only if the workspace or directory cannot be named.
func (pl *Planner) Plan(p policy.Policy, c Command) (Plan, error) {
	var err error
	p.WorkspaceImplied = p.WorkspaceImplied || p.Workspace == ""
	if p.Workspace, err = layout.Workspace(p); err != nil {
		return Plan{}, err
	}
	if p.StartHere && c.Dir == "" {
		if c.Dir, err = paths.CurrentDir(); err != nil {
			return Plan{}, err
		}
	}
	if c.Env == nil {
		c.Env = os.Environ()
	}
	return Plan{policy: p, dir: directory(p.Workspace, c.Dir), args: slices.Clone(c.Args), env: pl.scrub(c.Env, p)}, nil
}

func (pl *Planner) scrub(given []string, p policy.Policy) []string {
	last := pl.last.Load()
	if last == nil || !slices.Equal(last.given, given) || !SamePolicy(last.policy, p) {
		last = &scrubbed{policy: p, given: slices.Clone(given)}
		last.kept, _ = secret.Scrub(given, p)
		pl.last.Store(last)
	}
	return last.kept
}

// SamePolicy reports whether two policies agree in every field. Lists that share
// their memory are not read, so their length costs nothing.
func SamePolicy(a, b policy.Policy) bool { return reflect.DeepEqual(&a, &b) }

func directory(workspace, dir string) string {
	switch {
	case dir == "":
		return StartingDir(workspace)
	case filepath.IsAbs(dir):
		return dir
	}
	return filepath.Join(withoutLinks(workspace), dir)
}

// StartingDir is the current directory if that is in the workspace, and otherwise
// the workspace. It has no links in it.
func StartingDir(workspace string) string {
	current, err := paths.CurrentDir()
	if err != nil {
		// A command meant for a removed subdirectory must not run at the top instead.
		former, _ := os.Readlink("/proc/self/cwd")
		current = strings.TrimSuffix(former, " (deleted)")
	}
	if paths.Within(current, workspace) {
		return current
	}
	if workspace = withoutLinks(workspace); paths.Within(current, workspace) {
		return current
	}
	return workspace
}

// StartingDirUnder is [StartingDir] for a policy that may keep commands where they are.
func StartingDirUnder(p policy.Policy, workspace string) string {
	if current, err := paths.CurrentDir(); err == nil && p.StartHere {
		return current
	}
	return StartingDir(workspace)
}

// withoutLinks leaves a path that it cannot follow for the layout to refuse.
func withoutLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
