package layout

import (
	"slices"
	"strings"
	"testing"
)

// layers are the directories of pkg and pkg/internal, from the top down.
var layers = []string{"cmd", "cli", "serve", "model", "diagnose", "run", "sandbox", "confine", "proc", "text", "sys", "policy"}

// layerOf is the place in layers of the directory that holds a package, or -1.
func layerOf(importPath string) int {
	top, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(importPath, "zuno/pkg/"), "internal/"), "/")
	return slices.Index(layers, top)
}

func TestImportsPointOneWay(t *testing.T) {
	for _, goos := range []string{"linux", "darwin", "windows"} {
		for line := range strings.Lines(goTool(t, goos, "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./pkg/...")) {
			names := strings.Fields(line)
			if layerOf(names[0]) < 0 {
				t.Errorf("%s is in no layer", names[0])
			}
			for _, imported := range names[1:] {
				if strings.HasPrefix(imported, "zuno/") && layerOf(imported) < layerOf(names[0]) {
					t.Errorf("%s imports %s, from a layer above it", names[0], imported)
				}
			}
		}
	}
}

func TestOnlyThreePackagesAreAPI(t *testing.T) {
	public := slices.DeleteFunc(strings.Fields(goTool(t, "linux", "list", "./pkg/...")), func(name string) bool {
		return strings.HasPrefix(name, "zuno/pkg/internal/") || strings.HasPrefix(name, "zuno/pkg/cmd/")
	})
	if want := []string{"zuno/pkg/policy", "zuno/pkg/sandbox", "zuno/pkg/sandbox/secrets"}; !slices.Equal(public, want) {
		t.Errorf("the public packages are %v, want %v", public, want)
	}
}
