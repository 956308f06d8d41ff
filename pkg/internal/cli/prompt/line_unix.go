//go:build unix

package prompt

import (
	"os"
	"path/filepath"

	"zuno/pkg/internal/proc/foreground"
	"zuno/pkg/internal/run/runner"
)

// wrapper runs the line that its arguments make up, and then writes the working directory to
// descriptor 3, which the line does not get. The traps wait for a program that
// takes Ctrl-C itself, such as a debugger, and then end the line.
const wrapper = `trap 'exit' INT QUIT; zuno_line=; for zuno_piece do zuno_line=$zuno_line$zuno_piece; shift; done; eval "$zuno_line" 3>&-; zuno_status=$?; printf %s "$PWD" >&3; exit $zuno_status`

const maxPath = 4096

// requestFor makes the request that runs a line. Call finalDir once, after it has ended.
func requestFor(line string) (request runner.Request, finalDir func() string, err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return request, nil, err
	}
	request.ExtraFiles = []*os.File{writer}
	request.Program = runner.Script{Text: line, Wrap: func(shell, text string) []string {
		return append([]string{shell, "-c", wrapper, filepath.Base(shell)}, runner.Pieces(text)...)
	}}
	return request, func() string {
		defer reader.Close()
		_ = writer.Close()
		return foreground.ReadWaiting(reader, maxPath)
	}, nil
}
