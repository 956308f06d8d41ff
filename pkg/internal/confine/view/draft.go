package view

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"zuno/pkg/internal/confine/box"
	"zuno/pkg/internal/sys/safefile"
)

// inDraft gives act the draft's top, and f's path from there.
func (f File) inDraft(verb string, act func(top *os.File, path string) error) error {
	l := f.view.layout
	return box.InDraft(f.view.policy, l.Draft, verb == "write", func(top *os.File) error {
		return f.do(verb, func() error { return act(top, filepath.Join("/", f.path[len(l.Workspace.Path):])) })
	})
}

// openInDraft returns a copy, since an open file would keep the overlay alive after its sandbox.
func (f File) openInDraft() (content io.ReadCloser, size int64, err error) {
	const maxInMemory = 1 << 20
	err = f.inDraft("read", func(top *os.File, path string) error {
		file, expected, err := safefile.OpenIn(top, path)
		if err != nil {
			return err
		}
		defer file.Close()
		if expected <= maxInMemory {
			text, err := io.ReadAll(io.LimitReader(file, expected))
			content, size = io.NopCloser(bytes.NewReader(text)), int64(len(text))
			return err
		}
		copied, err := os.CreateTemp(f.view.layout.Draft.Dir, ".read-")
		if err != nil {
			return err
		}
		if err = os.Remove(copied.Name()); err == nil {
			size, err = io.Copy(copied, io.LimitReader(file, expected))
		}
		if _, seekErr := copied.Seek(0, io.SeekStart); err != nil || seekErr != nil {
			return errors.Join(err, seekErr, copied.Close())
		}
		content = copied
		return nil
	})
	return content, size, err
}
