// Package notice prints Zuno's own lines: errors, hints and warnings.
//
// They quote paths and arguments that a command or repository chose, so
// everything passes through [Plain] on its way to the terminal.
package notice

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"zuno/pkg/policy"
)

// Fail prints err with its hints, and returns the exit code that goes with it.
func Fail(w io.Writer, err error) int {
	typed := policy.AsError(err)
	Line(w, string(typed.Code), typed.Detail)
	for _, hint := range typed.Hints {
		Hint(w, hint)
	}
	return typed.Code.ExitCode()
}

// Hint prints one remedy.
func Hint(w io.Writer, text string) { Line(w, "hint", text) }

// Warn prints each warning on a line.
func Warn(w io.Writer, warnings ...string) {
	for _, text := range warnings {
		Line(w, "warning", text)
	}
}

// maxDenials keeps a command that was refused much from filling the screen.
const maxDenials = 5

// Denials prints the first few things that the sandbox refused, as hints.
func Denials(w io.Writer, denials []policy.Denial) {
	for _, denial := range denials[:min(len(denials), maxDenials)] {
		Hint(w, denial.String())
	}
}

// Line prints one line under a label of Zuno's own.
func Line(w io.Writer, label, text string) {
	_, _ = fmt.Fprintf(w, "zuno: %s: %s\n", label, Plain(text)) // there is nowhere left to report to
}

// Plain makes text one line that a terminal only displays: control characters
// and invalid bytes become Go escapes.
func Plain(text string) string { return escape(text, "") }

// Prose is [Plain] for paragraphs. It keeps newlines, tabs, and the joiners that
// emoji and some scripts need. Each character is judged alone, so a stream may
// be given to it piece by piece.
func Prose(text string) string { return escape(text, "\n\t\u200c\u200d") }

// JSON is [Plain] for one line of JSON, whose meaning it keeps. Package json
// leaves DEL, the C1 controls and the marks that reorder text as they are.
func JSON(line string) string {
	var out strings.Builder
	for _, r := range line {
		if strconv.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func escape(text, kept string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if strconv.IsGraphic(r) && (r != utf8.RuneError || size > 1) || strings.ContainsRune(kept, r) {
			out.WriteString(text[:size])
		} else {
			quoted := strconv.Quote(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	return out.String()
}

// Few lists the first of some names, and counts the rest.
func Few(names []string) string {
	const most = 10
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + strconv.Itoa(len(names)-most) + " more"
	}
	return strings.Join(names, ", ")
}
