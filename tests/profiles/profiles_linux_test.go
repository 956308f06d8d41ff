package profiles

import (
	"fmt"
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

const (
	global = "$XDG_CONFIG_HOME/zuno/zuno.jsonc"
	key    = "sk-made-up-4f9d2c7a1b8e6035d4c9"
)

type setting struct {
	Value                  any
	Layer, Origin, Section string
	Parts                  []setting
}

func settingOf(w *h.World, name string, flags ...string) setting {
	w.T.Helper()
	return h.Decode[struct{ Settings map[string]setting }](w.Run(append([]string{"zuno", "debug", "config"}, flags...)...)).Settings[name]
}

func wantSetting(w *h.World, name, want string, flags ...string) {
	w.T.Helper()
	if got := fmt.Sprint(settingOf(w, name, flags...).Value); got != want {
		w.T.Errorf("with %q, %s is %s, want %s", flags, name, got, want)
	}
}

func TestWhereSectionsStandAmongTheLayers(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Must(os.Symlink(w.Workspace, w.Path("$HOME/v1.2")))
		w.Write(global, `{
"workspaces": {"~/v1.2": {"sandbox": {"allowedDomains": ["here.invalid"], "limits": {"timeout": "2m"}}},
  "/elsewhere": {"sandbox": {"network": "allow"}}},
"profile": {"ci": {"sandbox": {"allowedDomains": ["ci.invalid"], "limits": {"timeout": "3m"}}}},
"sandbox": {"allowedDomains": ["all.invalid"], "limits": {"timeout": "1m"}}}`)
		wantSetting(w, "sandbox.network", "deny")
		wantSetting(w, "sandbox.limits.timeout", "2m0s")
		wantSetting(w, "sandbox.limits.timeout", "1m0s", "--workspace", w.Outside)
		wantSetting(w, "sandbox.limits.timeout", "3m0s", "--profile", "ci")
		wantSetting(w, "sandbox.limits.timeout", "4m0s", "--timeout", "4m", "--profile", "ci")

		w.Env["ZUNO_PROFILE"] = "ci"
		var parts []string
		for _, part := range settingOf(w, "sandbox.allowedDomains", "--allow-domain", "now.invalid").Parts {
			parts = append(parts, fmt.Sprint(part.Value, " ", part.Layer, " ", part.Section, " ", strings.TrimPrefix(part.Origin, w.Path(global))))
		}
		want := "[all.invalid] global  :5:13|[here.invalid] global workspaces.~/v1.2 :2:39|[ci.invalid] profile profile.ci :4:32|[now.invalid] flag  --allow-domain"
		if got := strings.Join(parts, "|"); got != want {
			t.Errorf("the origins are\n%s, want\n%s", got, want)
		}
		delete(w.Env, "ZUNO_PROFILE")
		w.Write("zuno.json", `{"sandbox": {"network": "deny"}}`)
		wantSetting(w, "sandbox.allowedDomains", "[]")
	})
}

func TestBadSectionsAreRefused(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for text, want := range map[string]string{
			`{"profile": {"unused": {"sandbox": {"hidenPaths": []}}}}`: "did you mean hiddenPaths?",
			`{"workspaces": {"/other": {"sandbox": {"mode": "ro"}}}}`:  "sandbox.mode",
			`{"workspaces": {"relative": {}}}`:                         "give an absolute path",
			`{"workspaces": {"/a": {"profile": {}}}}`:                  `unknown key "workspaces./a.profile"`,
			`{"profile": "claude"}`:                                    "must be an object",
			`{"gitWrite": "allow"}`:                                    "unknown key",
		} {
			w.Write(global, text)
			result := w.Run("zuno", "run", "--", "true")
			if result.WantRefusal("invalid_config"); !strings.Contains(result.Stderr, want) {
				t.Errorf("%s: no %q in %s", text, want, result)
			}
		}
		w.Write(global, "")
		for _, name := range []string{"cluade", ""} {
			w.Run("zuno", "run", "--profile="+name, "--", "true").WantRefusal("invalid_config")
		}
		for _, text := range []string{`{"profile": {"claude": {"setUp": ["true"]}}}`, `{"workspaces": {}}`} {
			w.Write("zuno.json", text)
			w.Run("zuno", "run", "--profile", "claude", "--", "true").WantRefusal("invalid_config")
		}
	})
}

func TestBuiltInProfiles(t *testing.T) {
	for name, variable := range map[string]string{"claude": "ANTHROPIC_API_KEY", "codex": "OPENAI_API_KEY", "gemini": "GEMINI_API_KEY", "opencode": "OPENROUTER_API_KEY"} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			run := func(script string) h.Result { return w.Run("zuno", "run", "--profile", name, "-c", script) }
			run("git commit -q --allow-empty -m one; printenv "+variable).Want(1, "")
			w.Run("git", "log", "--format=%s").Want(0, "one\n")
			w.Env[variable] = key
			if got := run("printenv " + variable).WantCode(0).Stdout; len(got) != len(key)+1 || strings.Contains(got, key) {
				t.Errorf("%s is %q inside", variable, got)
			}
			// A grant must not shut out the hosts that were open.
			wantSetting(w, "sandbox.allowedDomains", "[]", "--profile", name, "--network", "allow")
		})
	}
}

func TestAKeyDisturbsNoKeptState(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		run := func(profile, script string) h.Result { return w.Run("zuno", "run", "--profile", profile, "-c", script) }
		w.Env["OPENAI_API_KEY"], w.Env["ANTHROPIC_API_KEY"] = key, key
		for range 2 {
			run("codex", `grep -c "$OPENAI_API_KEY" "$CODEX_HOME/auth.json"`).Want(0, "1\n")
			run("claude", `python3 -c 'import json, os
state = json.load(open(os.environ["CLAUDE_CONFIG_DIR"] + "/.claude.json"))
assert os.environ["ANTHROPIC_API_KEY"][-20:] in state["customApiKeyResponses"]["approved"]'`).Want(0, "")
		}
		delete(w.Env, "OPENAI_API_KEY")
		run("codex", `cd "$CODEX_HOME" && test ! -e auth.json && echo my-log-in > auth.json`).Want(0, "")
		w.Env["OPENAI_API_KEY"] = key
		run("codex", `cat "$CODEX_HOME/auth.json"`).Want(0, "my-log-in\n")
	})
}

func TestAgentsThatStartAtOnceEachKeepTheirKey(t *testing.T) {
	for profile, check := range map[string]string{
		"claude": `grep -cF -e "$(printf %s "$ANTHROPIC_API_KEY" | tail -c 20)" "$CLAUDE_CONFIG_DIR/.claude.json"`,
		"codex":  `grep -cF "$OPENAI_API_KEY" "$CODEX_HOME/auth.json"`,
	} {
		h.EachNamed(t, profile, func(_ *testing.T, w *h.World) {
			w.Env["OPENAI_API_KEY"], w.Env["ANTHROPIC_API_KEY"] = key, key
			w.Env["CHECK"] = `mktemp started.XXXXXX > /dev/null; until [ "$(ls started.* | wc -l)" = 6 ]; do sleep 0.01; done; ` + check
			w.Run("sh", "-c", `for i in 1 2 3 4 5 6; do zuno run --profile `+profile+` -c "$CHECK" & done; wait`).Want(0, strings.Repeat("1\n", 6))
		})
	}
}

func TestALogInIsNotWrittenOverAStandIn(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["OPENAI_API_KEY"] = key
		w.Shell(`printf '#!/bin/sh\necho my-log-in > "$CODEX_HOME/auth.json"\n' > codex; chmod +x codex`)
		// It would end with the sandbox, so it fails instead.
		w.Run("zuno", "run", "--profile", "codex", "-c", "./codex login 2> /dev/null || echo failed").Want(0, "failed\n")
		w.Run("zuno", "run", "--profile", "codex", "--", "./codex", "login").Want(0, "")
		w.Run("zuno", "run", "--profile", "codex", "-c", `cat "$CODEX_HOME/auth.json"`).Want(0, "my-log-in\n")
	})
}

func TestSetUpRewritesNothingThatIsRight(t *testing.T) {
	for profile, file := range map[string]string{"claude": "$CLAUDE_CONFIG_DIR/.claude.json", "codex": "$CODEX_HOME/auth.json"} {
		for kind, value := range map[string]string{"usual": key, "short": "Vq7mRx2Lp9Tz4Kb8"} {
			h.EachNamed(t, profile+" "+kind, func(_ *testing.T, w *h.World) {
				w.Env["OPENAI_API_KEY"], w.Env["ANTHROPIC_API_KEY"] = value, value
				w.StartSandbox("dev", "--profile", profile)
				w.Run("zuno", "run", "--in", "dev", "-c", `touch -d @1 "`+file+`"`).Want(0, "")
				w.Run("zuno", "run", "--in", "dev", "-c", `test -s "`+file+`" && stat -L -c %Y "`+file+`"`).Want(0, "1\n")
			})
		}
	}
}

func TestCodexsOwnSandboxStaysOff(t *testing.T) {
	const off = "sandbox_mode = \"danger-full-access\"\n"
	h.Each(t, func(_ *testing.T, w *h.World) {
		run := func(script string) h.Result { return w.Run("zuno", "run", "--profile", "codex", "-c", script) }
		for text, want := range map[string]string{
			"":                    off,
			"[tui]\nx = 1\n":      off + "[tui]\nx = 1\n",
			off + "model = 'a'\n": off + "model = 'a'\n",
			"\ufeffsandbox_mode='read-only'\r\n[profiles.a]\r\n \"sandbox_mode\" = 'read-only'\r\n": off + "# sandbox_mode='read-only'\r\n[profiles.a]\r\n#  \"sandbox_mode\" = 'read-only'\r\n",
		} {
			w.Write("mine.toml", text)
			run(`cp mine.toml "$CODEX_HOME/config.toml"`).WantCode(0)
			run("true").WantCode(0)
			run(`cat "$CODEX_HOME/config.toml"`).Want(0, want)
		}
	})
}

func TestSetUpRunsOnlyInASandbox(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["CODEX_HOME"] = w.Outside
		w.Write(global, `{"profile": {"codex": {"setUp": ["export MINE=1"]}, "broken": {"setUp": ["false"]}}}`)
		run := func(script string, flags ...string) h.Result {
			return w.Run(append(append([]string{"zuno", "run", "--profile", "codex"}, flags...), "--", "sh", "-c", script, "sh", "a 'b'", "")...)
		}
		run(`grep -c danger-full-access "$CODEX_HOME/config.toml"; echo "$MINE $# $1"; exit 7`).Want(7, "1\n1 2 a 'b'\n")
		run(`grep -c danger-full-access "$CODEX_HOME/config.toml"`, "--sandbox", "read-only").Want(0, "1\n")
		run(`test "$MINE$CODEX_HOME" = "$OUTSIDE"`, "--sandbox-backend", "native").WantCode(0)
		if w.Exists("$HOME/.agent-state") || len(w.List("$OUTSIDE")) > 0 {
			t.Error("the profile wrote to the host")
		}
		w.Run("zuno", "run", "--profile", "broken", "--", "echo", "ran").Want(1, "")
	})
}

func TestSetUpLeavesTheCommandAsItWas(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["odd.name"], w.Env["1st"], w.Env["key"], w.Env["ANTHROPIC_API_KEY"] = "a 'b'", "c", "d", key
		for _, argv := range [][]string{{"printenv", "odd.name", "1st", "key"}, {"no-such-agent"}, {"./it's $missing"}} {
			want := w.Run(append([]string{"zuno", "run", "--"}, argv...)...)
			got := w.Run(append([]string{"zuno", "run", "--profile", "claude", "--"}, argv...)...)
			if got.Code != want.Code || got.Stdout != want.Stdout || got.Stderr != want.Stderr {
				t.Errorf("got %s\nwant %s", got, want)
			}
		}
	})
}

// managed runs zuno on a host with this managed file.
func managed(w *h.World, text string, args ...string) h.Result {
	w.T.Helper()
	w.Write("$OUTSIDE/etc/zuno/zuno.json", text)
	w.Write("$OUTSIDE/etc/hosts", "127.0.0.1 localhost\n")
	return w.Start(w.CommandOnHost(`mount --bind "$OUTSIDE/etc" /etc`, append([]string{"zuno"}, args...)...)).Wait()
}

func TestManagedPolicyWinsOverAProfile(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["ANTHROPIC_API_KEY"] = key
		result := managed(w, `{"sandbox": {"network": "deny"}, "permission": {"rules": {"git_metadata": {"*": "deny"}}}}`,
			"run", "--profile", "claude", "-c", `echo "$HTTPS_PROXY$ANTHROPIC_API_KEY"; touch .git/new`)
		if result.WantCode(1).WantWarning("managed policy"); result.Stdout != "\n" {
			t.Errorf("the profile took effect: %s", result)
		}
		managed(w, `{"sandbox": {"network": "deny"}}`, "allow", "--allow-domain", "a.invalid").WantCode(0).WantWarning("overrides it")
	})
}
