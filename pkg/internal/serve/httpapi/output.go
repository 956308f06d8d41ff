package httpapi

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/sys/paths"
)

// spoolAfter is how much of one output is kept in memory.
const spoolAfter = 128 << 10

// spool is a [tools.Store] that moves to a nameless file once it is large, since
// every request in progress may have two.
type spool struct {
	memory tools.Memory
	file   *os.File
	// stays means that no file could be had. To use more memory beats losing output.
	stays bool
}

func (s *spool) WriteAt(data []byte, at int64) (int, error) {
	if s.file == nil && !s.stays && at+int64(len(data)) > spoolAfter {
		s.stays = s.moveToFile() != nil
	}
	if s.file == nil {
		return s.memory.WriteAt(data, at)
	}
	return s.file.WriteAt(data, at)
}

func (s *spool) moveToFile() (err error) {
	// No command can see into the state directory.
	if s.file, err = os.CreateTemp(paths.StateDir(), "output-"); err != nil {
		return err
	}
	_ = os.Remove(s.file.Name()) // Windows leaves that to close
	// All the room is taken now, so that a full disk shows while there is a way back.
	if _, err = s.file.Write(s.memory); err == nil {
		_, err = io.CopyN(s.file, zeros{}, int64(maxOutput-len(s.memory)))
	}
	if err != nil {
		s.close()
		return err
	}
	s.memory = nil
	return nil
}

type zeros struct{}

func (zeros) Read(data []byte) (int, error) {
	clear(data)
	return len(data), nil
}

func (s *spool) ReadAt(data []byte, at int64) (int, error) {
	if s.file == nil {
		return s.memory.ReadAt(data, at)
	}
	return s.file.ReadAt(data, at)
}

func (s *spool) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
		s.file = nil
	}
}

// writeOutput answers with end's fields and the output, which it encodes piece by
// piece. A write fails only if the client has left.
func writeOutput(w http.ResponseWriter, end ending, stdout, stderr *tools.Excerpt) {
	w.Header().Set("Content-Type", "application/json")
	var line bytes.Buffer
	_ = encode(&line, end)
	_, _ = w.Write(bytes.TrimSuffix(line.Bytes(), []byte("}\n")))
	piece := make([]byte, 4<<10)
	field := func(name string, output *tools.Excerpt) {
		fmt.Fprintf(w, `,%q:"`, name)
		text := &textWriter{send: func(text string) error {
			line.Reset()
			_ = encode(&line, strings.ToValidUTF8(text, "\uFFFD"))
			_, err := w.Write(line.Bytes()[len(`"`) : line.Len()-len("\"\n")])
			return err
		}}
		if _, err := io.CopyBuffer(text, struct{ io.Reader }{output.Reader()}, piece); err != nil {
			panic(http.ErrAbortHandler) // a part must not pass for the whole
		}
		text.flush()
		fmt.Fprint(w, `"`)
	}
	field("stdout", stdout)
	field("stderr", stderr)
	fmt.Fprintf(w, `,"truncated":%t}`+"\n", stdout.Truncated() || stderr.Truncated())
}
