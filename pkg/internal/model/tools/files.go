package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"zuno/pkg/internal/confine/view"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/policy"
)

const (
	maxRead       = 256 << 10
	byteOrderMark = "\uFEFF"
	// maxReading bounds the buffers of reads that arrive together.
	maxReading = 4
)

// reading holds a value for each read under way. The first read makes it.
var (
	reading     chan struct{}
	makeReading sync.Once
)

// editMu keeps two calls that arrive together from losing each other's edit.
var editMu sync.Mutex

type readArguments struct {
	Path string `json:"path"`
}

type writeArguments struct {
	Path    string  `json:"path"`
	Content *string `json:"content"`
}

type editArguments struct {
	Path string  `json:"path"`
	Old  string  `json:"old"`
	New  *string `json:"new"`
}

func (b Box) file(ctx context.Context, tool string, access gate.FileAccess, path string) (view.File, error) {
	if strings.HasSuffix(path, "/") {
		return view.File{}, policy.Errorf(policy.InvalidPath, "%s names a directory", path).Hint("give a file's path, or use a shell command such as ls or mkdir")
	}
	file, err := b.Runner.File(ctx, runner.FileRequest{Tool: tool, Access: access, Path: path, Agent: b.Agent, Model: b.Model, Conversation: b.Conversation})
	return file, cmp.Or(err, ctx.Err()) // a call may be cancelled while it waits its turn for approval
}

func (b Box) read(ctx context.Context, arguments readArguments) (Result, error) {
	file, err := b.file(ctx, Read, gate.FileRead, arguments.Path)
	if err != nil {
		return Result{}, err
	}
	makeReading.Do(func() { reading = make(chan struct{}, maxReading) })
	reading <- struct{}{}
	defer func() { <-reading }()
	content, size, err := file.Open()
	if err != nil {
		return Result{}, err
	}
	defer content.Close()
	if size > view.MaxFileSize {
		return Result{}, file.TooLarge()
	}
	excerpt := NewExcerpt(maxRead)
	redacting := b.Runner.RedactTo(excerpt)
	text := bufio.NewReader(io.LimitReader(content, view.MaxFileSize))
	if start, _ := text.Peek(len(byteOrderMark)); string(start) == byteOrderMark {
		_, _ = text.Discard(len(start))
	}
	if _, err := io.Copy(textOnly{redacting, file}, text); err != nil {
		return Result{}, err
	}
	_ = redacting.Close() // an excerpt does not fail
	result := Result{Text: excerpt.String(), Redacted: redacting.Redacted()}
	if result.Redacted {
		result.Text = withNote(result.Text)
	}
	return result, nil
}

// textOnly fails at the first sign that a file is not text.
type textOnly struct {
	to   io.Writer
	file view.File
}

func (t textOnly) Write(data []byte) (int, error) {
	if err := checkText(t.file, data); err != nil {
		return 0, err
	}
	return t.to.Write(data)
}

func checkText(file view.File, content []byte) error {
	if bytes.IndexByte(content, 0) >= 0 {
		return policy.Errorf(policy.InvalidPath, "%s is binary, or text in UTF-16", file.Path()).Hint("use a shell command such as file, od or iconv")
	}
	return nil
}

func (b Box) write(ctx context.Context, arguments writeArguments) (Result, error) {
	if arguments.Content == nil {
		return Result{}, BadArguments(`"content" is missing`)
	}
	file, err := b.file(ctx, Write, gate.FileEdit, arguments.Path)
	if err != nil {
		return Result{}, err
	}
	editMu.Lock()
	defer editMu.Unlock()
	old, _ := file.Read() // what cannot be read has no markers or habits to keep
	if countMarkers(*arguments.Content) > 0 && !b.markersAreOwn(*arguments.Content, old) {
		return Result{}, markerRefusal(file.Path())
	}
	mark, content, note := inStyleOf(old, *arguments.Content)
	err = file.Replace(io.MultiReader(strings.NewReader(mark), strings.NewReader(content)))
	return Result{Text: fmt.Sprintf("wrote %d bytes to %s%s", len(mark)+len(content), file.Path(), note)}, err
}

// inStyleOf keeps what a model does not see or repeat of a file: its byte-order mark
// and line ends. A script gets neither, since it would not start.
func inStyleOf(old []byte, content string) (mark, styled, note string) {
	if strings.HasPrefix(content, "#!") && !bytes.HasPrefix(old, []byte(byteOrderMark+"#!")) || bytes.IndexByte(old, 0) >= 0 {
		return "", content, ""
	}
	if bytes.HasPrefix(old, []byte(byteOrderMark)) && !strings.HasPrefix(content, byteOrderMark) {
		mark, note = byteOrderMark, "; it keeps its byte-order mark"
	}
	if styled = content; usesCRLF(old) {
		if styled = withCRLF(content); styled != content {
			note += "; it keeps its CRLF line ends"
		}
	}
	return mark, styled, note
}

func usesCRLF(text []byte) bool {
	ends := bytes.Count(text, []byte("\n"))
	return ends > 0 && ends == bytes.Count(text, []byte("\r\n"))
}

func withCRLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

func (b Box) edit(ctx context.Context, arguments editArguments) (Result, error) {
	if arguments.Old == "" || arguments.New == nil {
		return Result{}, BadArguments(`"old" must not be empty, and "new" must be given`)
	}
	file, err := b.file(ctx, Edit, gate.FileEdit, arguments.Path)
	if err != nil {
		return Result{}, err
	}
	editMu.Lock()
	defer editMu.Unlock()
	text, err := file.Read()
	if err = cmp.Or(err, checkText(file, text)); err != nil {
		return Result{}, err
	}
	edited, err := replaceOnce(text, arguments.Old, *arguments.New)
	if err != nil {
		return Result{}, err
	}
	// Those in "old" were found in the file, so they are its own.
	if countMarkers(*arguments.New) > countMarkers(arguments.Old) && !b.markersAreOwn(*arguments.New, text) {
		return Result{}, markerRefusal(file.Path())
	}
	return Result{Text: "edited " + file.Path()}, file.Replace(edited)
}

func replaceOnce(text []byte, old, replacement string) (io.Reader, error) {
	// A model writes plain line ends, whatever the file has.
	if usesCRLF(text) {
		old, replacement = withCRLF(old), withCRLF(replacement)
	}
	sought := []byte(old)
	at := bytes.Index(text, sought)
	switch {
	case at < 0 && countMarkers(old) > 0:
		return nil, policy.Errorf(policy.InvalidCommand, `"old" holds a marker that stands for other text, so nothing was changed`).Hint("choose text beside the marker")
	case at < 0:
		return nil, policy.Errorf(policy.InvalidCommand, `"old" is not in the file, so nothing was changed`).Hint("read the file, and copy the text exactly")
	case bytes.Contains(text[at+1:], sought):
		return nil, policy.Errorf(policy.InvalidCommand, `"old" is in the file more than once, so nothing was changed`).Hint("add the lines around it")
	}
	return io.MultiReader(bytes.NewReader(text[:at]), strings.NewReader(replacement), bytes.NewReader(text[at+len(old):])), nil
}
