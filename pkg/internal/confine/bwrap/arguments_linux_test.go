package bwrap

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/policy"
)

func at(kind mount.Kind, path string, mode fs.FileMode) layout.Mount {
	info, _ := fstest.MapFS{"f": {Mode: mode}}.Stat("f")
	return layout.Mount{Kind: kind, Target: path, Source: layout.File{Path: path, Info: info}}
}

func TestArgumentsFollowTheList(t *testing.T) {
	knownHosts, made := at(mount.Readable, "/d/hosts", 0), at(mount.Made, "/w/.env", 0o640)
	knownHosts.Target = "/h/.ssh/known_hosts"
	got := strings.Join(mountArguments([]layout.Mount{
		at(mount.Pin, "/w/a", fs.ModeDir), at(mount.Device, "/dev/kvm", fs.ModeDevice), at(mount.Hidden, "/h/.netrc", 0), at(mount.Hidden, "/h/.ssh", fs.ModeDir), knownHosts,
		at(mount.Temporary, "/tmp", fs.ModeDir), at(mount.Writable, "/w", fs.ModeDir), made, at(mount.Protected, "/w/a/b", 0),
	}, false), " ")
	want := "--ro-bind / / --tmpfs /w/a --dev /dev --proc /proc --remount-ro /proc --dev-bind /dev/kvm /dev/kvm " +
		"--perms 0444 --ro-bind-data " + strconv.Itoa(firstExtraFD) + " /h/.netrc --tmpfs /h/.ssh --ro-bind /d/hosts /h/.ssh/known_hosts " +
		"--perms 1777 --tmpfs /tmp --bind /w /w --perms 0640 --ro-bind-data " + strconv.Itoa(firstExtraFD+1) + " /w/.env --ro-bind /w/a/b /w/a/b --remount-ro /h/.ssh"
	if got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestArgumentsKeepWithinTheLaunchersLimit(t *testing.T) {
	const bwrapLimit = 9000
	costliest := slices.Repeat([]layout.Mount{at(mount.Hidden, "/f", 0)}, maxArgumentMounts)
	if count := len(namespaces(policy.NetworkDeny)) + len(mountArguments(costliest, false)); count >= bwrapLimit {
		t.Errorf("%d arguments", count)
	}
}

func TestLaunchersReportIsRead(t *testing.T) {
	const report = "{\n    \"child-pid\": 41,\n    \"mnt-namespace\": 4026532243\n}\n"
	for name, want := range map[string]uint64{"child-pid": 41, "mnt-namespace": 4026532243, "absent": 0} {
		if got := numberIn(report, name); got != want {
			t.Errorf("%s: got %d", name, got)
		}
	}
}
