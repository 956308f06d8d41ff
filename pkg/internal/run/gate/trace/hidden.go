package trace

import (
	"path"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
)

// CheckHidden notes the first argument that names a hidden path, alone or as in
// --file=PATH, @PATH or file://PATH.
func (s *State) CheckHidden(args ...argv.Field) {
	if s.hidden == nil {
		return
	}
	for _, arg := range args {
		names := []string{arg.Text}
		if i := strings.IndexAny(arg.Text, "=@:"); i >= 0 {
			names = append(names, strings.TrimPrefix(arg.Text[i+1:], "@"))
		}
		if argv.IsOption(arg.Text) {
			names = append(names, arg.Text[2:])
		}
		// Listing directories is slow, so only a shallow glob is expanded.
		const listingCost = 4 << 10
		if segments, ok := s.segments(arg); ok && arg.Pattern != "" && wildLevels(segments) <= 2 && s.Spend(listingCost) {
			matches, _ := filepath.Glob(s.HostPath("/" + strings.Join(segments, "/"))) // a bad pattern matches nothing
			names = append(names, matches...)
		}
		for _, name := range names {
			if head, _, computed := strings.Cut(name, argv.Unknown); computed {
				name, _ = path.Split(head)
			}
			if strings.HasPrefix(name, "~/") { // many programs expand it themselves
				name = s.Home + name[1:]
			}
			if file := s.HostPath(s.Abs(name)); s.HiddenPath == "" && name != "" && file != "" && argv.Known(file) && s.hidden(filepath.FromSlash(file)) {
				s.HiddenPath = file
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
