package serve

import (
	"net/http"
	"os"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestSettingsAreFollowed(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("notes", "the plan")
		api := w.Serve("--listen", "unix:socket")
		wantOutput(t, api.Exec(script("cat notes")), 0, "the plan")
		w.Write("zuno.json", `{"sandbox": {"hiddenPaths": ["notes"]}}`)
		wantOutput(t, api.Exec(script("cat notes; test -S socket || echo hidden")), 0, "hidden\n")
		w.Write("zuno.json", "{")
		wantError(t, api.Exec(script("true")), http.StatusInternalServerError, "invalid_config")
	})
}

func TestTheDirectoryIsRemovedAndMadeAgain(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir("project")
		w.Dir = w.Path("project")
		api := w.Serve()
		w.Must(os.RemoveAll(w.Dir))
		w.Write(w.Dir+"/new", "")
		wantOutput(t, api.Exec(script("ls")), 0, "new\n")
		if report := api.Do(api.Request(http.MethodGet, "/v1/sandbox", "")); report.Status != http.StatusOK {
			t.Errorf("the report: %s", report.Body)
		}
	})
}

func TestARemovedSubdirectoryIsNotSwappedForTheTop(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Mkdir("sub")
		w.Dir = w.Path("sub")
		api := w.Serve("--workspace", w.Workspace)
		w.Must(os.RemoveAll(w.Dir))
		w.Mkdir(w.Dir)
		wantOutput(t, api.Exec(script("pwd")), 0, w.Dir+"\n")
	})
}
