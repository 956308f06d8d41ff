package mcp

import (
	"context"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	h "zuno/pkg/tests/internal/harness"
)

const (
	globalFile = "$XDG_CONFIG_HOME/zuno/zuno.jsonc"
	hideNotes  = `{"sandbox": {"hiddenPaths": ["notes"]}}`
)

func (c *client) wantNotesHidden() {
	c.w.T.Helper()
	if r := c.shell("cat notes"); strings.Contains(r.text, "the plan") {
		c.w.T.Errorf("a command read the file: %s", r.text)
	}
	c.read("notes").fails("hidden")
}

func TestARestrictionHoldsFromTheNextCall(t *testing.T) {
	for name, layer := range map[string]struct {
		file    string
		existed bool
	}{
		"global": {globalFile, true}, "new global": {globalFile, false}, "named": {"named.json", true},
		"project": {"zuno.json", true}, "new project": {"zuno.jsonc", false}, "new directory": {".zuno/zuno.json", false},
	} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			if w.Write("notes", "the plan"); layer.existed {
				w.Write(layer.file, "{}")
			}
			if name == "named" {
				w.Env["ZUNO_CONFIG"] = layer.file
			}
			c := connect(w, nil)
			c.shell(holder("up") + "cat notes").succeeds("the plan")
			w.AwaitFiles("up")
			w.Write(layer.file, hideNotes)
			c.shell("true").succeeds("rebuilt because the settings changed")
			c.wantNotesHidden()
			if held(w, "up") {
				w.T.Error("a process that can read the file lives on")
			}
			w.Write(layer.file, `{"permission": {"rules": {"shell": {"date *": "deny"}, "edit": {"*": "deny"}}}}`)
			c.shell("date -u").fails("permission_denied")
			c.write("new", "").fails("permission_denied")
		})
	}
}

func TestTheToolsAreDescribedAsTheSettingsNowAre(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("notes", "the plan")
		changed := make(chan struct{}, 8)
		c := connect(w, &sdk.ClientOptions{ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { changed <- struct{}{} }})
		c.shell("true").succeeds()
		w.Write(globalFile, hideNotes)
		c.shell("true").succeeds("rebuilt because the settings changed")
		select {
		case <-changed:
		case <-c.ctx.Done():
			t.Fatal("the client was not told")
		}
		list, err := c.ListTools(c.ctx, nil)
		if w.Must(err); !strings.Contains(list.Tools[0].Description, "notes") || strings.Contains(list.Tools[0].Description, "OPENAI") {
			t.Errorf("the model is told %q", list.Tools[0].Description)
		}
		w.Write(globalFile, `{"sandbox": {"mode": "read-only"}}`)
		list, err = c.ListTools(c.ctx, nil)
		if w.Must(err); len(list.Tools) != 2 {
			t.Errorf("a read-only agent has %d tools", len(list.Tools))
		}
	})
}

func TestInvalidSettingsRefuseUntilTheyAreMended(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Mkdir("$XDG_CONFIG_HOME/zuno")
		c := connect(w, nil)
		c.shell("touch /tmp/kept").succeeds()
		for _, file := range []string{"zuno.json", globalFile} {
			w.Write(file, `{"sandbox": {"hiddenPath": []}}`)
			c.shell("touch ran").fails("invalid_config", "hiddenPath")
			c.write("ran", "").fails("invalid_config")
			w.Must(os.Remove(w.Path(file)))
			c.shell("test -e /tmp/kept && test ! -e ran").succeeds()
		}
	})
}

func TestOnlyAFileOutOfReachCanWiden(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["NPM_TOKEN"], w.Env["ZUNO_CONFIG"] = "made-up", "named.json"
		const pass, passed = `{"sandbox": {"passEnv": ["NPM_TOKEN"]}}`, `test -n "$NPM_TOKEN"`
		w.Write("notes", "the plan")
		w.Write("named.json", "{}")
		w.Write("zuno.json", hideNotes)
		c := connect(w, nil)
		c.wantNotesHidden()

		w.Must(os.Remove(w.Path("zuno.json")))
		w.Write("named.json", pass)
		c.wantNotesHidden()
		c.shell(passed).fails()

		configure(w, pass)
		c.shell(passed).succeeds()
		c.wantNotesHidden()
		_ = c.in.Close()
		if log := c.server.Wait().Stderr; !strings.Contains(log, "sandbox.passEnv in "+w.Path("named.json")+" waits until") || !strings.Contains(log, "sandbox.hiddenPaths in") {
			w.T.Errorf("nothing says what was left without effect: %s", log)
		}
	})
}

func TestAnUnconfinedCommandCannotWidenThroughTheGlobalFile(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		configure(w, `{"permission": {"rules": {"shell": {"date *": "deny"}}}}`)
		c := connect(w, nil, "--sandbox-backend", "native", "--permission-mode", "allow_all")
		c.shell("true").succeeds()
		configure(w, `{"permission": {"rules": {"shell": {"id *": "deny"}}}}`)
		c.shell("date -u").fails("permission_denied")
		c.shell("id -u").fails("permission_denied")
	})
}

func TestARestrictionAddedDuringAQuestionHolds(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("notes", "the plan")
		c := connect(w, &sdk.ClientOptions{ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			w.Write("zuno.json", hideNotes)
			return &sdk.ElicitResult{Action: "accept", Content: args{"answer": "yes"}}, nil
		}}, "--permission-mode", "strict")
		c.shell("cat notes").fails("the settings changed")
	})
}

func TestTheDirectoryIsRemovedAndMadeAgain(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Mkdir("project")
		w.Dir = w.Path("project")
		c, granted := connect(w, nil, "--workspace", "."), connect(w, nil, "--workspace", ".", "--write", ".")
		c.shell("touch old").succeeds()
		granted.shell("ls").succeeds("old")
		w.Must(os.RemoveAll(w.Dir))
		c.shell("true").fails("invalid_path", w.Dir)
		w.Mkdir(w.Dir)
		c.write(w.Dir+"/new", "text").succeeds()
		c.shell("pwd; ls").succeeds(w.Dir + "\nnew\n")
		granted.shell("pwd; ls").succeeds(w.Dir + "\nnew\n")
	})
}
