package home

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestVisits(t *testing.T) {
	start := t.TempDir()
	for _, dir := range []string{"web/ui", "my api"} {
		if err := os.MkdirAll(filepath.Join(start, dir), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for script, want := range map[string][]string{
		"cd web && cd -- ui && npm ci":     {"web", "web/ui"},
		"(cd web; make); cd 'my api'":      {"web", "my api"},
		"npm --prefix web/ui ci":           {"web/ui"},
		"cd missing; cd $X; echo 'cd web'": nil,
		"cd 'web":                          nil,
	} {
		dirs := []string{start}
		for _, dir := range want {
			dirs = append(dirs, filepath.Join(start, dir))
		}
		if got := Visits(start, []string{"sh", "-c", script}); !slices.Equal(slices.Compact(got), dirs) {
			t.Errorf("%s: got %q, want %q", script, got, dirs)
		}
	}
	if got := Visits(start, []string{"make", "-C", "web", strings.Repeat("cd .;", 1000)}); len(got) != maxVisits+1 || filepath.Base(got[1]) != "web" {
		t.Errorf("got %q", got)
	}
}
