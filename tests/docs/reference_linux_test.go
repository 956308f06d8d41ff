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
	for _, p := range append(readPages(t), readPage(t, "CHANGELOG.md")) {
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
	var rows string // the first cell of each row in the tables of codes
	for _, path := range []string{"docs/troubleshooting.md", "docs/http.md"} {
		rows += strings.Join(regexp.MustCompile(`(?m)^\|[^|]+`).FindAllString(readPage(t, path).source, -1), "")
	}
	declaration := regexp.MustCompile(`\bCode += "(\w+)"`)
	sources, codes := os.DirFS(checkout), 0
	err := fs.WalkDir(sources, "pkg", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(sources, path)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			codes++
			if !strings.Contains(rows, "`"+match[1]+"`") {
				t.Errorf("the manual has no row for %s, from %s", match[1], path)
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

// A manual that outgrows these limits needs a rewrite, not another page.
func TestManualStaysShort(t *testing.T) {
	const maxPages, maxWords = 16, 20_000
	pages, words := 0, 0
	for _, p := range readPages(t) {
		if strings.HasPrefix(p.path, "docs/") {
			pages++
			words += len(strings.Fields(p.source))
		}
	}
	if pages == 0 || pages > maxPages || words > maxWords {
		t.Errorf("the manual has %d pages and %d words, want at most %d and %d", pages, words, maxPages, maxWords)
	}
}

func TestReadmeLinksToEveryPage(t *testing.T) {
	readme := readPage(t, "README.md")
	for _, p := range readPages(t) {
		if p.path != readme.path && !slices.Contains(readme.links, p.path) {
			t.Errorf("README.md has no link to %s", p.path)
		}
	}
}
