package trace

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
)

// segments splits an argument into glob patterns, one for each level from the
// root. It reports false if the argument is not a known path.
func (s *State) segments(target argv.Field) ([]string, bool) {
	pattern := target.Pattern
	if pattern == "" {
		pattern = argv.Escape(target.Text, argv.Special)
	}
	if s.Windows {
		if pattern = s.foldCase(s.Abs(target.Text)); target.Pattern == "" {
			pattern = argv.Escape(pattern, argv.Special)
		}
	}
	if pattern = resolveIn(argv.Escape(s.Dir(), argv.Special), pattern); target.Text == "" || !argv.Known(pattern) {
		return nil, false
	}
	for _, alias := range s.Paths.RootAliases {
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

// Reach says how much an operation takes of the directory that it is given.
type Reach uint8

// The reaches.
const (
	FilesOnly  Reach = iota // none of it, unless a glob names the files
	WholeTree               // everything below it
	SystemTree              // the same, but only system directories count
)

// criticalDir describes the critical directory that an operation on target would wipe, or is "".
func (s *State) criticalDir(target argv.Field, how Reach) string {
	segments, ok := s.segments(target)
	if !ok {
		return ""
	}
	wipes := func(segments []string, dir string) bool {
		rest, reached, ok := descend(segments, dir)
		if !ok || slices.ContainsFunc(rest, func(segment string) bool { return !matchesAll(segment) }) {
			return false
		}
		return how != FilesOnly || reached && len(rest) > 0
	}
	if wipes(segments, "/") && len(segments) < 2 {
		return "the whole file system"
	}
	if s.Windows && len(segments) > 0 && s.Paths.ToNative("/"+segments[0]) != "" && wipes(segments, segments[0]) {
		return "the drive " + s.Paths.ToNative("/"+segments[0])
	}
	for _, dir := range s.Paths.System {
		// Taking ownership of /usr/local or /opt is common advice, and a home is not the system's.
		if wipes(segments, dir) && (how != SystemTree || !argv.OneOf(dir, "/usr/local /opt /srv") && (len(segments) < 2 || !slices.Contains(s.Paths.HomeParents, dir))) {
			return "the system directory " + s.Display(dir)
		}
	}
	if how == SystemTree {
		return ""
	}
	homes := []string{s.foldCase(s.Home), s.Paths.RootHome}
	for _, parent := range s.Paths.HomeParents {
		if rest, _, _ := descend(segments, parent); len(rest) > 0 && !strings.ContainsAny(rest[0], argv.Special) {
			homes = append(homes, parent+"/"+rest[0])
		}
	}
	for _, home := range homes {
		if wipes(segments, home) {
			return "the home directory " + argv.Quote(s.Display(home))
		}
		rest, _, _ := descend(segments, home)
		for _, dir := range s.Paths.Credentials {
			if len(rest) > 0 && wipes(rest, dir) {
				return "the credential directory ~/" + dir
			}
		}
	}
	return ""
}

// IsDisk reports whether target names a block device, here or on a usual machine.
func (s *State) IsDisk(target argv.Field) bool {
	head, _, _ := strings.Cut(target.Text, argv.Unknown)
	file := s.foldCase(s.Abs(head))
	name, ok := strings.CutPrefix(file, s.Paths.DeviceDir)
	if !ok || head == "" {
		return false
	}
	for _, disk := range s.Paths.Disks {
		if strings.HasPrefix(name+"/", disk) || target.Pattern != "" && matchesName(name, disk+"a") {
			return true
		}
	}
	info, err := os.Stat(file)
	return err == nil && info.Mode().Type() == fs.ModeDevice
}
