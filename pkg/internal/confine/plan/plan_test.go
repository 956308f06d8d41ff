//go:build unix

package plan

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"zuno/pkg/policy"
)

func mustPlan(t *testing.T, planner *Planner, p policy.Policy, c Command) Plan {
	t.Helper()
	planned, err := planner.Plan(p, c)
	if err != nil {
		t.Fatal(err)
	}
	return planned
}

func TestNobodyCanChangeAPlan(t *testing.T) {
	c := Command{Args: []string{"ls"}, Env: []string{"A=1"}}
	planned := mustPlan(t, new(Planner), policy.Policy{Workspace: t.TempDir()}, c)
	c.Args[0], c.Env[0], planned.Args()[0], planned.Env()[0] = "x", "x", "x", "x"
	derived := planned.WithGitWrite().WithArgs([]string{"git"})
	if planned.Args()[0] != "ls" || planned.Env()[0] != "A=1" || planned.Policy().GitWrite {
		t.Errorf("it became %+v", planned)
	}
	if derived.Args()[0] != "git" || !derived.Policy().GitWrite || derived.Dir() != planned.Dir() {
		t.Errorf("derived %+v", derived)
	}
}

func TestAScrubIsReusedOnlyForTheSamePolicyAndVariables(t *testing.T) {
	var planner Planner
	env := []string{"A=1", "NPM_TOKEN=made-up-value"}
	want := func(p policy.Policy, kept ...string) {
		t.Helper()
		if got := mustPlan(t, &planner, p, Command{Env: env}).Env(); !slices.Equal(got, kept) {
			t.Errorf("under %v: got %q, want %q", p.Grants(), got, kept)
		}
	}
	want(policy.Policy{PassEnv: []string{"NPM_*"}}, env...)
	want(policy.Policy{}, "A=1")
	want(policy.Policy{Mode: policy.DangerFullAccess}, env...)
	want(policy.Policy{}, "A=1")
	env[0] = "A=3"
	want(policy.Policy{}, "A=3")
}

func TestTheDirectoryIsTheRealOneUnderALinkedWorkspace(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.MkdirAll(root+"/deep/work/sub", 0o700)
	}
	if err == nil {
		err = os.Symlink("deep/work", root+"/link")
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ current, dir, want string }{
		{"/deep/work/sub", "", "/deep/work/sub"},
		{"/deep", "", "/deep/work"},
		{"/deep/work/sub", "..", "/deep"},
	} {
		t.Chdir(root + c.current)
		if got := mustPlan(t, new(Planner), policy.Policy{Workspace: root + "/link"}, Command{Dir: c.dir}).Dir(); got != root+c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
