package drafts

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/tree"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/patch"
)

// summary is what `diff --json` prints.
type summary struct {
	Draft   string  `json:"draft"`
	Changes []entry `json:"changes"`
	Ignored int     `json:"ignored"`
	// Conflicts are where the changes would take back the user's own.
	Conflicts []string `json:"conflicts,omitempty"`

	// ignoredRoots are the topmost of the ignored paths.
	ignoredRoots []string
}

type entry struct {
	Path    string `json:"path"`
	Status  status `json:"status"`
	Binary  bool   `json:"binary"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`

	change draft.Change
}

type status string

const (
	added    status = "added"
	deleted  status = "deleted"
	modified status = "modified"
)

func (r *Request) summarise(d *draft.Draft) (summary, error) {
	s := summary{Draft: d.Name, Changes: []entry{}}
	changes, err := d.Changes()
	if err != nil {
		return s, err
	}
	named, err := r.selection(changes)
	if err != nil {
		return s, err
	}
	s.Conflicts, err = d.Conflicts(slices.DeleteFunc(slices.Clone(changes), func(c draft.Change) bool { return !named.includes(c.Path) }))
	ignorer := newIgnorer(d.Place())
	for _, c := range counted(changes) {
		if !named.includes(c.Path) {
			continue
		}
		if root := ignorer.rootOf(c); root != "" && !named.names(c.Path, func(at string) bool { return len(at) >= len(root) }) {
			if s.Ignored++; s.Ignored == 1 || s.ignoredRoots[len(s.ignoredRoots)-1] != root {
				s.ignoredRoots = append(s.ignoredRoots, root)
			}
			continue
		}
		e := entry{Path: c.Path, Status: modified, change: c}
		if !c.Old.Exists() {
			e.Status = added
		} else if !c.New.Exists() {
			e.Status = deleted
		}
		s.Changes = append(s.Changes, e)
	}
	return s, err
}

func (s summary) ignoredLine() string {
	return count(s.Ignored, "ignored change") + " not shown, in " + notice.Few(s.ignoredRoots)
}

// Diff prints a draft's changes.
func Diff(r Request) (int, error) {
	_, d, err := r.open((*draft.Store).Look)
	if err != nil {
		return 0, err
	}
	s, err := r.summarise(d)
	if err != nil {
		return 0, err
	}
	if !r.JSON {
		defer tellConflicts(s.Conflicts)
	}
	if r.Stat || r.JSON {
		if err := s.countLines(d); err != nil || !r.JSON {
			return 0, errors.Join(err, s.printStat(os.Stdout))
		}
		return 0, printJSON(s)
	}
	printer := patch.Printer{Out: bufio.NewWriter(os.Stdout), Terminal: term.IsTerminal(int(os.Stdout.Fd()))}
	printer.Colour = printer.Terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	checkout, prefix := gitfiles.Enclosing(r.Policy.Workspace), ""
	printer.SHA256 = gitfiles.HashSize(lookup.ReadSmall(checkout.CommonDir+"/config")) > 20
	if checkout.Top != "" { // Git counts from there, and passes over other paths in silence
		prefix = strings.TrimPrefix(r.Policy.Workspace[len(checkout.Top):]+"/", "/")
	}
	err = s.eachFile(d, func(e *entry, old, now patch.File) error { return printer.Print(prefix+e.Path, old, now) })
	if err = errors.Join(err, printer.Out.Flush()); err == nil && s.Ignored > 0 {
		notice.Line(os.Stderr, "note", s.ignoredLine())
	}
	return 0, err
}

func printJSON(value any) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = fmt.Println(notice.JSON(string(text)))
	}
	return err
}

func (s summary) countLines(d *draft.Draft) error {
	return s.eachFile(d, func(e *entry, old, now patch.File) error {
		difference, err := patch.Compare(old, now)
		e.Binary, e.Added, e.Removed = difference.Binary, difference.Added, difference.Removed
		return err
	})
}

func (s summary) printStat(to io.Writer) error {
	var text strings.Builder
	for _, e := range s.Changes {
		size := fmt.Sprintf("+%d -%d", e.Added, e.Removed)
		if e.Binary {
			size = "binary"
		} else if e.change.New.IsDir() || (e.change.Old.IsDir() && !e.change.New.Exists()) {
			size = "directory"
		}
		fmt.Fprintf(&text, "%-8s  %-11s  %s\n", e.Status, size, notice.Plain(e.Path))
	}
	if text.WriteString(count(len(s.Changes), "change")); s.Ignored > 0 {
		text.WriteString("; " + notice.Plain(s.ignoredLine()))
	}
	_, err := fmt.Fprintln(to, text.String())
	return err
}

// eachFile visits both sides of each change, as Git would see them.
func (s summary) eachFile(d *draft.Draft, visit func(e *entry, old, now patch.File) error) error {
	layers, err := d.Open()
	if err != nil {
		return err
	}
	defer layers.Close()
	for i := range s.Changes {
		e := &s.Changes[i]
		err := withFile(layers.Workspace, e.Path, e.change.Old, func(old patch.File) error {
			return withFile(layers.Upper, e.Path, e.change.New, func(now patch.File) error { return visit(e, old, now) })
		})
		if err != nil && !tree.IsMissing(err) { // a running command may have removed it
			return err
		}
	}
	return nil
}

func withFile(top *tree.Dir, path string, info tree.Info, use func(patch.File) error) error {
	if !info.IsFile() && !info.IsLink() {
		return use(patch.File{})
	}
	return top.At(path, func(parent *tree.Dir, name string) error {
		if info.IsLink() {
			text, err := parent.Readlink(name)
			if err != nil {
				return err
			}
			return use(patch.File{Mode: patch.Link, Size: int64(len(text)), Content: strings.NewReader(text)})
		}
		file, err := parent.File(name)
		if err != nil {
			return err
		}
		defer file.Close()
		mode := patch.Regular
		if info.Mode&0o100 != 0 {
			mode = patch.Executable
		}
		return use(patch.File{Mode: mode, Size: info.Size, Content: file})
	})
}
