package config

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"zuno/pkg/internal/run/config/configfile"
	h "zuno/pkg/tests/internal/harness"
)

// saveArgument makes the test program do what the answer "a" does, and nothing else.
const saveArgument = "save-native-backend"

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == saveArgument {
		if _, err := configfile.SaveNativeBackend(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(h.Main(m))
}

const globalFile = "$XDG_CONFIG_HOME/zuno/zuno.json"

func sandbox(members string) string { return `{"sandbox": {` + members + `}}` }

type setting struct {
	Value         any
	Layer, Origin string
	Overridden    []setting
}

func decodeSettings(result h.Result) map[string]setting {
	return h.Decode[struct{ Settings map[string]setting }](result).Settings
}

func settings(w *h.World, args ...string) map[string]setting {
	w.T.Helper()
	return decodeSettings(w.Run(append([]string{"zuno", "debug", "config"}, args...)...))
}

func wantValue(w *h.World, got setting, value, layer string) {
	w.T.Helper()
	if fmt.Sprint(got.Value) != value || got.Layer != layer {
		w.T.Errorf("got %+v, want %s from the layer %s", got, value, layer)
	}
}

// wantInvalid requires that "touch ran" is refused in a message with each of these parts.
func wantInvalid(w *h.World, parts ...string) h.Result {
	w.T.Helper()
	result := w.Run("zuno", "run", "--", "touch", "ran")
	result.WantRefusal("invalid_config")
	for _, part := range parts {
		if !strings.Contains(result.Stderr, w.Expand(part)) {
			w.T.Errorf("want %q in %s", w.Expand(part), result)
		}
	}
	if w.Exists("ran") {
		w.T.Fatal("the command ran")
	}
	return result
}
