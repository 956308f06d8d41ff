package toolchain

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/notes"
)

const (
	// maxScripts bounds the scripts of one directory whose first line is read at each start.
	maxScripts = 64
	// maxScript is the size from which a script is an installer.
	maxScript = 1 << 20
	// manyPrograms is the number from which a directory's survey is kept in a note.
	manyPrograms = 8
)

// survey is what a directory of programs holds. A name has no slash, so slashes join names.
type survey struct {
	// scripts starts with one for each interpreter.
	scripts string
	// shells are all the shell scripts, in which people leave credentials.
	shells string
	routes []route
}

// route is the links that lead through the same directories.
type route struct {
	names string
	dirs  []string
}

// search follows the links in a directory of programs, and the scripts' first lines.
func (f *Finder) search(dir lookup.File, by trust) {
	if f.searched[dir.Path] {
		return
	}
	f.searched[dir.Path] = true
	f.view.Watch(dir.Path)
	// Other scripts name the system's interpreters, or the manager's.
	s := f.survey(dir, f.view.IsPrivate(dir.Path) && f.managerOf(dir.Path) < 0)
	for name := range strings.FieldsFuncSeq(s.scripts, isSlash) {
		f.program(interpreterIn(firstLine(lookup.Join(dir.Path, name))), by)
	}
	for name := range strings.FieldsFuncSeq(s.shells, isSlash) {
		if script := f.view.Follow(lookup.Join(dir.Path, name)); script.Info != nil && script.Info.Size() <= maxScript {
			f.view.FilterScript(script.File)
		}
	}
	for _, r := range s.routes {
		// A mount for each would cost far more than one for their own directory of programs.
		if to := r.dirs[len(r.dirs)-1]; by == users && len(r.dirs) == 1 && strings.Count(r.names, "/") >= 2*manyPrograms && filepath.Base(to) == "bin" && f.view.IsPrivate(to) {
			f.directory(f.view.Follow(to), by)
		}
		for name := range strings.FieldsFuncSeq(r.names, isSlash) {
			f.program(lookup.Join(dir.Path, name), by)
			if !slices.ContainsFunc(r.dirs, func(dir string) bool { return f.view.IsPrivate(dir) && !f.view.IsShown(dir) }) {
				break // the others need nothing more
			}
		}
	}
}

func isSlash(r rune) bool { return r == '/' }

// survey reads a large directory only when it has changed, or one that its links lead through.
func (f *Finder) survey(dir lookup.File, withScripts bool) (s survey) {
	subject := "links in " + dir.Path
	if withScripts {
		subject = "programs in " + dir.Path
	}
	if note, found := notes.Read(subject, dir.Version()); found {
		if noted, isCurrent := f.decode(note); isCurrent {
			return noted
		}
	}
	entries := lookup.List(dir.Path)
	var firsts, repeats, interpreters, ways []string
	links := map[string][]string{}
	for _, entry := range entries {
		name, path := entry.Name(), lookup.Join(dir.Path, entry.Name())
		if entry.Type() == fs.ModeSymlink {
			way := wayOf(f.view.Follow(path))
			if links[way] = append(links[way], name); len(links[way]) == 1 {
				ways = append(ways, way)
			}
		} else if entry.Type().IsRegular() && withScripts {
			line := firstLine(path)
			if isShell(line) || filepath.Ext(name) == ".sh" {
				s.shells += "/" + name
			}
			if interpreter := interpreterIn(line); slices.Contains(interpreters, interpreter) {
				repeats = append(repeats, name)
			} else if interpreter != "" {
				interpreters, firsts = append(interpreters, interpreter), append(firsts, name)
			}
		}
	}
	s.scripts = strings.Join(append(firsts, repeats[:min(len(repeats), max(maxScripts-len(firsts), 0))]...), "/")
	for _, way := range ways {
		s.routes = append(s.routes, route{strings.Join(links[way], "/"), strings.Split(way, "\x00")})
	}
	if len(entries) >= manyPrograms {
		if note, isSettled := f.encode(s); isSettled {
			notes.Write(subject, dir.Version(), note)
		}
	}
	return s
}

// wayOf joins the directories that a link leads through, after its own.
func wayOf(found lookup.Found) (way string) {
	for _, link := range found.Links[min(1, len(found.Links)):] {
		way += filepath.Dir(link.Path) + "\x00"
	}
	return way + filepath.Dir(found.Path)
}

// version is that of a directory, or "" if it has only just changed.
func (f *Finder) version(dir string) string {
	if found := f.view.Follow(dir); found.Info != nil {
		return found.Version()
	}
	return "missing"
}

// encode gives the two lists of scripts and then each route, with two NULs between them. A route
// is its names, and then each directory and its version, with one NUL between them.
func (f *Finder) encode(s survey) (note string, isSettled bool) {
	parts := []string{s.scripts + "//" + s.shells}
	for _, r := range s.routes {
		fields := []string{r.names}
		for _, dir := range r.dirs {
			fields = append(fields, dir, f.version(dir))
		}
		if slices.Contains(fields, "") {
			return "", false
		}
		parts = append(parts, strings.Join(fields, "\x00"))
	}
	return strings.Join(parts, "\x00\x00"), true
}

func (f *Finder) decode(note string) (s survey, isCurrent bool) {
	parts := strings.Split(note, "\x00\x00")
	for _, part := range parts[1:] {
		fields := strings.Split(part, "\x00")
		r := route{names: fields[0]}
		for pair := range slices.Chunk(fields[1:], 2) {
			if f.version(pair[0]) != pair[len(pair)-1] {
				return survey{}, false
			}
			r.dirs = append(r.dirs, pair[0])
		}
		s.routes = append(s.routes, r)
	}
	s.scripts, s.shells, _ = strings.Cut(parts[0], "//")
	return s, true
}

// firstLine returns the words after a script's "#!".
func firstLine(script string) []string {
	first, _, _ := strings.Cut(lookup.ReadStart(script, 256), "\n")
	if line, isScript := strings.CutPrefix(first, "#!"); isScript {
		return strings.Fields(line)
	}
	return nil
}

// interpreterIn is the program that a first line names, or "".
func interpreterIn(line []string) string {
	if len(line) > 0 && filepath.IsAbs(line[0]) {
		return line[0]
	}
	return ""
}

func isShell(line []string) bool {
	return slices.ContainsFunc(line, func(word string) bool {
		return slices.Contains([]string{"sh", "bash", "dash", "zsh", "ksh", "fish"}, filepath.Base(word))
	})
}
