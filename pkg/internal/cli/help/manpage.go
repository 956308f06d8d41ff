package help

import (
	"fmt"
	"strings"

	"zuno/pkg/internal/text/flags"
)

// Page is a page of section 1 that is being written.
type Page struct{ out []byte }

// NewPage starts the page of a program.
func NewPage(program, summary, version string) *Page {
	p := &Page{}
	// No hyphenation, which would break the names of flags.
	p.add(".TH %s 1 \"\" \"%s\"\n.nh\n.ad l\n", strings.ToUpper(program), escape(program+" "+version))
	p.Section("NAME")
	p.add("%s \\- %s\n", program, escape(summary))
	return p
}

// Section starts a section.
func (p *Page) Section(title string) { p.add(".SH \"%s\"\n", escape(title)) }

// Subsection starts a part of a section.
func (p *Page) Subsection(title string) { p.add(".SS \"%s\"\n", escape(title)) }

// Text adds paragraphs. One that is indented or starts with "Usage: " keeps its lines.
func (p *Page) Text(text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if usage, ok := strings.CutPrefix(paragraph, "Usage: "); ok {
			p.add(".PP\n.nf\n%s\n.fi\n", escape(strings.ReplaceAll(usage, "\n       ", "\n")))
		} else if strings.HasPrefix(paragraph, " ") {
			p.add(".PP\n.nf\n%s\n.fi\n", escape(paragraph))
		} else {
			p.add(".PP\n%s\n", escape(paragraph))
		}
	}
}

// Rows adds a list of terms. A row with no term continues the one before.
func (p *Page) Rows(rows []flags.Row) {
	for _, row := range rows {
		if row.Term == "" {
			p.add(".br\n%s\n", escape(row.Text))
		} else {
			p.add(".TP\n\\fB%s\\fR\n%s\n", escape(row.Term), escape(row.Text))
		}
	}
}

func (p *Page) String() string { return string(p.out) }

func (p *Page) add(format string, args ...any) { p.out = fmt.Appendf(p.out, format, args...) }

// escape keeps roff from reading text as a request, or from changing its dashes and quotes.
func escape(text string) string {
	return strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "~", `\(ti`, "\n.", "\n\\&.").
		Replace("\n" + text)[1:]
}
