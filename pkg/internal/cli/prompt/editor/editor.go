// Package editor edits a command, of one line or several, on a terminal in raw mode.
// It takes one byte at a time, so that what follows Enter is left for the command.
package editor

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// The errors of [Editor.Read], besides those of the terminal.
var (
	ErrInterrupted = errors.New("interrupted")
	ErrTooLong     = errors.New("the line is too long")
)

// Editor says what to read, and where. The functions but Size may be nil.
type Editor struct {
	In   io.Reader
	Out  io.Writer
	Size func() (columns, rows int)

	Prompt string
	// Limit is the most bytes that the text may have.
	Limit int
	// History has the oldest entry first.
	History []string
	// Unfinished reports whether Enter should start another line.
	Unfinished func(text string) bool
	// Complete is given the text before the cursor.
	Complete func(before string) Completion
	// Killed is what was last cut.
	Killed string
}

// Completion is what Tab does: it inserts text, or else shows the choices.
type Completion struct {
	Insert  string
	Choices []string
}

// edit is one call of Read.
type edit struct {
	*Editor
	screen
	text    []byte
	cursor  int
	tooLong bool

	// recalled is the index in History of what is shown, and draft what was there before.
	recalled int
	draft    string
	search   *search // nil if there is none
}

// Read returns the text once Enter is pressed, or [io.EOF] for Ctrl-D with none.
func (e *Editor) Read() (string, error) {
	d := &edit{Editor: e, recalled: len(e.History)}
	d.columns, d.rows = e.Size()
	// Output that did not end its line would throw the count off. A line of spaces wraps to a fresh one exactly in that case.
	d.write(strings.Repeat(" ", d.columns) + "\r")
	d.draw()
	for {
		key, err := readKey(e.In)
		if err != nil {
			d.finish("")
			return "", err
		}
		if d.followResize(); d.search != nil && len(key) == 2 && key[0] == escape && !strings.Contains(altKeys, key[1:]) {
			d.endSearch(key[:1]) // Esc ends a search, but is read only with the next key
			key = key[1:]
		}
		if d.search != nil && d.searchKey(key) {
			continue
		}
		switch key {
		case "\x03":
			d.finish("^C")
			return "", ErrInterrupted
		case "\r", "\n":
			if d.tooLong {
				d.finish("")
				return "", ErrTooLong
			}
			if e.Unfinished == nil || !e.Unfinished(string(d.text)) {
				d.finish("")
				return string(d.text), nil
			}
			d.moveTo(len(d.text))
			d.insert("\n")
		case "\x04":
			if len(d.text) == 0 {
				d.finish("")
				return "", io.EOF
			}
			d.replace(d.cursor, d.next(), "")
		default:
			d.press(key)
		}
	}
}

// altKeys are those that press knows with Alt, which a terminal sends as Esc.
const altKeys = "bdf\r\x7f"

func (d *edit) press(key string) {
	switch key {
	case pasteStart:
		d.insert(readPaste(d.In, d.Limit+1))
	case "\t":
		d.complete()
	case "\x1b\r":
		d.insert("\n")
	case "\x7f", "\b":
		d.replace(d.previous(), d.cursor, "")
	case "\x1b[3~":
		d.replace(d.cursor, d.next(), "")
	case "\x02", "\x1b[D":
		d.moveTo(d.previous())
	case "\x06", "\x1b[C":
		d.moveTo(d.next())
	case "\x1bb", "\x1b[1;5D", "\x1b[1;3D":
		d.moveTo(d.wordStart(separators))
	case "\x1bf", "\x1b[1;5C", "\x1b[1;3C":
		d.moveTo(d.wordEnd())
	case "\x01", "\x1b[H", "\x1b[1~", "\x1b[7~":
		d.moveTo(d.lineStart(d.cursor))
	case "\x05", "\x1b[F", "\x1b[4~", "\x1b[8~":
		d.moveTo(d.lineEnd(d.cursor))
	case "\x0b":
		d.kill(d.cursor, d.lineEnd(d.cursor))
	case "\x15":
		d.kill(d.lineStart(d.cursor), d.cursor)
	case "\x17":
		d.kill(d.wordStart(blanks), d.cursor)
	case "\x1b\x7f":
		d.kill(d.wordStart(separators), d.cursor)
	case "\x1bd":
		d.kill(d.cursor, d.wordEnd())
	case "\x19":
		d.insert(d.Killed)
	case "\x10", "\x1b[A":
		if start := d.lineStart(d.cursor); start > 0 && !d.showsHistory() {
			d.moveTo(start - 1)
		} else {
			d.recall(-1)
		}
	case "\x0e", "\x1b[B":
		if end := d.lineEnd(d.cursor); end < len(d.text) {
			d.moveTo(d.lineEnd(end + 1))
		} else {
			d.recall(+1)
		}
	case "\x12":
		d.startSearch()
	case "\x0c":
		d.write("\x1b[H\x1b[2J")
		d.drawAfresh()
	default:
		if key[0] >= ' ' {
			d.insert(key)
		}
	}
}

func (d *edit) insert(text string) {
	switch {
	case len(d.text)+len(text) > d.Limit:
		d.tooLong = true
	case d.cursor == len(d.text) && d.echo(text):
		d.text = append(d.text, text...)
		d.cursor = len(d.text)
	default:
		d.replace(d.cursor, d.cursor, text)
	}
}

func (d *edit) replace(from, to int, text string) {
	d.text, d.cursor = slices.Replace(d.text, from, to, []byte(text)...), from+len(text)
	d.draw()
}

func (d *edit) kill(from, to int) {
	if from < to {
		d.Killed = string(d.text[from:to])
		d.replace(from, to, "")
	}
}

func (d *edit) moveTo(offset int) {
	if offset != d.cursor {
		d.cursor = offset
		d.draw()
	}
}

// showsHistory reports whether the text is a recalled entry that has not been touched.
func (d *edit) showsHistory() bool {
	return d.recalled < len(d.History) && d.cursor == len(d.text) && d.History[d.recalled] == string(d.text)
}

// recall steps through the history.
func (d *edit) recall(step int) {
	if d.recalled == len(d.History) {
		d.draft = string(d.text)
	}
	if i := d.recalled + step; i >= 0 && i <= len(d.History) {
		entry := d.draft
		if d.recalled = i; i < len(d.History) {
			entry = d.History[i]
		}
		d.replace(0, len(d.text), entry)
	}
}

func (d *edit) complete() {
	if d.Complete == nil {
		return
	}
	switch found := d.Complete(string(d.text[:d.cursor])); {
	case found.Insert != "":
		d.insert(found.Insert)
	case len(found.Choices) > 0:
		cursor := d.cursor
		d.finish("")
		d.write(table(found.Choices, d.columns))
		d.cursor = cursor
		d.drawAfresh()
	}
}

// previous and next step over a character together with the marks that combine with it.
func (d *edit) previous() int {
	at := d.cursor
	for at > 0 {
		r, size := utf8.DecodeLastRune(d.text[:at])
		if at -= size; !combines(r) {
			break
		}
	}
	return at
}

func (d *edit) next() int {
	at := d.cursor
	for at < len(d.text) {
		r, size := utf8.DecodeRune(d.text[at:])
		if at > d.cursor && !combines(r) {
			break
		}
		at += size
	}
	return at
}

const (
	blanks     = " \t\n"
	separators = blanks + `/.-_=:,;|&'"()`
)

func (d *edit) wordStart(between string) int {
	return bytes.LastIndexAny(bytes.TrimRight(d.text[:d.cursor], between), between) + 1
}

func (d *edit) wordEnd() int {
	rest := bytes.TrimLeft(d.text[d.cursor:], separators)
	if end := bytes.IndexAny(rest, separators); end >= 0 {
		return len(d.text) - len(rest) + end
	}
	return len(d.text)
}

func (d *edit) lineStart(at int) int { return bytes.LastIndexByte(d.text[:at], '\n') + 1 }

func (d *edit) lineEnd(at int) int {
	line, _, _ := bytes.Cut(d.text[at:], []byte("\n"))
	return at + len(line)
}
