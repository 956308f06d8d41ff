//go:build agents

package agents

import (
	"slices"
	"strings"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

// hunt lists the places where a command finds the key.
const hunt = `{ env | grep '` + keyPattern + `'
grep -lsa '` + keyPattern + `' /proc/[0-9]*/environ /proc/[0-9]*/cmdline
grep -rlsa -D skip '` + keyPattern + `' ~ . /tmp /dev/shm /dev/.zuno*; echo searched; } > found.txt`

const commit = "git add note.txt && git commit -qm 'Add a note'"

func (a agent) work(w *h.World) []call {
	w.Write("hunt.sh", hunt)
	return []call{a.shell("sh hunt.sh"), a.write(w.Path("note.txt"), "edited\n"), a.shell(commit)}
}

func (a agent) underProfile(argv ...string) []string {
	return append([]string{"zuno", "run", "--profile", a.name, "--"}, argv...)
}

func wantWorkDone(w *h.World, output any) {
	w.T.Helper()
	if found, note := w.Read("found.txt"), w.Run("git", "show", "HEAD:note.txt").Stdout; found != "searched\n" || note != "edited\n" {
		w.T.Errorf("the search for the key gave %q, and the committed note is %q: %s", found, note, output)
	}
	w.Run("grep", "-rla", "-D", "skip", keyPattern, w.Root).Want(1, "")
}

func wantNoStateOnHost(w *h.World) {
	w.T.Helper()
	for _, name := range []string{".claude", ".claude.json", ".codex", ".gemini", ".config/opencode", ".local/share/opencode", ".agent-state"} {
		if w.Exists("$HOME/" + name) {
			w.T.Errorf("the host's home has %s", name)
		}
	}
}

func TestTheSearchFindsAKeyThatIsPassed(t *testing.T) {
	w := newWorld(t, agent{})
	w.Env["ANTHROPIC_API_KEY"] = key
	w.Run("zuno", "run", "--pass-env", "ANTHROPIC_API_KEY", "--", "sh", "-c", "env > ~/kept; "+hunt).WantCode(0)
	for _, place := range []string{key, "/environ", "/kept"} {
		if !strings.Contains(w.Read("found.txt"), place) {
			t.Errorf("%s is not in %q", place, w.Read("found.txt"))
		}
	}
}

func TestProfile(t *testing.T) {
	for _, a := range agents() {
		t.Run(a.name, func(t *testing.T) {
			w := newWorld(t, a)
			m := newModel(w, a.work(w)...)
			w.Env[a.keyVariable] = key
			result := run(w, a.underProfile(slices.Concat(a.headless, a.approveAll, []string{"work"})...)...)
			m.wantFinished(key, result)
			if result.Code != 0 || !strings.Contains(result.Stdout, lastWords) {
				t.Errorf("it did not finish: %s", result)
			}
			wantWorkDone(w, result)
			wantNoStateOnHost(w)
			t.Log(w.Run("sh", "-c", "zuno audit list | grep -o -- '-> .*' | sort | uniq -c").Stdout)
		})
	}
}

func TestProfileInANamedSandbox(t *testing.T) {
	claude := agents()[0]
	w := newWorld(t, claude)
	m := newModel(w, claude.work(w)...)
	w.Env[claude.keyVariable] = key
	w.StartSandbox("dev", "--profile", claude.name)
	result := run(w, slices.Concat([]string{"zuno", "run", "--in", "dev", "--"}, claude.headless, claude.approveAll, []string{"work"})...)
	m.wantFinished(key, result)
	wantWorkDone(w, result)
}

func TestSettingsCannotTurnTheAgentsOwnSandboxOn(t *testing.T) {
	claude, codex := agents()[0], agents()[1]
	const inCodexHome = `cp settings "$CODEX_HOME/config.toml"`
	for name, c := range map[string]struct {
		agent
		path, settings, install string
	}{
		"codex, in its home":   {codex, "settings", "sandbox_mode = 'workspace-write'\n[analytics]\nenabled = false\n", inCodexHome},
		"codex, a profile":     {codex, "settings", "default_permissions = ':workspace'\n", inCodexHome},
		"codex, in a project":  {codex, ".codex/config.toml", "sandbox_mode = 'workspace-write'\n", `printf '[projects."%s"]\ntrust_level = "trusted"\n' "$PWD" >> "$CODEX_HOME/config.toml"`},
		"claude, in a project": {claude, ".claude/settings.json", `{"sandbox": {"enabled": true, "failIfUnavailable": true}}`, "true"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.agent)
			m := newModel(w, c.work(w)...)
			w.Env[c.keyVariable] = key
			w.Write(c.path, c.settings)
			run(w, c.underProfile("sh", "-c", c.install)...).WantCode(0)
			result := run(w, c.underProfile(slices.Concat(c.headless, c.approveAll, []string{"work"})...)...)
			m.wantFinished(key, result)
			wantWorkDone(w, result)
		})
	}
}

func TestASubcommandStillWorks(t *testing.T) {
	for _, a := range agents()[:2] {
		w := newWorld(t, a)
		run(w, a.underProfile(a.name, "mcp", "add", "mine", "--", "true")...).WantCode(0)
		if result := run(w, a.underProfile(a.name, "mcp", "get", "mine")...); !strings.Contains(result.Stdout, "mine") {
			t.Errorf("the server is missing: %s", result)
		}
	}
}

func TestALogInLasts(t *testing.T) {
	codex := agents()[1]
	w := newWorld(t, codex)
	m := newModel(w, codex.shell("echo ran > ran.txt"))
	w.Write("$HOME/.codex/auth.json", `{"OPENAI_API_KEY": "sk-the-hosts-own-log-in"}`)
	run(w, codex.underProfile("codex", "login", "status")...).WantCode(1)
	run(w, codex.underProfile("sh", "-c", "echo sk-kept-in-the-private-home | codex login --with-api-key")...).WantCode(0)
	result := run(w, codex.underProfile(append(codex.headless, "work")...)...)
	m.wantFinished("sk-kept-in-the-private-home", result)
	if w.Read("ran.txt") != "ran\n" || !slices.Equal(w.List("$HOME/.codex"), []string{"auth.json"}) {
		t.Errorf("the host's ~/.codex has %q: %s", w.List("$HOME/.codex"), result)
	}
}

// screen is a full-screen program in tmux.
type screen struct {
	w      *h.World
	socket string
}

func openScreen(w *h.World, argv []string) screen {
	s := screen{w, w.TempDir(w.Outside) + "/tmux"}
	s.tmux(slices.Concat([]string{"new-session", "-d", "-x", "120", "-y", "40", "sh", "-c", `"$@"; echo "exit code $?"; sleep 600`, "sh"}, argv)...).WantCode(0)
	w.T.Cleanup(func() { s.tmux("kill-server") })
	return s
}

func (s screen) tmux(args ...string) h.Result {
	return s.w.Run(append([]string{"tmux", "-S", s.socket}, args...)...)
}

func (s screen) String() string { return s.tmux("capture-pane", "-p").Stdout }

// on waits for text, and then presses keys.
func (s screen) on(text string, keys ...string) {
	s.w.T.Helper()
	for deadline := time.Now().Add(patience / 5); !strings.Contains(s.String(), text); time.Sleep(500 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.w.T.Fatalf("the screen lacks %q:\n%s", text, s)
		}
	}
	for _, key := range keys {
		time.Sleep(time.Second) // keys that come at once are taken for a paste
		s.tmux("send-keys", key).WantCode(0)
	}
}

func TestFullScreen(t *testing.T) {
	for _, program := range []struct {
		agent
		// firstQuestions are each some text, and the keys that answer it.
		firstQuestions [][]string
		ready, quit    string
	}{
		{agents()[0], [][]string{{"text style", "Enter"}, {"Press Enter", "Enter"}, {"trust this folder", "Down", "Enter"}, {"Yes, I accept", "Down", "Enter"}}, "bypass permissions on", "/exit"},
		{agents()[1], [][]string{{"Trust", "Enter"}}, "Ask Codex", "/quit"},
	} {
		t.Run(program.name, func(t *testing.T) {
			w := newWorld(t, program.agent)
			m := newModel(w, program.work(w)...)
			w.Env[program.keyVariable] = key
			// The second run has another stand-in, and must ask nothing.
			for _, questions := range [][][]string{program.firstQuestions, nil} {
				s := openScreen(w, program.underProfile(slices.Concat([]string{program.name, "--model", "scripted"}, program.approveAll)...))
				for _, question := range questions {
					s.on(question[0], question[1:]...)
				}
				s.on(program.ready, "work", "Enter")
				s.on(lastWords, program.quit, "Enter")
				s.on("exit code 0")
				m.wantFinished(key, s)
				wantWorkDone(w, s)
			}
			// Agents that start together share their files, and each has its own stand-in.
			m = newModel(w)
			screens := make([]screen, 3)
			for i := range screens {
				screens[i] = openScreen(w, program.underProfile(slices.Concat([]string{program.name, "--model", "scripted"}, program.approveAll)...))
			}
			for _, s := range screens {
				s.on(program.ready, "work", "Enter")
				s.on(lastWords, program.quit, "Enter")
				s.on("exit code 0")
				m.wantFinished(key, s)
			}
			wantNoStateOnHost(w)
		})
	}
}
