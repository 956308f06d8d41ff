package bwrap

import (
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

const hostDevice, hostInode = 7, 9

func hostFile(path string, mode fs.FileMode) layout.File {
	info, _ := fstest.MapFS{"f": {Mode: mode, Sys: &syscall.Stat_t{Dev: hostDevice, Ino: hostInode}}}.Stat("f")
	return layout.File{Path: path, Info: info}
}

func hostDirs(paths ...string) (dirs []layout.File) {
	for _, path := range paths {
		dirs = append(dirs, hostFile(path, fs.ModeDir))
	}
	return dirs
}

func TestCompileOrdersMounts(t *testing.T) {
	ssh := layout.Layout{
		Hidden:     []layout.Hidden{{File: hostFile("/h/.ssh", fs.ModeDir)}},
		Revealed:   []layout.Revealed{{Source: hostFile("/d/hosts", 0), At: "/h/.ssh/known_hosts"}},
		Unreadable: []string{"/h/.ssh"},
	}
	for name, c := range map[string]struct {
		layout   layout.Layout
		landlock bool
		want     string
	}{
		"outer before inner": {
			layout: layout.Layout{Private: hostDirs("/tmp", "/var/tmp"), Writable: hostDirs("/tmp/r/w", "/var"), Shown: hostDirs("/tmp/r")},
			want:   "--perms 1777 --tmpfs /tmp --ro-bind /tmp/r /tmp/r --bind /tmp/r/w /tmp/r/w --bind /var /var --perms 1777 --tmpfs /var/tmp",
		},
		"pins go under their root": {
			layout: layout.Layout{Writable: hostDirs("/v", "/w"), Protected: hostDirs("/w/a/b/c"), Pinned: hostDirs("/w/a/b", "/w/a")},
			want:   "--bind /v /v --tmpfs /w/a/b --tmpfs /w/a --bind /w /w --ro-bind /w/a/b/c /w/a/b/c",
		},
		"pins in a private directory need the host's": {
			layout: layout.Layout{Private: hostDirs("/tmp"), Writable: hostDirs("/tmp/w"), Pinned: hostDirs("/tmp/w/a")},
			want:   "--perms 1777 --tmpfs /tmp --ro-bind /tmp/w /tmp/w --tmpfs /tmp/w/a --bind /tmp/w /tmp/w",
		},
		"each masked file has a descriptor": {
			layout: layout.Layout{Hidden: []layout.Hidden{{File: hostFile("/h/.netrc", 0), Blank: true}, {File: hostFile("/w/.env", 0)}}},
			want: "--perms 0400 --ro-bind-data " + strconv.Itoa(firstBlankFD) + " /h/.netrc " +
				"--perms 0000 --ro-bind-data " + strconv.Itoa(firstBlankFD+1) + " /w/.env",
		},
		"Landlock keeps a mask read-only": {layout: ssh, landlock: true, want: "--tmpfs /h/.ssh --ro-bind /d/hosts /h/.ssh/known_hosts"},
		"or else a remount does":          {layout: ssh, want: "--tmpfs /h/.ssh --ro-bind /d/hosts /h/.ssh/known_hosts --remount-ro /h/.ssh"},
		"as it must in a writable root": {
			layout:   layout.Layout{Writable: hostDirs("/w"), Hidden: []layout.Hidden{{File: hostFile("/w/keys", fs.ModeDir)}}},
			landlock: true, want: "--bind /w /w --tmpfs /w/keys --remount-ro /w/keys",
		},
	} {
		plan, err := compile(&c.layout, c.landlock)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(plan.args, " "); got != c.want || plan.blanks != strings.Count(got, "--ro-bind-data") {
			t.Errorf("%s: %d blanks\n got %s\nwant %s", name, plan.blanks, got, c.want)
		}
	}
}

func TestCompileAsksForEveryMountToBeConfirmed(t *testing.T) {
	plan, err := compile(&layout.Layout{
		Private: hostDirs("/tmp"), Shown: hostDirs("/tmp/r"), Writable: hostDirs("/w"), Protected: hostDirs("/w/a/b"), Pinned: hostDirs("/w/a"),
		Hidden:   []layout.Hidden{{File: hostFile("/h", fs.ModeDir)}},
		Revealed: []layout.Revealed{{Source: hostFile("/d", 0), At: "/h/f"}},
	}, true)
	if err != nil {
		t.Fatal(err)
	}
	for path, kind := range map[string]wire.MountKind{
		"/tmp": wire.MountPrivate, "/tmp/r": wire.MountReadOnly, "/w": wire.MountWritable, "/w/a/b": wire.MountReadOnly,
		"/w/a": wire.MountPin, "/h": wire.MountMask, "/h/f": wire.MountRevealed,
	} {
		if !slices.Contains(plan.mounts, wire.Mount{Kind: kind, Path: path, Device: hostDevice, Inode: hostInode}) {
			t.Errorf("%s is not in %v", path, plan.mounts)
		}
	}
}

func TestCompileKeepsWithinTheLaunchersArguments(t *testing.T) {
	const bwrapLimit = 9000
	costliest := layout.Hidden{File: hostFile("/f", 0)}
	plan, err := compile(&layout.Layout{Hidden: slices.Repeat([]layout.Hidden{costliest}, maxMounts)}, false)
	if err != nil || len(isolation(policy.NetworkDeny))+len(plan.args) >= bwrapLimit {
		t.Errorf("at the limit: too many arguments, or %v", err)
	}
	_, err = compile(&layout.Layout{Hidden: slices.Repeat([]layout.Hidden{costliest}, maxMounts+1)}, false)
	if err == nil || policy.AsError(err).Code != policy.UnsupportedPolicy {
		t.Errorf("past the limit: %v", err)
	}
}
