package prompt

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"zuno/pkg/internal/cli/prompt/editor"
	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

const maxLine = gate.MaxScriptBytes

// input reads lines from stdin, with editing and history on a terminal. It
// takes one byte at a time, so that what follows a line is the command's.
type input struct {
	editor      *editor.Editor // nil if there is no terminal
	history     history
	interrupted bool
	// continues means that the shell's language is one whose unfinished lines can be told.
	continues bool

	mu       sync.Mutex
	original *term.State
	editing  bool
}

func onTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd()))
}

func newInput() *input {
	in := &input{continues: gate.SyntaxOf(runner.Shell()) == gate.Sh}
	if state, err := term.GetState(int(os.Stdin.Fd())); err == nil && onTerminal() {
		in.original, in.editor = state, newEditor()
		in.history = loadHistory(paths.StateDir())
	}
	return in
}

func newEditor() *editor.Editor {
	return &editor.Editor{In: os.Stdin, Out: os.Stderr, Size: terminalSize, Limit: maxLine}
}

func terminalSize() (columns, rows int) {
	if columns, rows, err := term.GetSize(int(os.Stderr.Fd())); err == nil && columns > 1 && rows > 0 {
		return columns, rows
	}
	return 80, 24
}

// restore puts the terminal back as Zuno found it, whatever a command did.
func (in *input) restore() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.editing {
		in.editing = false
		fmt.Fprint(os.Stderr, editor.PasteOff)
	}
	if in.original != nil {
		_ = term.Restore(int(os.Stdin.Fd()), in.original) // fails only if the terminal has gone
	}
}

func (in *input) afterCommand(result box.Result) {
	in.restore()
	if in.editor != nil && result.ExitCode > policy.ExitSignal {
		fmt.Fprintln(os.Stderr) // past the echoed ^C
	}
}

// command reads as many lines as make up a command.
func (in *input) command(label string, complete func(string) editor.Completion) (string, error) {
	if in.editor == nil {
		return in.pipedCommand()
	}
	e := in.editor
	e.History, e.Complete = in.history.entries, complete
	e.Unfinished = func(text string) bool {
		more, _ := in.unfinished(text)
		return more
	}
	return in.edit(e, label)
}

// answer reads a line that is not a command.
func (in *input) answer(question string) (string, error) {
	if in.editor == nil {
		return readLine()
	}
	return in.edit(newEditor(), question)
}

func (in *input) edit(e *editor.Editor, label string) (string, error) {
	if err := in.makeRaw(); err != nil {
		return "", err
	}
	defer in.restore()
	e.Prompt = label
	line, err := e.Read()
	in.interrupted = errors.Is(err, editor.ErrInterrupted)
	return line, err
}

func (in *input) makeRaw() error {
	in.mu.Lock()
	defer in.mu.Unlock()
	_, err := term.MakeRaw(int(os.Stdin.Fd()))
	if in.editing = err == nil && os.Getenv("TERM") != "dumb"; in.editing {
		fmt.Fprint(os.Stderr, editor.PasteOn)
	}
	return err
}

func (in *input) unfinished(text string) (more bool, awaited string) {
	if !in.continues || isDirective(text) {
		return false, ""
	}
	return shellparse.Unfinished(text)
}

// remember adds a typed line to the history. One that starts with a space is not saved.
func (in *input) remember(text string, redacted func() string) {
	if in.editor != nil && in.history.add(text) && text[0] != ' ' {
		in.history.save(redacted())
	}
}

func (in *input) pipedCommand() (string, error) {
	var text strings.Builder
	for awaited := ""; ; text.WriteByte('\n') {
		line, err := readLine()
		switch {
		case errors.Is(err, io.EOF) && text.Len() > 0:
			return text.String(), nil // the shell says what is missing
		case text.Len() > 0 && (errors.Is(err, editor.ErrTooLong) || text.Len()+len(line) > maxLine):
			// What follows may be a here-document's text, which must not be taken for commands.
			return "", policy.Errorf(policy.InvalidCommand, "a command is over %d bytes, so neither it nor the rest was run", maxLine).Hint("put it in a script file")
		case err != nil:
			return "", err
		}
		if text.WriteString(line); strings.Contains(line, awaited) {
			var more bool
			if more, awaited = in.unfinished(text.String()); !more {
				return text.String(), nil
			}
		}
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
			line = append(line[:min(len(line), maxLine)], next[0])
		case len(line) > maxLine:
			return "", editor.ErrTooLong
		default:
			return strings.TrimSuffix(string(line), "\r"), nil
		}
	}
}
