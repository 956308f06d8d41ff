package config

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestProviderKeysStayHidden(t *testing.T) {
	const key = "plain-words-4711"
	w := h.NewWorld(t, h.OrdinaryUser())
	w.Write(globalFile, `{"provider": {"p": {"env": ["INNOCENT"], "models": {"a/b.c": {"limit": {"output": 5}}},
		"options": {"apiKey": "`+key+`", "baseURL": "http://me:`+key+`@gateway.test/v1", "timeout": false, "maxTokens": null}}}}`)
	w.Env["INNOCENT"], w.Env["OPENAI_API_KEY"] = key, key
	w.Env["ZUNO_CONFIG_CONTENT"] = `{"provider": {"p": {"options": {"apiKey": "` + key + `-newer"}}}}`
	for _, c := range []struct {
		argv []string
		want string
	}{
		{[]string{"zuno", "debug", "config"}, "http://[hidden]@gateway.test/v1"},
		{[]string{"zuno", "debug", "config"}, "provider.p.models.a/b.c.limit.output"},
		{[]string{"zuno", "run", "--pass-env", "*", "--", "env"}, "PATH="},
		{[]string{"zuno", "run", "--sandbox", "danger-full-access", "--", "env"}, "PATH="},
	} {
		if r := w.Run(c.argv...); r.Code != 0 || !strings.Contains(r.Stdout, c.want) || strings.Contains(r.Stdout+r.Stderr, key) {
			t.Errorf("%q: got %+v", c.argv, r)
		}
	}

	delete(w.Env, "INNOCENT")
	delete(w.Env, "OPENAI_API_KEY")
	if r := w.Run("zuno", "run", "--redact", "--", "echo", "marker", key); r.Stdout != "marker [REDACTED: credential]\n" {
		t.Errorf("got %+v", r)
	}
	if log := w.Run("zuno", "audit", "list", "--json").Stdout; !strings.Contains(log, "marker") || strings.Contains(log, key) {
		t.Errorf("the audit log is %s", log)
	}
}
