package explain

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// namedDenials needs no output: it looks for what only the host has among the
// command's directory, its program, and the words of its arguments.
func (f *Failure) namedDenials() (denials []policy.Denial) {
	named := []string{f.Start.Dir}
	if program := f.program(); program != "" {
		first, _, _ := strings.Cut(lookup.ReadSmall(program), "\n")
		if named = append(named, program); strings.HasPrefix(first, "#!") {
			named = append(named, strings.Fields(first[2:])...)
		}
	}
	for _, arg := range f.Start.Args[1:] {
		named = append(named, arg)
		for word := range strings.FieldsFuncSeq(arg, func(r rune) bool { return strings.ContainsRune(" \t\n\"'`;&|<>()=:,", r) }) {
			if len(named) > maxSuspects {
				break
			}
			named = append(named, word)
		}
	}
	for _, path := range named[:min(len(named), maxSuspects)] {
		if len(path) > 4096 || path == "" {
			continue
		}
		for _, home := range [...]string{"~/", "$HOME/", "${HOME}/"} {
			if rest, ok := strings.CutPrefix(path, home); ok {
				path = lookup.Join(paths.Home(), rest)
			}
		}
		found := lookup.Follow(lookup.Join(f.Start.Dir, path))
		if denial, ok := f.readDenial(found); ok {
			denials = append(denials, denial)
		} else if f.isHostsSocket(found.File) {
			denials = append(denials, likely(hostSocketDenial(found.Path)))
		}
	}
	return denials
}

// isHostsSocket reports whether file is a socket that a flag could open. One in a
// writable root may be the command's own.
func (f *Failure) isHostsSocket(file layout.File) bool {
	l, path := f.Layout, file.Path
	return file.Info != nil && file.Info.Mode().Type() == fs.ModeSocket && !l.IsWritable(path) && !l.HasSocket(path) && !l.IsHidden(path) && writable(path)
}

// program is the file that the host would have run, or "".
func (f *Failure) program() string {
	name := f.Start.Args[0]
	if strings.Contains(name, "/") {
		return lookup.Join(f.Start.Dir, name)
	}
	for _, entry := range f.Start.Env {
		if list, ok := strings.CutPrefix(entry, "PATH="); ok {
			for _, dir := range filepath.SplitList(list) {
				if info, err := os.Stat(lookup.Join(lookup.Join(f.Start.Dir, dir), name)); err == nil && info.Mode().IsRegular() {
					return lookup.Join(lookup.Join(f.Start.Dir, dir), name)
				}
			}
		}
	}
	return ""
}

// readDenial is for a file or directory of the host's that a private place keeps out of sight.
func (f *Failure) readDenial(found lookup.Found) (policy.Denial, bool) {
	l, path := f.Layout, found.Path
	if found.Info == nil || found.Info.Mode()&(fs.ModeSocket|fs.ModeDevice) != 0 || l.IsHidden(path) || paths.Within(l.Workspace.Path, path) || path == l.Home.Path {
		return policy.Denial{}, false
	}
	missing := func(path string) bool {
		return l.IsPrivate(path) && !l.HasLink(path) && !l.IsVisible(path) && (!l.InHome(path) || !lookup.Exists(l.Home.KeptAt(path)))
	}
	// --read also shows the links on the way.
	if i := slices.IndexFunc(found.Links, func(link lookup.Link) bool { return missing(link.Path) }); i >= 0 {
		path = found.Links[i].Path
	} else if !missing(path) {
		return policy.Denial{}, false
	}
	return likely(f.readRemedy(path).deny("find", path)), true
}

func (f *Failure) readRemedy(path string) remedy {
	if f.isBroad(path) {
		return advise("it is a private place that holds much else; show only what is needed, as in --read " + shellparse.Quote(path+"/NAME"))
	}
	return allowWith("--read", path).after("it is in a private place; ")
}

// NewInHome describes a name that a command made at the top of the private home,
// where its author may take it to be in the real one.
func NewInHome(home layout.Home, name string, isDir bool) string {
	path := filepath.Join(home.Path, name)
	where := "and is thrown away with it"
	if kept := home.KeptAt(path); kept != "" {
		where = "and is really at " + kept
	}
	advice := "to write to your own home, " + allowWith("--write", path).text
	if !isDir && !lookup.Exists(path) {
		advice = "to write to your own home, create the file first, then " + allowWith("--write", path).text
	}
	return path + " was made in the sandbox's private home, " + where + "; " + advice
}
