package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"unicode/utf8"

	"zuno/pkg/internal/confine/view"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/policy"
)

const maxRead = 256 << 10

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
	text, err := readText(file)
	if err != nil {
		return Result{}, err
	}
	excerpt := NewExcerpt(maxRead)
	_, err = excerpt.Write([]byte(b.Runner.Redact(strings.TrimPrefix(text, "\uFEFF"))))
	return Result{Text: excerpt.String()}, err
}

func readText(file view.File) (string, error) {
	content, err := file.Read()
	text := string(content)
	if err == nil && strings.ContainsRune(text, 0) {
		err = policy.Errorf(policy.InvalidPath, "%s is binary, or text in UTF-16", file.Path()).Hint("use a shell command such as file, od or iconv")
	}
	return text, err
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
	// Writing back what read showed would put a marker where the real text was.
	if hasMarker(*arguments.Content) {
		old, err := readText(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return Result{}, err
		}
		if len(old) > maxRead || !utf8.ValidString(old) || b.Runner.Redact(old) != old {
			return Result{}, policy.Errorf(policy.InvalidCommand, "this would put Zuno's marker in place of text in %s that was redacted, left out or not UTF-8", file.Path()).
				Hint("change the part that you can see, with the edit tool")
		}
	}
	return Result{Text: fmt.Sprintf("wrote %d bytes to %s", len(*arguments.Content), file.Path())}, file.Replace([]byte(*arguments.Content))
}

// hasMarker reports whether text holds what read shows in place of a file's own bytes.
func hasMarker(text string) bool {
	return strings.Contains(text, redact.Marker) || strings.Contains(text, " bytes left out]\n") || strings.Contains(text, "\uFFFD")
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
	text, err := readText(file)
	if err != nil {
		return Result{}, err
	}
	if text, err = replaceOnce(text, arguments.Old, *arguments.New); err != nil {
		return Result{}, err
	}
	return Result{Text: "edited " + file.Path()}, file.Replace([]byte(text))
}

func replaceOnce(text, old, replacement string) (string, error) {
	// A model writes plain line ends, whatever the file has.
	if ends := strings.Count(text, "\n"); ends > 0 && ends == strings.Count(text, "\r\n") {
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		old, replacement = crlf.Replace(old), crlf.Replace(replacement)
	}
	at := strings.Index(text, old)
	switch {
	case at < 0 && hasMarker(old):
		return "", policy.Errorf(policy.InvalidCommand, `"old" holds a marker that stands for other text, so nothing was changed`).Hint("choose text beside the marker")
	case at < 0:
		return "", policy.Errorf(policy.InvalidCommand, `"old" is not in the file, so nothing was changed`).Hint("read the file, and copy the text exactly")
	case strings.Contains(text[at+1:], old):
		return "", policy.Errorf(policy.InvalidCommand, `"old" is in the file more than once, so nothing was changed`).Hint("add the lines around it")
	}
	return text[:at] + replacement + text[at+len(old):], nil
}
