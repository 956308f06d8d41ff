package editor

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

// continuation starts each line after the first.
const continuation = "... "

// screen is where the text is on the terminal. Rows count from the prompt's first.
type screen struct {
	columns, rows int
	// top is the first row that has not scrolled out of sight.
	top         int
	row, column int // of the cursor
}

// layout is text cut into the rows of a terminal.
type layout struct {
	columns int
	// done rows end in a newline unless the terminal wraps them itself.
	done   []string
	last   []byte
	column int
}

func (l *layout) endRow(ending string) {
	l.done, l.last, l.column = append(l.done, string(l.last)+ending), l.last[:0], 0
}

func (l *layout) add(text string) {
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		if text[0] == '\n' {
			l.endRow(" \r\n") // the space completes a wrap that is pending
			l.add(continuation)
		} else {
			for _, r := range shown(text[:size]) {
				l.put(r)
			}
		}
		text = text[size:]
	}
}

func (l *layout) put(r rune) {
	cells := width(r)
	if cells == 0 && l.column == 0 && len(l.done) > 0 {
		l.done[len(l.done)-1] += string(r)
		return
	}
	if l.column+cells > l.columns {
		l.endRow(" ")
	}
	l.last = utf8.AppendRune(l.last, r)
	if l.column += cells; l.column >= l.columns {
		l.endRow("")
	}
}

// layOut returns the rows, and finds the cursor's place among them.
func (d *edit) layOut() []string {
	l := layout{columns: d.columns}
	l.add(d.prompt() + string(d.text[:d.cursor]))
	d.row, d.column = len(l.done), l.column
	l.add(string(d.text[d.cursor:]))
	return append(l.done, string(l.last))
}

// draw shows the text again, or as much around the cursor as the terminal holds.
func (d *edit) draw() {
	out := move(d.row-d.top, 'A') + "\r\x1b[K"
	rows := d.layOut()
	d.top = min(d.top, d.row, max(0, len(rows)-d.rows))
	end := min(len(rows), max(d.row+1, d.top+d.rows))
	// Erasing from the top left corner makes some terminals keep a copy of the screen, so the rest is erased a cell later.
	out += " \x1b[J\r" + strings.TrimSuffix(strings.Join(rows[d.top:end], ""), " \r\n")
	if end > d.top+1 && (rows[end-1] == "" || rows[end-1] == " \r\n") {
		out += " \r" // a terminal wraps only when it has more to show
	}
	if d.cursor < len(d.text) {
		out += move(end-1-d.row, 'A') + "\r" + move(d.column, 'C')
	}
	d.top = max(d.top, end-d.rows)
	d.write(out)
}

// drawAfresh is draw for a cursor at the start of an empty row.
func (d *edit) drawAfresh() {
	d.top, d.row = 0, 0
	d.draw()
}

// echo shows one character at the end of the text, unless that takes a draw.
func (d *edit) echo(text string) bool {
	r, size := utf8.DecodeRuneInString(text)
	switch cells := width(r); {
	case text == "\n" && d.columns > len(continuation):
		text, d.row, d.column = "\r\n"+continuation, d.row+1, len(continuation)
	case text == "" || size != len(text) || shown(text) != text || cells == 0 || d.column+cells > d.columns:
		return false
	case d.column+cells == d.columns:
		text, d.row, d.column = text+" \r", d.row+1, 0
	default:
		d.column += cells
	}
	d.top = max(d.top, d.row+1-d.rows)
	d.write(text)
	return true
}

// followResize finds the cursor again, on a terminal that wraps its lines anew.
func (d *edit) followResize() {
	if columns, rows := d.Size(); columns != d.columns || rows != d.rows {
		d.columns, d.rows = columns, rows
		d.layOut()
		d.top = max(0, d.row+1-rows)
	}
}

// finish leaves the cursor on the row below the text.
func (d *edit) finish(mark string) {
	d.moveTo(len(d.text))
	d.write(mark + "\r\n")
}

func (d *edit) write(text string) {
	_, _ = io.WriteString(d.Out, text) // the next read meets any fault too
}

func move(count int, direction byte) string {
	if count <= 0 {
		return ""
	}
	return fmt.Sprintf("\x1b[%d%c", count, direction)
}

// maxChoices keeps a list of completions from flooding the terminal.
const maxChoices = 100

// table lists choices in columns.
func table(choices []string, columns int) string {
	var out strings.Builder
	widest, listed := 0, choices[:min(len(choices), maxChoices)]
	for _, choice := range listed {
		widest = max(widest, textWidth(shown(choice))+2)
	}
	perRow := max(1, columns/widest)
	for i, choice := range listed {
		out.WriteString(shown(choice))
		if (i+1)%perRow == 0 || i == len(listed)-1 {
			out.WriteString("\r\n")
		} else {
			out.WriteString(strings.Repeat(" ", widest-textWidth(shown(choice))))
		}
	}
	if more := len(choices) - len(listed); more > 0 {
		fmt.Fprintf(&out, "and %d more\r\n", more)
	}
	return out.String()
}
