//go:build vm

// Package vm holds the tests that change the kernel's own state. They run only
// in the guest of `make test-vm`, one at a time.
package vm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"zuno/pkg/tests/internal/harness"
	"zuno/pkg/tests/internal/runaway"
)

const (
	cgroupRoot = "/sys/fs/cgroup"
	confined   = "--sandbox-backend=auto"
	native     = "--sandbox-backend=native"
)

func TestMain(m *testing.M) {
	if arguments, _ := os.ReadFile("/proc/cmdline"); !strings.Contains(string(arguments), "zuno.guest") {
		fmt.Fprintln(os.Stderr, "these tests change cgroups and sysctls, so they run only under `make test-vm`")
		os.Exit(1)
	}
	os.Exit(harness.Main(m))
}

// scope is a cgroup that Zuno is started in.
type scope struct {
	*harness.World
	dir string
}

// newScope makes a cgroup as systemd would for Delegate=yes, with another
// process already in it.
func newScope(t *testing.T, user harness.User) scope {
	s := scope{World: harness.NewWorld(t, user)}
	s.Must(os.WriteFile(cgroupRoot+"/cgroup.subtree_control", []byte("+memory +pids"), 0))
	var err error
	s.dir, err = os.MkdirTemp(cgroupRoot, "scope-")
	s.Must(err)
	for _, name := range []string{".", "cgroup.procs", "cgroup.subtree_control"} {
		s.Own(filepath.Join(s.dir, name))
	}
	s.start("sleep", "300")
	return s
}

// start runs argv beside the scope's other processes, wherever they now are.
func (s scope) start(argv ...string) *harness.Process {
	dir := s.dir
	if s.Exists(dir + "/zuno-callers") {
		dir += "/zuno-callers"
	}
	cmd := s.Command(append([]string{"sh", "-ec", `echo $$ >"$0/cgroup.procs"; exec testaid as "$@"`, dir, fmt.Sprint(s.User.UID), fmt.Sprint(s.User.GID)}, argv...)...)
	cmd.SysProcAttr.Credential = nil
	return s.Start(cmd)
}

func (s scope) run(script string, flags ...string) *harness.Process {
	return s.start(append(append([]string{"zuno", "run"}, flags...), "--", "sh", "-c", script)...)
}

func (s scope) groups() []string {
	groups, err := filepath.Glob(s.dir + "/zuno-run-*")
	s.Must(err)
	return groups
}

func (s scope) wantGroups(count int) {
	s.T.Helper()
	if groups := s.groups(); len(groups) != count {
		s.T.Errorf("want %d cgroups, got %q", count, groups)
	}
}

func (s scope) wantLimitsHold(backend string) {
	t := s.T
	capabilities := harness.Decode[harness.Report](s.start("zuno", "debug", "sandbox").Wait()).Capabilities
	for _, name := range []harness.Capability{"memory_limit", "process_limit", "native_process_limit"} {
		if !capabilities.Has(t, name) {
			t.Errorf("the report does not promise %s: %+v", name, capabilities)
		}
	}
	s.run(runaway.Memory, backend).Wait().WantCode(0)
	s.Must(os.Remove(s.Path("survived")))
	result := s.run(runaway.Memory, backend, runaway.MemoryLimit).Wait().WantCode(137)
	if s.Exists("survived") || !strings.Contains(result.Stderr, "memory limit of 40M") {
		t.Errorf("want the tree ended, and a line that says why: %s", result)
	}
	runaway.WantChildren(s.World, s.run(runaway.Processes, backend), runaway.Unlimited)
	runaway.WantChildren(s.World, s.run(runaway.Processes, backend, runaway.ProcessLimit), runaway.Limited)
	s.wantGroups(0)
}

// This comes first, while the root cgroup has passed no controller on.
func TestRootCgroup(t *testing.T) {
	s := scope{harness.NewWorld(t, harness.User{}), cgroupRoot}
	s.run(runaway.Memory, runaway.MemoryLimit).Wait().WantCode(137).WantWarning("--memory")
	runaway.WantChildren(s.World, s.run(runaway.Processes, runaway.ProcessLimit), runaway.Limited).WantWarning("--pids")
	s.wantGroups(0)
}

func TestLimitsStopARunawayTree(t *testing.T) {
	for _, user := range []harness.User{{Name: "root"}, harness.OrdinaryUser()} {
		for name, backend := range map[string]string{"confined": confined, "native": native} {
			t.Run(user.Name+"/"+name, func(t *testing.T) { newScope(t, user).wantLimitsHold(backend) })
		}
	}
}

func TestFirstRunsInAScopeMayOverlap(t *testing.T) {
	s := newScope(t, harness.OrdinaryUser())
	s.start("sh", "-c", "for i in 1 2 3 4; do zuno run --memory=32M -- echo ran & done; wait").Wait().Want(0, strings.Repeat("ran\n", 4))
	s.wantGroups(0)
}

// The supervisor would be the largest process here, if it were in the cgroup.
func TestFilesInTmpCountAsMemory(t *testing.T) {
	s := newScope(t, harness.OrdinaryUser())
	s.run("head -c 32M /dev/zero >/tmp/file", "--memory=1M").Wait().WantCode(137).WantWarning("--memory")
	s.wantGroups(0)
}

// A container's root cgroup looks like the machine's, but may hold no processes.
func TestCgroupNamespace(t *testing.T) {
	s := newScope(t, harness.User{})
	const container = `umount /sys/fs/cgroup; mount -t cgroup2 -o nsdelegate cgroup /sys/fs/cgroup; zuno run "$0" -- sh -c "$1"`
	s.start("unshare", "--cgroup", "--mount", "sh", "-ec", container, runaway.MemoryLimit, runaway.Memory).Wait().WantCode(137).WantWarning("--memory")
	s.wantGroups(0)
}

func TestOuterLimitStillBinds(t *testing.T) {
	s := newScope(t, harness.OrdinaryUser())
	s.Must(os.WriteFile(s.dir+"/memory.max", []byte("48M"), 0))
	if result := s.run(runaway.Memory, "--memory=512M").Wait().WantCode(137); s.Exists("survived") {
		t.Errorf("the tree escaped its scope's limit: %s", result)
	}
}

func TestSandboxSeesOnlyItsOwnCgroup(t *testing.T) {
	s := newScope(t, harness.User{})
	const script = `cd /sys/fs/cgroup; find . -name cgroup.procs | wc -l
		cd ".$(cut -d: -f3 /proc/self/cgroup)"; (echo max >memory.max) 2>/dev/null; cat memory.max memory.swap.max pids.max; ls /proc/self/fd`
	s.run(script, "--memory=64M").Wait().Want(0, "1\n67108864\n0\n8192\n0\n1\n2\n3\n")
}

// A container's runtime may mount the hierarchy over itself, or a part of it again.
func TestHierarchyMountedTwice(t *testing.T) {
	s := newScope(t, harness.User{})
	const script = `mount --bind "$0" "$0"; zuno run --memory=64M -c 'test -d /dev/.zuno && find /sys/fs/cgroup -name memory.max -exec cat {} +'`
	for _, again := range []string{cgroupRoot, s.dir} {
		s.start("unshare", "--mount", "sh", "-ec", script, again).Wait().Want(0, "67108864\n")
	}
}

func TestOnlyStaleGroupsAreSwept(t *testing.T) {
	s := newScope(t, harness.OrdinaryUser())
	killed := s.run("echo up; exec sleep 30", runaway.MemoryLimit)
	killed.Expect("up\n")
	s.run("true", runaway.MemoryLimit).Wait().Want(0, "")
	s.wantGroups(1)
	killed.Signal(syscall.SIGKILL)
	killed.Wait()
	s.Eventually("the tree to end", func() bool { return s.Read(s.groups()[0]+"/cgroup.procs") == "" })
	s.run("true", runaway.MemoryLimit).Wait().Want(0, "")
	s.wantGroups(0)
}

func TestNoLimitChangesNoCgroup(t *testing.T) {
	s := newScope(t, harness.User{})
	s.run("cut -d: -f3 /proc/self/cgroup").Wait().Want(0, "/"+filepath.Base(s.dir)+"\n")
}

func TestOnlyDelegatedCgroupsAreUsed(t *testing.T) {
	s := newScope(t, harness.OrdinaryUser())
	s.Run("zuno", "run", runaway.MemoryLimit, "--", "echo", "ran").WantRefusal("unsupported_policy")
	s.wantGroups(0)
}
