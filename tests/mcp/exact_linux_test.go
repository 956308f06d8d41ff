package mcp

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

const marker = "[REDACTED: " + "credential]"

func TestSourceCodeIsReadAsItIs(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const source = "import postgres\nurl = f\"postgres://{user}:{password}@{host}\"\nheaders = {'Authorization': 'Bearer ' + token}\n"
		w.Env["POSTGRES_PASSWORD"] = "postgres"
		w.Write("db.py", source)
		c := connect(w, nil)
		if got, shown := c.read("db.py").text, c.shell("cat db.py").structured; got != source || shown.Output != source || shown.Redacted {
			t.Errorf("read gave %q, and cat %+v", got, shown)
		}
	})
}

func TestAPasswordThatIsAPlainWordShowsOnlyInSourceCode(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const source = "import inventory\n"
		w.Env["DB_PASSWORD"] = "inventory"
		w.Write("db.py", source)
		c := connect(w, nil)
		if got, shown := c.read("db.py").text, c.shell("echo login failed with inventory").structured; got != source || shown.Output != "login failed with "+marker+"\n" || !shown.Redacted {
			t.Errorf("read gave %q, and the command %+v", got, shown)
		}
		w.Write("marks.py", "MARK = '"+marker+"'\n"+source)
		if c.call("write", map[string]any{"path": "marks.py", "content": c.shell("cat marks.py").structured.Output}); !strings.HasSuffix(w.Read("marks.py"), source) {
			t.Errorf("a marker took the place of code: %q", w.Read("marks.py"))
		}
		if log := w.Run("zuno", "audit", "list").Stdout; strings.Contains(log, "inventory") || !strings.Contains(log, "login failed with") {
			t.Errorf("the log shows %q", log)
		}
	})
}

func TestNoToolWritesAMarker(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		token := "ghp" + "_" + strings.Repeat("a1B2", 9)
		w.Write("settings", "token = "+token+"\n")
		w.Write("plain", "one\n")
		c := connect(w, nil)
		c.read("settings").succeeds("token = "+marker, "credentials were redacted")
		if !c.shell("cat settings").succeeds("credentials were redacted").structured.Redacted {
			t.Error("the result does not say that it was redacted")
		}
		for _, made := range []string{"token = " + marker, "[zuno: 12 bytes left out]"} {
			c.write("new", made).fails("marker")
			c.write("plain", made).fails("marker")
			c.write("settings", made).fails("marker")
			c.edit("plain", "one", made).fails("marker")
			c.shell("cat > new <<'END'\n" + made + "\nEND").fails("marker")
		}
		c.write("new", "caf\uFFFD").fails("marker")
		w.WantFile("plain", "one\n")
		if w.Exists("new") {
			t.Error("a file was made")
		}

		own := `const marker = "` + marker + "\"\n"
		w.Write("own.go", own)
		c.edit("own.go", "const marker", "// It is "+marker+".\nconst Marker").succeeds()
		c.write("own.go", c.read("own.go").text+"var again = `"+marker+"`\n").succeeds()
		c.shell(`grep -c '\[REDACTED: credential\]' own.go`).succeeds("3\n")

		w.Write("both.go", own+"// "+token+"\n")
		c.write("both.go", own+"// "+marker+"\n").fails("marker")
		c.edit("both.go", own, "/* */"+own).succeeds()
		w.WantFile("both.go", "/* */"+own+"// "+token+"\n")
	})
}

func TestWhatWasReadIsWrittenBackTheSame(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		c := connect(w, nil)
		for _, content := range []string{"\uFEFFa\r\nb\r\n", "\uFEFFa\n", "\uFEFF", "a\r\nb\n", "a\rb", "no end", "\uFEFF#!/bin/sh\r\n", "own \uFFFD\n"} {
			w.Write("file", content)
			c.write("file", c.read("file").text).succeeds()
			w.WantFile("file", content)
		}
		w.Write("file", "\uFEFFa\r\n")
		c.write("file", "b\nc\n").succeeds("byte-order mark", "CRLF")
		w.WantFile("file", "\uFEFFb\r\nc\r\n")
		c.write("file", "#!/bin/sh\n").succeeds()
		w.WantFile("file", "#!/bin/sh\n")
	})
}
