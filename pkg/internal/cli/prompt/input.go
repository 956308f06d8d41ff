package prompt

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/term"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/run/gate"
)

const (
	// maxTyped is where package term starts to drop keys silently.
	maxTyped = 4096
	maxPiped = gate.MaxScriptBytes

	ctrlC = 0x03
)

var (
	errInterrupted = errors.New("interrupted")
	errTooLong     = errors.New("the line is too long")
)

// input reads lines from stdin, with editing and history on a terminal. It
// takes one byte at a time, so that what follows a line is the command's.
type input struct {
	editor      *term.Terminal // nil if there is no terminal
	interrupted bool
	answering   bool

	mu       sync.Mutex
	original *term.State
}

func onTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

func newInput() *input {
	in := &input{}
	if state, err := term.GetState(int(os.Stdin.Fd())); err == nil && onTerminal() {
		in.original, in.editor = state, term.NewTerminal(in, "")
		in.editor.History = history{in.editor.History, in}
	}
	return in
}

// restore puts the terminal back as Zuno found it, whatever a command did.
func (in *input) restore() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.original != nil {
		_ = term.Restore(int(os.Stdin.Fd()), in.original) // fails only if the terminal has gone
	}
}

func (in *input) afterCommand(result box.Result) {
	in.restore()
	if in.editor != nil && result.ExitCode > 128 {
		fmt.Fprintln(os.Stderr) // past the echoed ^C
	}
}

func (in *input) read(label string) (string, error) {
	if in.editor == nil {
		return readLine()
	}
	if _, err := term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		return "", err
	}
	defer in.restore()
	if columns, rows, err := term.GetSize(int(os.Stderr.Fd())); err == nil && columns > 0 {
		_ = in.editor.SetSize(columns, rows) // the read below meets any fault too
		// Output that did not end its line would throw the editor's count off.
		// A line of spaces wraps to a fresh one exactly in that case.
		fmt.Fprint(os.Stderr, strings.Repeat(" ", columns), "\r")
	}
	in.interrupted = false
	in.editor.SetPrompt(label)
	line, err := in.editor.ReadLine()
	switch {
	case errors.Is(err, io.EOF):
		fmt.Fprint(os.Stderr, "\r\n")
	case in.interrupted:
		return "", errInterrupted
	case utf8.RuneCountInString(line) >= maxTyped:
		return "", errTooLong
	}
	return line, err
}

// answer reads a line that is not a command.
func (in *input) answer(question string) (string, error) {
	in.answering = true
	defer func() { in.answering = false }()
	return in.read(question)
}

// Read turns Ctrl-C, which package term takes for the end of input, into the
// end of a line that is then thrown away.
func (in *input) Read(buffer []byte) (int, error) {
	n, err := os.Stdin.Read(buffer[:1])
	if n == 1 && buffer[0] == ctrlC {
		in.interrupted, buffer[0] = true, '\r'
	}
	return n, err
}

func (in *input) Write(text []byte) (int, error) { return os.Stderr.Write(text) }

// history leaves out answers, and empty and abandoned lines.
type history struct {
	term.History
	input *input
}

func (h history) Add(line string) {
	if !h.input.interrupted && !h.input.answering && strings.TrimSpace(line) != "" {
		h.History.Add(line)
	}
}

// readLine reads a line with no editing of Zuno's.
func readLine() (string, error) {
	var line []byte
	for next := make([]byte, 1); ; {
		_, err := io.ReadFull(os.Stdin, next)
		switch {
		case err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)):
			return "", err
		case err == nil && next[0] != '\n':
			line = append(line[:min(len(line), maxPiped)], next[0])
		case len(line) > maxPiped:
			return "", errTooLong
		default:
			return strings.TrimSuffix(string(line), "\r"), nil
		}
	}
}
