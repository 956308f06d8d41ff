//go:build agents

package agents

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// fromManual returns the command that the manual gives for an agent, if any, and its settings file.
func fromManual(t *testing.T, title string) (command, path, settings string) {
	page, err := os.ReadFile("../../docs/agents.md")
	match := regexp.MustCompile("(?s)\\*\\*" + title + "[^`]*?(?:run `([^`]+)`[^`]*)?`~/([^`]+)`.*?```\\w+\n(.*?)```").FindStringSubmatch(string(page))
	if match == nil {
		t.Fatalf("the manual has no settings for %s: %v", title, err)
	}
	return match[1], match[2], match[3]
}

func TestTheManualsMCPSettings(t *testing.T) {
	titles := map[string]string{"claude": "Claude Code", "codex": "Codex", "gemini": "Gemini CLI", "opencode": "OpenCode"}
	// The agents' own tools that run a command, or give or change a file's content.
	ownTools := regexp.MustCompile(`(?i)^(bash|monitor|shell|shell_command|exec_command|run_shell_command|read|read_file|read_many_files|view_image|grep|grep_search|write|write_file|edit|replace|notebookedit)$`)
	for _, a := range agents() {
		t.Run(a.name, func(t *testing.T) {
			w := newWorld(t, a)
			script := `echo "$ZUNO_SANDBOX_ACTIVE:$(cat private.txt)" > ran.txt`
			if a.name == "opencode" { // which by default gives up after a minute
				script = "sleep 65; " + script
			}
			m := newModel(w, call{".*zuno.*shell", object{"command": script}}, call{".*zuno.*write", object{"path": "note.txt", "content": "edited\n"}})
			w.Write("private.txt", "hidden by a variable")
			w.Env["ZUNO_SANDBOX_HIDDEN_PATHS"], w.Env[a.keyVariable], w.Env["CODEX_API_KEY"] = "private.txt", key, key
			command, path, settings := fromManual(t, titles[a.name])
			if w.Write("$HOME/"+path, settings); command != "" {
				run(w, strings.Fields(command)...).WantCode(0)
			}
			result := run(w, append(a.headless, "work")...)
			m.wantFinished(key, result)
			if w.Read("ran.txt") != "1:\n" || w.Read("note.txt") != "edited\n" {
				t.Errorf("the command wrote %q, and the file tool %q: %s", w.Read("ran.txt"), w.Read("note.txt"), result)
			}
			if t.Log(m.tools()); slices.ContainsFunc(m.tools(), ownTools.MatchString) {
				t.Error("the model is offered a tool that goes round Zuno")
			}
		})
	}
}
