package prompt

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf16"

	"zuno/pkg/internal/cli/prompt/carry"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/run/runner"
)

// A Windows shell has no descriptor 3, so it writes its last directory to the
// file in ZUNO_DIR_FILE.
const (
	// cmd reads a whole line before it runs any of it, so only a batch file can
	// see the line's exit code. /u writes UTF-16.
	cmdReporter      = "@set zuno_status=%errorlevel%\r\n@\"%ZUNO_SHELL%\" /d /u /c cd >\"%ZUNO_DIR_FILE%\"\r\n@exit %zuno_status%\r\n"
	cmdReport        = `&call "%ZUNO_DIR_FILE%.cmd"`
	powerShellReport = "\nif (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE }; exit 1 }\n" +
		"} finally { [IO.File]::WriteAllText($env:ZUNO_DIR_FILE, $PWD.ProviderPath) }"
	shWrapper = `zuno_line=$1; shift; eval "$zuno_line"; zuno_status=$?; pwd -W >"$ZUNO_DIR_FILE"; exit $zuno_status`
)

// channel brings back a line's last directory. Nothing else carries over on Windows.
type channel struct{ close func() carry.Report }

func (*channel) send(carry.State, carry.Line) {}

// requestFor makes the request that runs a line. Call the channel's close once, after it has ended.
func requestFor(line string) (request runner.Request, c *channel, err error) {
	temp, err := os.MkdirTemp("", "zuno-")
	if err != nil {
		return request, nil, err
	}
	shell, file := runner.Shell(), filepath.Join(temp, "dir")
	request.Env = []string{"ZUNO_DIR_FILE=" + file, "ZUNO_SHELL=" + shell}
	syntax := gate.SyntaxOf(shell)
	request.Program = runner.Script{Text: line, Wrap: func(shell, text string) []string {
		switch syntax {
		case gate.Sh:
			return []string{shell, "-c", shWrapper, filepath.Base(shell), text}
		case gate.PowerShell:
			text = "try {\n" + text + powerShellReport
		case gate.Cmd:
			if isComplete(text) && os.WriteFile(file+".cmd", []byte(cmdReporter), 0o600) == nil {
				text += cmdReport
			}
		}
		return runner.ScriptArgs(shell, text)
	}}
	return request, &channel{func() carry.Report {
		text, _ := os.ReadFile(file) // a line that exits early leaves none
		_ = os.RemoveAll(temp)
		if syntax == gate.Cmd {
			units := make([]uint16, len(text)/2)
			_, _ = binary.Decode(text, binary.LittleEndian, units) // it fits by construction
			text = []byte(string(utf16.Decode(units)))
		}
		return carry.Report{Dir: filepath.FromSlash(strings.TrimRight(string(text), "\r\n"))}
	}}, nil
}

// isComplete reports whether cmd would take what follows line for another command.
func isComplete(line string) bool {
	line = strings.TrimSpace(line)
	return strings.Count(line, `"`)%2 == 0 && !strings.Contains(line, `^"`) && strings.TrimRight(line, "^&|<>") == line
}
