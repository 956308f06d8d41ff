package trace

import (
	"cmp"
	"path"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
)

// PathTable is all that the gate knows about a system's paths, written with
// forward slashes. Wiping a critical directory, or one above it, is catastrophic;
// removing something below it is not.
type PathTable struct {
	System      []string // critical
	HomeParents []string // each directory in these is somebody's home, and critical
	RootHome    string
	Credentials []string // critical, and counted from a home directory
	DeviceDir   string
	Disks       []string // how the names of block devices start
	// RootAliases lead back to the root.
	RootAliases []string

	// FromNative and ToNative convert from and to the system's own spelling. They
	// are nil where that is the same. ToNative gives "" for a path that is on no drive.
	FromNative func(s *State, written string) string
	ToNative   func(file string) string
}

var unixPaths = PathTable{
	System: []string{
		"/bin", "/boot", "/dev", "/etc", "/etc/ssh", "/lib", "/lib32", "/lib64", "/opt", "/proc", "/sbin", "/srv", "/sys",
		"/usr", "/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local", "/usr/sbin", "/usr/share",
		"/var", "/var/lib", "/var/lib/dpkg", "/var/lib/rpm", "/home", "/nix/store",
		"/Applications", "/Library", "/System", "/Users", "/private/etc", "/private/var",
		"/System/Library", "/System/Applications", "/System/Volumes/Data", "/Library/Keychains", "/private/var/db", "/Volumes",
	},
	HomeParents: []string{"/home", "/Users"},
	RootHome:    "/root",
	Credentials: []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store",
		".config/gh", ".config/gcloud", ".local/share/keyrings", "Library/Keychains",
	},
	DeviceDir: "/dev/",
	Disks: []string{
		"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "loop", "nbd", "rbd", "zd", "dasd", "mtdblock",
		"mapper/", "disk", "rdisk", "block/", "zvol/", "root",
	},
	RootAliases: []string{"/proc/self/root", "/proc/1/root"},
}

// HomeOf guesses a user's home directory.
func (t *PathTable) HomeOf(user string) string {
	if user == "root" {
		return t.RootHome
	}
	return t.HomeParents[0] + "/" + user
}

// Chdir follows a change of directory.
func (s *State) Chdir(to argv.Field) {
	const longestPath = 4096
	dir := s.Abs(to.Text)
	if to.Pattern != "" || len(dir) > longestPath {
		dir = argv.Unknown
	}
	s.Set("OLDPWD", s.Dir())
	s.Set(DirVariable, dir)
}

// Abs makes a path absolute and clean, or unknown. It follows no links.
func (s *State) Abs(file string) string {
	if s.Paths.FromNative != nil {
		file = s.Paths.FromNative(s, file)
	}
	return resolveIn(s.Dir(), file)
}

func resolveIn(dir, file string) string {
	if !path.IsAbs(file) {
		file = dir + "/" + file
	}
	if !argv.Known(file) {
		return argv.Unknown
	}
	return path.Clean(file)
}

// HostPath spells a resolved path for the file system.
func (s *State) HostPath(file string) string {
	if s.Paths.ToNative != nil && argv.Known(file) {
		return s.Paths.ToNative(file)
	}
	return file
}

// Display spells a path of the table for a message.
func (s *State) Display(file string) string { return cmp.Or(s.HostPath(file), file) }

// foldCase takes the letter case out of a path, where it means nothing.
func (s *State) foldCase(file string) string {
	if s.Windows {
		return strings.ToLower(file)
	}
	return file
}
