package prompt

import (
	"io"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestARestrictionHoldsFromTheNextLine(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("notes", "the plan")
		zuno, in, _ := w.StartPiped("zuno")
		_, _ = io.WriteString(in, "cat notes > before; touch first\n")
		w.AwaitFiles("first")
		w.Write("zuno.json", `{"sandbox": {"hiddenPaths": ["notes"]}}`)
		_, _ = io.WriteString(in, "cat notes > after\n")
		w.Must(in.Close())
		if result := zuno.Wait(); w.Read("before") != "the plan" || w.Read("after") != "" || !strings.Contains(result.Stderr, "the settings changed") {
			t.Errorf("after the change it read %q: %s", w.Read("after"), result)
		}
	})
}
