package docs

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
	h "zuno/pkg/tests/internal/harness"
)

func TestShellBlocksAreAccepted(t *testing.T) {
	eachBlock(t, []string{"sh"}, func(w *h.World, b block) {
		if b.exempt {
			w.T.Skip("the page marks this block as not run")
		}
		for _, argv := range zunoCalls(w, b.text) {
			w.Must(accept(w, argv))
		}
	})
}

// An exempt block is another program's JSON, in which only the way it starts zuno is checked.
func TestJSONBlocksLoad(t *testing.T) {
	eachBlock(t, []string{"json", "jsonc"}, func(w *h.World, b block) {
		if !b.exempt {
			w.Write("$XDG_CONFIG_HOME/zuno/zuno.jsonc", b.text)
			if result := w.Run("zuno", "debug", "config"); result.Code != 0 || result.Stderr != "" {
				w.T.Errorf("it does not load: %s", result)
			}
			return
		}
		var document any
		w.Must(json.Unmarshal([]byte(strings.ReplaceAll(b.text, "${workspaceFolder}", w.Workspace)), &document))
		for _, argv := range serverCalls(document) {
			w.Must(accept(w, argv))
		}
	})
}

func TestMistakesAreNotAccepted(t *testing.T) {
	w := h.NewWorld(t, h.OrdinaryUser())
	for _, script := range []string{
		"zuno rnu -- true",
		"zuno audit show",
		"ls | zuno run --net-work deny -- true",
		"zuno run --network none -- true",
		"zuno run --timeout=soon -c true",
		"docker run --rm zuno run --sandbox readonly -- true",
		"zuno-guard --grase 1s -- true",
	} {
		if calls := zunoCalls(w, script); len(calls) != 1 || accept(w, calls[0]) == nil {
			t.Errorf("%s passes, read as %q", script, calls)
		}
	}
}

// accept has the real parser read argv, and the real config its settings. With --help, nothing runs.
func accept(w *h.World, argv []string) error {
	if result := w.Run(slices.Insert(slices.Clone(argv), 1, flags.Help)...); result.Code != 0 {
		return fmt.Errorf("the parser refuses %s", result)
	}
	load := []string{"zuno", "debug", "config"}
	for i := 1; i < len(argv) && argv[i] != "--"; i++ {
		name, _, joined := strings.Cut(argv[i], "=")
		if slices.ContainsFunc(config.Flags(), func(f flags.Flag) bool { return f.Name == name }) {
			load = append(load, argv[i])
			if !joined {
				load = append(load, argv[i+1])
			}
		}
	}
	if result := w.Run(load...); result.Code != 0 {
		return fmt.Errorf("the config refuses %s", result)
	}
	return nil
}

// zunoCalls finds the commands in script that are Zuno's, or that hand a last "zuno ARG..." to a
// program that will start it. $registry and any substitution give a made-up host name.
func zunoCalls(w *h.World, script string) (calls [][]string) {
	const standIn = "example.invalid"
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	w.Must(err)
	expansion := &expand.Config{
		Env: expand.FuncEnviron(func(name string) string {
			return map[string]string{"HOME": w.Home, "PWD": w.Dir, "registry": standIn}[name]
		}),
		CmdSubst: func(out io.Writer, _ *syntax.CmdSubst) error {
			_, err := io.WriteString(out, standIn)
			return err
		},
	}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		argv, err := expand.Fields(expansion, call.Args...)
		w.Must(err)
		switch call.Args[0].Lit() {
		case "zuno", "zuno-shell", "zuno-guard", "zuno-probe":
			calls = append(calls, argv)
		case "docker", "podman", "claude", "systemd-run":
			for i, word := range slices.Backward(argv) {
				if word == "zuno" && argv[1] != "build" {
					calls = append(calls, argv[i:])
					break
				}
			}
		}
	}
	return calls
}

// serverCalls finds each {"command": "zuno", "args": [...]} and {"command": ["zuno", ...]} in a client's settings.
func serverCalls(document any) (calls [][]string) {
	object, _ := document.(map[string]any)
	words, _ := object["command"].([]any)
	if args, ok := object["args"].([]any); ok {
		words = append([]any{"zuno"}, args...)
	}
	if len(words) > 0 {
		var argv []string
		for _, word := range words {
			argv = append(argv, fmt.Sprint(word))
		}
		calls = append(calls, argv)
	}
	for _, member := range object {
		calls = append(calls, serverCalls(member)...)
	}
	return calls
}
