package gate

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// pathTable is all that the gate knows about a system's paths, written with
// forward slashes. Wiping a vital directory, or one above it, is catastrophic;
// removing something below it is not.
type pathTable struct {
	system      []string // vital
	homeParents []string // each directory in these is somebody's home, and vital
	rootHome    string
	credentials []string // vital, and counted from a home directory
	deviceDir   string
	disks       []string // how the names of block devices start
	programDirs []string // where a program is what its name says
	// rootAliases lead back to the root.
	rootAliases []string
}

var unixPaths = pathTable{
	system: []string{
		"/bin", "/boot", "/dev", "/etc", "/etc/ssh", "/lib", "/lib32", "/lib64", "/opt", "/proc", "/sbin", "/srv", "/sys",
		"/usr", "/usr/bin", "/usr/include", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/local", "/usr/sbin", "/usr/share",
		"/var", "/var/lib", "/var/lib/dpkg", "/var/lib/rpm", "/home", "/nix/store",
		"/Applications", "/Library", "/System", "/Users", "/private/etc", "/private/var",
		"/System/Library", "/System/Applications", "/System/Volumes/Data", "/Library/Keychains", "/private/var/db", "/Volumes",
	},
	homeParents: []string{"/home", "/Users"},
	rootHome:    "/root",
	credentials: []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".password-store",
		".config/gh", ".config/gcloud", ".local/share/keyrings", "Library/Keychains",
	},
	deviceDir: "/dev/",
	disks: []string{
		"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "md", "dm-", "loop", "nbd", "rbd", "zd", "dasd", "mtdblock",
		"mapper/", "disk", "rdisk", "block/", "zvol/", "root",
	},
	programDirs: []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"},
	rootAliases: []string{"/proc/self/root", "/proc/1/root"},
}

func (t *pathTable) homeOf(user string) string {
	if user == "root" {
		return t.rootHome
	}
	return t.homeParents[0] + "/" + user
}

// segments splits an argument into glob patterns, one for each level from the
// root. It reports false if the argument is not a known path.
func (r *reader) segments(target field) ([]string, bool) {
	pattern := target.pattern
	if pattern == "" {
		pattern = escape(target.text, special)
	}
	if r.windows {
		if pattern = r.fold(r.resolve(target.text)); target.pattern == "" {
			pattern = escape(pattern, special)
		}
	}
	if pattern = resolveIn(escape(r.dir(), special), pattern); target.text == "" || !known(pattern) {
		return nil, false
	}
	for _, alias := range r.paths.rootAliases {
		if rest, ok := strings.CutPrefix(pattern+"/", alias+"/"); ok {
			pattern = rest
		}
	}
	return levels(strings.ReplaceAll(pattern, "[!", "[^")), true
}

func levels(file string) []string {
	return strings.FieldsFunc(file, func(c rune) bool { return c == '/' })
}

// matchesAll reports whether a glob takes all, or all but a few, of a directory.
func matchesAll(segment string) bool {
	return strings.Contains(segment, "*") && strings.Trim(segment, "*?") == "" && strings.Count(segment, "?") < 2 ||
		strings.HasPrefix(segment, "!(") || segment == "[^.]*"
}

func matchesName(segment, name string) bool {
	if name[0] == '.' && segment[0] != '.' {
		return false
	}
	matched, _ := path.Match(segment, name) // a bad pattern matches nothing, as in a shell
	return matched || matchesAll(segment)
}

// descend matches segments against dir, level by level, until either runs out.
// It returns the segments left, and whether all of dir was matched.
func descend(segments []string, dir string) (rest []string, reached, ok bool) {
	for name := range strings.SplitSeq(dir, "/") {
		switch {
		case name == "":
		case len(segments) == 0:
			return nil, false, true
		case !matchesName(segments[0], name):
			return nil, false, false
		default:
			segments = segments[1:]
		}
	}
	return segments, true, true
}

// reach says how much an operation takes of the directory that it is given.
type reach uint8

const (
	filesOnly  reach = iota // none of it, unless a glob names the files
	wholeTree               // everything below it
	systemTree              // the same, but only system directories count
)

// vital describes the vital directory that an operation on target would wipe, or is "".
func (r *reader) vital(target field, how reach) string {
	segments, ok := r.segments(target)
	if !ok {
		return ""
	}
	wipes := func(segments []string, dir string) bool {
		rest, reached, ok := descend(segments, dir)
		if !ok || slices.ContainsFunc(rest, func(s string) bool { return !matchesAll(s) }) {
			return false
		}
		return how != filesOnly || reached && len(rest) > 0
	}
	if wipes(segments, "/") && len(segments) < 2 {
		return "the whole file system"
	}
	if r.windows && len(segments) > 0 && driveOf("/"+segments[0]) != "" && wipes(segments, segments[0]) {
		return "the drive " + toWindows("/"+segments[0])
	}
	for _, dir := range r.paths.system {
		// Taking ownership of /usr/local or /opt is common advice, and a home is not the system's.
		if wipes(segments, dir) && (how != systemTree || !among(dir, "/usr/local /opt /srv") && (len(segments) < 2 || !slices.Contains(r.paths.homeParents, dir))) {
			return "the system directory " + r.shown(dir)
		}
	}
	if how == systemTree {
		return ""
	}
	homes := []string{r.fold(r.home), r.paths.rootHome}
	for _, parent := range r.paths.homeParents {
		if rest, _, _ := descend(segments, parent); len(rest) > 0 && !strings.ContainsAny(rest[0], special) {
			homes = append(homes, parent+"/"+rest[0])
		}
	}
	for _, home := range homes {
		if wipes(segments, home) {
			return "the home directory " + show(r.shown(home))
		}
		rest, _, _ := descend(segments, home)
		for _, dir := range r.paths.credentials {
			if len(rest) > 0 && wipes(rest, dir) {
				return "the credential directory ~/" + dir
			}
		}
	}
	return ""
}

// isDisk reports whether target names a block device, here or on a usual machine.
func (r *reader) isDisk(target field) bool {
	head, _, _ := strings.Cut(target.text, unknown)
	file := r.fold(r.resolve(head))
	name, ok := strings.CutPrefix(file, r.paths.deviceDir)
	if !ok || head == "" {
		return false
	}
	for _, disk := range r.paths.disks {
		if strings.HasPrefix(name+"/", disk) || target.pattern != "" && matchesName(name, disk+"a") {
			return true
		}
	}
	info, err := os.Stat(file)
	return err == nil && info.Mode().Type() == fs.ModeDevice
}

// mention notes the first argument that names a hidden path, alone or as in
// --file=PATH, @PATH or file://PATH.
func (r *reader) mention(args ...field) {
	if r.hidden == nil {
		return
	}
	for _, arg := range args {
		names := []string{arg.text}
		if i := strings.IndexAny(arg.text, "=@:"); i >= 0 {
			names = append(names, strings.TrimPrefix(arg.text[i+1:], "@"))
		}
		if isOption(arg.text) {
			names = append(names, arg.text[2:])
		}
		// Listing directories is slow, so only a shallow glob is expanded.
		const listingCost = 4 << 10
		if segments, ok := r.segments(arg); ok && arg.pattern != "" && wildLevels(segments) <= 2 && r.afford(listingCost) {
			matches, _ := filepath.Glob(r.onHost("/" + strings.Join(segments, "/"))) // a bad pattern matches nothing
			names = append(names, matches...)
		}
		for _, name := range names {
			if head, _, computed := strings.Cut(name, unknown); computed {
				name, _ = path.Split(head)
			}
			if strings.HasPrefix(name, "~/") { // many programs expand it themselves
				name = r.home + name[1:]
			}
			if file := r.onHost(r.resolve(name)); r.hiddenPath == "" && name != "" && file != "" && known(file) && r.hidden(filepath.FromSlash(file)) {
				r.hiddenPath = file
			}
		}
	}
}

func wildLevels(segments []string) (n int) {
	for _, segment := range segments {
		if strings.ContainsAny(segment, "*?[") {
			n++
		}
	}
	return n
}
