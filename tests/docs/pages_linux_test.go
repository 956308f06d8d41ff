// Package docs holds README.md and docs/*.md to the real programs.
//
// A console block is run, and its output compared. A zuno command in an sh block is parsed, and not
// run. A json or jsonc block is loaded as a config file. To exempt a block, put
// "<!-- not run: REASON -->" before it.
package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	h "zuno/pkg/tests/internal/harness"
)

const checkout = "../.."

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

// page is what the tests need of one Markdown file.
type page struct {
	path    string // from the top of the checkout
	source  string
	blocks  []block
	links   []string
	anchors []string
}

// block is a fenced example.
type block struct {
	place    string // FILE:LINE
	language string
	text     string
	exempt   bool
}

func readPages(t *testing.T) (pages []page) {
	t.Helper()
	paths, err := filepath.Glob(checkout + "/docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		pages = append(pages, readPage(t, strings.TrimPrefix(path, checkout+"/")))
	}
	return append(pages, readPage(t, "README.md"))
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	source, err := os.ReadFile(filepath.Join(checkout, path))
	if err != nil {
		t.Fatal(err)
	}
	return parsePage(path, source)
}

var (
	exemption   = regexp.MustCompile(`^<!-- not run: \w.*-->`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

func parsePage(path string, source []byte) page {
	p := page{path: path, source: string(source)}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			// GitHub's rule, which keeps underscores where goldmark's does not.
			words := notInAnchor.ReplaceAllString(strings.ToLower(string(node.Lines().Value(source))), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(words, " ", "-"))
		case *ast.FencedCodeBlock:
			comment, commented := node.PreviousSibling().(*ast.HTMLBlock)
			p.blocks = append(p.blocks, block{
				place:    fmt.Sprintf("%s:%d", filepath.Base(path), strings.Count(p.source[:node.Lines().At(0).Start], "\n")),
				language: string(node.Language(source)),
				text:     string(node.Lines().Value(source)),
				exempt:   commented && exemption.Match(comment.Lines().Value(source)),
			})
		}
		return ast.WalkContinue, nil
	})
	return p
}

// eachBlock runs test, in a fresh world, for every block in one of the languages.
func eachBlock(t *testing.T, languages []string, test func(*h.World, block)) {
	t.Helper()
	t.Parallel()
	found := false
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if slices.Contains(languages, b.language) {
				found = true
				t.Run(b.place, func(t *testing.T) {
					t.Parallel()
					test(h.NewWorld(t, h.OrdinaryUser()), b)
				})
			}
		}
	}
	if !found {
		t.Errorf("found no block in %s", languages)
	}
}

// A block with no language, or a misspelt one, would escape every other test.
func TestBlocksNameTheirLanguage(t *testing.T) {
	known := []string{"console", "sh", "json", "jsonc", "text", "toml", "yaml", "go", "powershell", "mermaid"}
	for _, p := range readPages(t) {
		for _, b := range p.blocks {
			if !slices.Contains(known, b.language) {
				t.Errorf("%s: the language is %q, want one of %s", b.place, b.language, known)
			}
		}
	}
}

func TestExemptionNeedsAReason(t *testing.T) {
	for comment, want := range map[string]bool{
		"<!-- not run: it needs a registry -->\n":           true,
		"<!-- not run: -->\n":                               false,
		"<!-- not run: it needs a registry -->\n\nWords.\n": false,
		"": false,
	} {
		if got := parsePage("a.md", []byte(comment+"```sh\nzuno\n```\n")).blocks[0].exempt; got != want {
			t.Errorf("after %q, exempt is %t", comment, got)
		}
	}
}
