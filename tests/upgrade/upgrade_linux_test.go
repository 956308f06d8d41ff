//go:build upgrade

// Package upgrade has a released Zuno store things, and this one open them. It runs
// in `make test-upgrade`, which builds the release.
package upgrade

import (
	"os"
	"reflect"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

// released copies the release's programs to where the world's user can run them.
func released(w *h.World) string {
	w.Mkdir("$OUTSIDE/released")
	for _, name := range []string{"zuno", "zuno-shell", "zuno-guard", "zuno-probe"} {
		program, err := os.ReadFile(os.Getenv("ZUNO_TEST_RELEASED") + "/" + name)
		w.Must(err)
		w.Write("$OUTSIDE/released/"+name, string(program))
	}
	w.Shell(`chmod +x "$OUTSIDE"/released/*`)
	return w.Path("$OUTSIDE/released/zuno")
}

const everyKindOfSetting = "\ufeff" + `{
  // as a person saved it
  "sandbox": {
    "mode": "workspace-write", "network": "loopback", "backend": "auto", "onUnavailable": "deny", "credentials": "standard",
    "writableRoots": ["~/out"], "protectedPaths": ["kept"], "hiddenPaths": ["~/private"], "passEnv": ["NPM_*"],
    "allowedDomains": ["*.example.com"], "deniedDomains": ["no.example.com"], "publishPorts": ["18080:80"], "hostPorts": [15432],
    "allowedSockets": [], "devices": ["/dev/null"], "caches": "private", "limits": {"timeout": "30m", "memory": "512M", "pids": 256},
  },
  "permission": {"mode": "strict", "rules": {"shell": {"git push *": "deny"}, "git_metadata": {"git commit *": "allow"}}},
  "agent": {"review": {"mode": "read-only", "maxTokens": 1000}},
  "model": "local/m",
  "provider": {"local": {"transport": "openai", "surface": "chat", "env": ["LOCAL_KEY"], "retry": {"max_attempts": 2},
    "options": {"baseURL": "http://127.0.0.1:8787/v1", "timeout": false}, "models": {"m": {"limit": {"output": 2000, "context": 8000}}}}},
}`

func TestConfigMeansTheSame(t *testing.T) {
	type report struct{ Settings map[string]any }
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("$XDG_CONFIG_HOME/zuno/zuno.jsonc", strings.ReplaceAll(everyKindOfSetting, "\n", "\r\n"))
		w.Write("zuno.json", `{"sandbox": {"hiddenPaths": [".env"]}}`)
		then := h.Decode[report](w.Run(released(w), "debug", "config").WantCode(0))
		now := h.Decode[report](w.Run("zuno", "debug", "config").WantCode(0))
		if len(then.Settings) < 25 {
			t.Fatalf("the release read only %d settings", len(then.Settings))
		}
		for key, want := range then.Settings {
			if !reflect.DeepEqual(now.Settings[key], want) {
				t.Errorf("%s is %v, and was %v", key, now.Settings[key], want)
			}
		}
	})
}

func TestAuditLogGoesOn(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		old := released(w)
		w.Run(old, "run", "--", "true").WantCode(0)
		w.Run(old, "run", "--sandbox-backend", "native", "--", "true").WantCode(0)
		w.Run(old, "run", "--permission-mode", "strict", "--", "true").WantCode(126)
		before := w.Run(old, "audit", "list", "--json").WantCode(0).Stdout
		w.Run("zuno", "run", "--", "true").WantCode(0)
		if after := w.Run("zuno", "audit", "list", "--json").WantCode(0); !strings.HasPrefix(after.Stdout, before) || strings.Count(after.Stdout, "\n") != 4 {
			t.Errorf("want the three old records and a new one: %s", after)
		}
		if verified := w.Run("zuno", "audit", "verify").WantCode(0); !strings.Contains(verified.Stdout, "4 records") {
			t.Errorf("got %s", verified)
		}
	})
}

func TestCacheIsStillUsed(t *testing.T) {
	const dirs = `for dir in "$XDG_CACHE_HOME" "$GOCACHE" "$GOMODCACHE" "$CARGO_HOME" "$npm_config_cache" "$PIP_CACHE_DIR"; do `
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Run(released(w), "run", "-ec", dirs+`mkdir -p "${dir:?}"; echo kept > "$dir/mark"; done`).WantCode(0)
		w.Run("zuno", "run", "-c", dirs+`cat "$dir/mark"; done`).Want(0, strings.Repeat("kept\n", 6))
		if listed := w.Run("zuno", "cache", "list").WantCode(0); strings.Count(listed.Stdout, "\n") != 1 {
			t.Errorf("want one cache: %s", listed)
		}
	})
}
