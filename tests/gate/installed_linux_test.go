// Package gate tries the command gate on real scripts and through the command
// line. It asks for verdicts only, and runs none of the commands.
package gate

import (
	"bufio"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/text/shellparse"
)

var shellLine = regexp.MustCompile(`^#! ?/(usr/)?bin/(env )?(ba|da)?sh\b`)

func isShellScript(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > gate.MaxScriptBytes {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := bufio.NewReader(file).Peek(32) // a short file gives what it has
	return shellLine.Match(start)
}

func TestInstalledScriptsAreParsedAndNotRefused(t *testing.T) {
	paths, err := filepath.Glob("/usr/bin/*")
	if err != nil {
		t.Fatal(err)
	}
	var scripts, parsed, refused int
	for _, path := range paths {
		if !isShellScript(path) {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		scripts++
		if _, err := shellparse.Parse(string(text)); err == nil {
			parsed++
		} else {
			t.Logf("%s: %v", path, err)
		}
		command := gate.Command{Script: string(text), Dir: "/home/pat/app", Env: []string{"HOME=/home/pat", "PATH=/usr/bin"}}
		if _, err := gate.Judge(command, gate.Situation{Workspace: command.Dir}); err != nil {
			refused++
			t.Logf("%s: %v", path, err)
		}
	}
	t.Logf("%d scripts, %d parsed, %d refused", scripts, parsed, refused)
	// Hosts differ: some scripts turn into another language, and a few do format disks.
	if scripts < 10 || parsed*100 < scripts*90 || refused*100 > scripts*2 {
		t.Error("want at least 10 scripts, 90% parsed, and at most 2% refused")
	}
}
