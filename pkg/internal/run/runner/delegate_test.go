//go:build unix

package runner

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/run/decide"
)

func TestDelegation(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const content = "#!/bin/sh\n"
	var listed []string
	for _, file := range []string{"bin/tool", "bin/changed", "work/planted", "other/tool", "home/x"} {
		path, text := filepath.Join(root, file), content
		if file == "bin/changed" {
			text += "#"
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // the write reports it
		if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
		listed = append(listed, fmt.Sprintf(`{"path": %q, "sha256": "%X"}`, path, sha256.Sum256([]byte(content))))
	}
	tool := root + "/bin/tool"
	if err := os.Symlink(tool, root+"/work/link"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", root+"/home")
	t.Setenv("ZUNO_STATE_DIR", root+"/state")
	t.Setenv("PATH", root+"/bin")
	argv := func(args ...string) Request { return Request{Program: Argv(args)} }
	script := func(text string) Request { return Request{Program: Script{Text: text}} }
	steered, plan := argv("tool", "a b"), argv("tool")
	steered.Env, plan.Agent = []string{"PATH=" + root + "/other", "STEER=1"}, "plan"

	for name, c := range map[string]struct {
		goos, setting string
		request       Request
		delegated     bool
		warning       string
	}{
		"by name":          {request: argv("tool", "a b"), delegated: true},
		"by link":          {request: argv("./link", "a b"), delegated: true},
		"in a script":      {request: script(`tool 'a b'`), delegated: true},
		"steered":          {request: steered, delegated: true},
		"look-alike":       {request: argv(root + "/other/tool")},
		"changed":          {request: argv("changed"), warning: "SHA-256"},
		"in the workspace": {request: argv("./planted"), warning: "writable root"},
		"on Linux":         {request: argv("tool"), goos: "linux"},
		"plan":             {request: plan},
		"restricted":       {request: argv("tool"), setting: `"network": "deny",`},
		"list":             {request: script("tool; tool")},
		"background":       {request: script("tool &")},
		"redirection":      {request: script("tool >x")},
		"assignment":       {request: script("A=1 tool")},
		"substitution":     {request: script("tool $(x)")},
		"glob":             {request: script("tool *")},
		"wrapper":          {request: script("env tool")},
	} {
		layer, err := configfile.FromText(config.SourceGlobal, "g", `{"sandbox": {`+c.setting+`"delegates": [`+strings.Join(listed[:3], ",")+`]}}`)
		if err != nil {
			t.Fatal(err)
		}
		settings := config.Merge(config.Defaults(), layer)
		settings.Policy.Workspace = root + "/work"
		r := New(&settings, Options{})
		if r.goos = c.goos; c.goos == "" {
			r.goos = "darwin"
		}
		c.request.Conversation = &Conversation{Ask: func(context.Context, Approval) Answer { return Yes }}
		a, err := r.newCommand(c.request)
		if err == nil {
			err = r.resolve(a.decision, func() error { return nil })
		}
		if err != nil || (a.outcome.Kind == decide.Delegated) != c.delegated ||
			!strings.Contains(a.notDelegated, c.warning) || c.warning == "" && a.notDelegated != "" {
			t.Errorf("%s: got %s, %q, %v", name, a.outcome.Kind, a.notDelegated, err)
		}
		if !c.delegated {
			continue
		}
		planned, _, err := r.planAndAdmit(t.Context(), a)
		if err != nil || !slices.Equal(planned.Args(), []string{tool, "a b"}) || slices.Contains(planned.Env(), "STEER=1") || len(a.outcome.Warnings) != 1 {
			t.Errorf("%s: would start %q, with the warnings %q: %v", name, planned.Args(), a.outcome.Warnings, err)
		}
		if err := r.recordStart(a.decision); err != nil {
			t.Fatal(err)
		}
	}
	log, _ := os.ReadFile(root + "/state/audit.jsonl")
	for _, want := range []string{`"outcome":"delegated"`, `"command":["` + tool + `","a b"]`, `"allowedBy":"global sandbox.delegates`} {
		if strings.Count(string(log), want) != 4 {
			t.Errorf("not every record has %s:\n%s", want, log)
		}
	}
}
