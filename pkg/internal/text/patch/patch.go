// Package patch prints changes to files as a patch that `git apply` takes.
package patch

import (
	"bufio"
	"compress/zlib"
	"fmt"
	"io"
	"slices"
	"strings"

	"zuno/pkg/internal/text/notice"
)

// Mode is one of the few that Git knows, or zero for no file.
type Mode uint32

// The modes.
const (
	Regular    Mode = 0o100644
	Executable Mode = 0o100755
	Link       Mode = 0o120000
)

// File is one side of a change. A link's content is its text.
type File struct {
	Mode    Mode
	Size    int64
	Content io.ReaderAt
}

func (f File) reader() io.Reader { return io.NewSectionReader(f.Content, 0, f.Size) }

// maxText is the largest file that is compared by lines. A larger one counts as binary.
const maxText = 32 << 20

func (f File) text() (text string, isText bool, err error) {
	if f.Size > maxText {
		return "", false, nil
	}
	var all strings.Builder
	all.Grow(int(f.Size))
	_, err = io.Copy(&all, f.reader())
	return all.String(), !strings.Contains(all.String(), "\x00"), err
}

// Difference is how two files' contents differ.
type Difference struct {
	Binary         bool
	Added, Removed int

	old, now []string
	edits    []edit
}

// Compare reads both files.
func Compare(old, now File) (d Difference, err error) {
	before, wasText, err := old.text()
	if err != nil {
		return d, err
	}
	after, isText, err := now.text()
	if d.Binary = !wasText || !isText; d.Binary || err != nil {
		return d, err
	}
	d.old, d.now = slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	d.edits = compare(nil, d.old, d.now, edit{0, len(d.old), 0, len(d.now)}, 0)
	for _, e := range d.edits {
		d.Added, d.Removed = d.Added+e.newEnd-e.newStart, d.Removed+e.oldEnd-e.oldStart
	}
	return d, nil
}

// Printer writes one patch. The caller flushes Out, which reports a failed write.
type Printer struct {
	Out *bufio.Writer
	// Terminal spells out control characters and leaves binary content out. Colour needs it.
	Terminal, Colour bool
	// SHA256 is for a repository that names its objects so.
	SHA256 bool

	deflater *zlib.Writer
}

// The colours.
const (
	bold  = "1"
	red   = "31"
	green = "32"
	cyan  = "36"
)

func (p *Printer) line(colour, text string) {
	if p.Terminal {
		text = notice.Prose(text)
	}
	if p.Colour && colour != "" {
		text = "\x1b[" + colour + "m" + text + "\x1b[m"
	}
	_, _ = p.Out.WriteString(text) // see Printer
	_ = p.Out.WriteByte('\n')
}

// Print adds the change to one path, unless Git cannot express it.
func (p *Printer) Print(path string, old, now File) error {
	if old.Mode != 0 && now.Mode != 0 && (old.Mode == Link) != (now.Mode == Link) {
		if err := p.Print(path, old, File{}); err != nil {
			return err
		}
		old = File{}
	}
	d, err := Compare(old, now)
	if err != nil || (old.Mode == now.Mode && !d.Binary && d.edits == nil) {
		return err
	}
	from, to := quote("a/"+path), quote("b/"+path)
	p.line(bold, "diff --git "+from+" "+to)
	switch {
	case old.Mode == 0:
		from = "/dev/null"
		p.line(bold, fmt.Sprintf("new file mode %o", now.Mode))
	case now.Mode == 0:
		to = "/dev/null"
		p.line(bold, fmt.Sprintf("deleted file mode %o", old.Mode))
	case old.Mode != now.Mode:
		p.line(bold, fmt.Sprintf("old mode %o\nnew mode %o", old.Mode, now.Mode))
	}
	if d.Binary {
		return p.binary(old, now)
	}
	if d.edits != nil {
		p.line(bold, "--- "+from+"\n+++ "+to)
		p.hunks(d)
	}
	return nil
}

func (p *Printer) hunks(d Difference) {
	const context = 3
	for edits := d.edits; len(edits) > 0; {
		count := 1
		for count < len(edits) && edits[count].oldStart-edits[count-1].oldEnd <= 2*context {
			count++
		}
		first, last := edits[0], edits[count-1]
		lead, trail := min(context, first.oldStart), min(context, len(d.old)-last.oldEnd)
		p.line(cyan, "@@ -"+span(first.oldStart-lead, last.oldEnd+trail)+" +"+span(first.newStart-lead, last.newEnd+trail)+" @@")
		at := first.oldStart - lead
		for _, e := range edits[:count] {
			p.lines("", " ", d.old[at:e.oldStart])
			p.lines(red, "-", d.old[e.oldStart:e.oldEnd])
			p.lines(green, "+", d.now[e.newStart:e.newEnd])
			at = e.oldEnd
		}
		p.lines("", " ", d.old[at:at+trail])
		edits = edits[count:]
	}
}

func span(start, end int) string { return fmt.Sprintf("%d,%d", min(start+1, end), end-start) }

func (p *Printer) lines(colour, mark string, lines []string) {
	for _, line := range lines {
		text, ended := strings.CutSuffix(line, "\n")
		if p.line(colour, mark+text); !ended {
			p.line("", `\ No newline at end of file`)
		}
	}
}

// quote spells a name as Git does, in printable ASCII.
func quote(name string) string {
	var out strings.Builder
	for _, b := range []byte(name) {
		switch {
		case b == '"' || b == '\\':
			out.WriteString(`\` + string(rune(b)))
		case b < ' ' || b > '~':
			fmt.Fprintf(&out, `\%03o`, b)
		default:
			out.WriteByte(b)
		}
	}
	if out.Len() == len(name) && !strings.Contains(name, " ") {
		return name
	}
	return `"` + out.String() + `"`
}
