package editor

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"
)

// PasteOn has the terminal mark pasted text, so that its newlines are not taken for Enter. PasteOff ends that.
const (
	PasteOn  = "\x1b[?2004h"
	PasteOff = "\x1b[?2004l"

	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"

	escape      = 0x1b
	maxSequence = 32
)

// readKey returns one character or escape sequence.
func readKey(in io.Reader) (string, error) {
	var key []byte
	for next := make([]byte, 1); ; {
		if _, err := io.ReadFull(in, next); err != nil {
			return "", err
		}
		b := next[0]
		if b < ' ' && (len(key) != 1 || key[0] != escape || b != '\r') {
			key = nil // a control key ends whatever was begun
		}
		switch key = append(key, b); {
		case key[0] != escape:
			if utf8.FullRune(key) {
				return string(key), nil
			}
		case len(key) == 1:
		case len(key) == 2 && (b == '[' || b == 'O'):
			key[1] = '[' // cursor keys come in both forms
		case len(key) == 2 || b >= '@' || len(key) == maxSequence:
			return string(key), nil
		}
	}
}

// readPaste reads to the end of a paste, and keeps about limit bytes of it at most.
func readPaste(in io.Reader, limit int) string {
	var text []byte
	for next := make([]byte, 1); !bytes.HasSuffix(text, []byte(pasteEnd)); text = append(text, next[0]) {
		if _, err := io.ReadFull(in, next); err != nil {
			return "" // the next key meets the fault too
		}
		if len(text) > 2*limit+len(pasteEnd) {
			text = append(text[:2*limit], text[len(text)-len(pasteEnd):]...)
		}
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(strings.TrimSuffix(string(text), pasteEnd))
}
