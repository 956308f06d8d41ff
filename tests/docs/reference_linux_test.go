package docs

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/run/config"
)

func TestLinksResolve(t *testing.T) {
	for _, p := range readPages(t) {
		for _, link := range p.links {
			address, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", p.path, err)
				continue
			}
			if address.IsAbs() {
				continue
			}
			target := p.path
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(p.path), address.Path)
			}
			if _, err := os.Stat(filepath.Join(checkout, target)); err != nil {
				t.Errorf("%s: %s leads to no file", p.path, link)
			} else if address.Fragment != "" && !slices.Contains(readPage(t, target).anchors, address.Fragment) {
				t.Errorf("%s: %s leads to no heading", p.path, link)
			}
		}
	}
}

func TestEveryErrorCodeIsExplained(t *testing.T) {
	manual := readPage(t, "docs/troubleshooting.md").source
	declaration := regexp.MustCompile(`\bCode += "(\w+)"`)
	sources, codes := os.DirFS(checkout), 0
	err := fs.WalkDir(sources, "pkg", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(sources, path)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			codes++
			if !strings.Contains(manual, "\n| `"+match[1]+"`") {
				t.Errorf("troubleshooting.md has no row for %s, from %s", match[1], path)
			}
		}
		return err
	})
	if err != nil || codes == 0 {
		t.Errorf("found %d codes: %v", codes, err)
	}
}

func TestEverySettingIsListed(t *testing.T) {
	manual := readPage(t, "docs/configuration.md").source
	for _, flag := range config.Flags() {
		if !strings.Contains(manual, "`"+flag.Name+"`") && !strings.Contains(manual, "`"+flag.Name+" ") {
			t.Errorf("configuration.md lacks %s", flag.Name)
		}
	}
}
