package mcp

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"zuno/pkg/internal/text/redact"
)

func FuzzOfferedName(f *testing.F) {
	f.Add("files", "read")
	f.Add("", "")
	f.Add("工具 \xff", strings.Repeat("a.b", 40))
	valid := regexp.MustCompile(`^mcp_[a-zA-Z0-9_-]{1,60}$`)
	f.Fuzz(func(t *testing.T, server, tool string) {
		taken := map[string]bool{}
		for range 12 {
			name := offeredName(server, tool, func(name string) bool { return taken[name] })
			if taken[name] || !valid.MatchString(name) {
				t.Fatalf("got %q after %v", name, taken)
			}
			taken[name] = true
		}
	})
}

func TestSchemasForAModel(t *testing.T) {
	redactor := redact.New([]string{"kit-7c1e9b40d2"})
	for schema, want := range map[string]string{
		`{"type":"object"}`: `{"properties":{},"type":"object"}`,
		`{"type":"object","properties":{"token":{"enum":["kit-7c1e9b40d2",9007199254740993]}}}`: `{"properties":{"token":{"enum":["` + redact.Marker + `",9007199254740993]}},"type":"object"}`,
		`{"type":"string"}`: "",
		`null`:              "",
		`{"type":"object","title":"` + strings.Repeat("x", maxSchema) + `"}`: "",
	} {
		if got := forModel(tool{InputSchema: json.RawMessage(schema)}, redactor).InputSchema; string(got) != want {
			t.Errorf("%.100s became %s, want %s", schema, got, want)
		}
	}
}
