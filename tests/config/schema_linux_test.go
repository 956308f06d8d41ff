package config

import (
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	h "zuno/pkg/tests/internal/harness"
)

const schemaFile = "../../docs/zuno.schema.json"

func TestSchema(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		published, err := os.ReadFile(schemaFile)
		w.Must(err)
		if w.Run("zuno", "debug", "config", "--schema").Stdout != string(published) {
			t.Error("the schema is out of date: run bin/zuno debug config --schema >docs/zuno.schema.json")
		}
		schema, err := jsonschema.NewCompiler().Compile(schemaFile)
		w.Must(err)
		for _, c := range []struct {
			valid bool
			text  string
		}{
			{true, `{"$schema": "x", "permission": {"mode": "strict"}, "agent": {"my-1": {"mode": "workspace-write"}, "plan": {}}}`},
			{true, sandbox(`"mode": "read-only", "backend": "native", "hiddenPaths": ["~/é"], "passEnv": ["A_*"], "limits": {"timeout": "1h30m"}`)},
			{true, sandbox(`"limits": {"timeout": 1.5}`)},
			{false, `[]`},
			{false, `{"sandbx": {}}`},
			{false, `{"agent": {"a b": {}}}`},
			{false, `{"agent": {"plan": {"mode": "workspace-write"}}}`},
			{false, sandbox(`"mode": "readonly"`)},
			{false, sandbox(`"network": null`)},
			{false, sandbox(`"hiddenPaths": [""]`)},
			{false, sandbox(`"passEnv": ["A=1"]`)},
			{false, sandbox(`"limits": {"timeout": -1}`)},
			{false, sandbox(`"limits": {"timeout": "soon"}`)},
		} {
			value, err := jsonschema.UnmarshalJSON(strings.NewReader(c.text))
			w.Must(err)
			w.Write(globalFile, c.text)
			if err, result := schema.Validate(value), w.Run("zuno", "debug", "config"); (err == nil) != c.valid || (result.Code == 0) != c.valid {
				t.Errorf("%s: want valid=%t, but the validator said %v, and %s", c.text, c.valid, err, result)
			}
		}
	})
}
