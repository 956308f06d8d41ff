package drafts

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/glob"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/safefile"
)

// ignorer says what Git would ignore once a draft was applied.
type ignorer struct {
	place    draft.Place
	checkout gitfiles.Checkout
	// rules are by directory, and general hold everywhere.
	rules   map[string]glob.Rules
	general glob.Rules
	// roots has, for each directory judged so far, the topmost ignored path at or above it.
	roots   map[string]string
	tracked func() map[string]bool
}

func newIgnorer(place draft.Place) *ignorer {
	g := &ignorer{place: place, checkout: gitfiles.Enclosing(place.Workspace), rules: map[string]glob.Rules{}, roots: map[string]string{".": ""}}
	g.tracked = sync.OnceValue(func() map[string]bool {
		tracked := map[string]bool{}
		if g.checkout.GitDir != "" {
			_ = g.checkout.Walk(func(entry gitfiles.IndexEntry) { tracked[lookup.Join(g.checkout.Top, string(entry.Path))] = true }) // a new repository has no index
		}
		return tracked
	})
	if g.checkout.Top == "" {
		g.checkout.Top = place.Workspace
		return g
	}
	home := paths.Home()
	users := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config"), "git/ignore")
	for _, value := range gitfiles.Paths(gitfiles.Reader{}.Load(home, append(gitfiles.UserFiles(home), g.checkout.CommonDir+"/config")...).Entries, "core", "excludesfile") {
		users = gitfiles.ExpandPath(value, home, g.checkout.Top)
	}
	g.general = append(glob.ParseRules(lookup.ReadSmall(users)), glob.ParseRules(lookup.ReadSmall(g.checkout.CommonDir+"/info/exclude"))...)
	return g
}

// rootOf is the topmost ignored path at or above a change, or "".
func (g *ignorer) rootOf(c draft.Change) string {
	root := g.root(c.Path, c.New.IsDir() || (c.Old.IsDir() && !c.New.Exists()))
	if root != "" && c.Old.Exists() && g.tracked()[filepath.Join(g.place.Workspace, c.Path)] {
		return ""
	}
	return root
}

func (g *ignorer) root(at string, isDir bool) string {
	root, known := g.roots[at]
	if known {
		return root
	}
	if root = g.root(path.Dir(at), true); root == "" && g.matches(at, isDir) {
		root = at
	}
	if isDir {
		g.roots[at] = root
	}
	return root
}

func (g *ignorer) matches(at string, isDir bool) bool {
	full := filepath.Join(g.place.Workspace, at)
	names := strings.Split(strings.TrimPrefix(full[len(g.checkout.Top):], "/"), "/")
	if names[len(names)-1] == ".git" {
		return true
	}
	for depth, dir := len(names)-1, filepath.Dir(full); depth >= 0; depth, dir = depth-1, filepath.Dir(dir) {
		if ignored, matched := g.rulesIn(dir).Judge(names[depth:], isDir); matched {
			return ignored
		}
	}
	ignored, _ := g.general.Judge(names, isDir)
	return ignored
}

func (g *ignorer) rulesIn(dir string) glob.Rules {
	const maxFile = 1 << 20
	rules, known := g.rules[dir]
	if known {
		return rules
	}
	file := filepath.Join(dir, ".gitignore")
	if paths.Within(dir, g.place.Workspace) {
		// One that the draft removed still tells what went with it.
		if info, own := g.place.Find(file); own && info != nil {
			file = filepath.Join(lookup.Follow(g.place.Upper()).Path, file[len(g.place.Workspace):])
		}
	}
	text, _ := safefile.Read(file, maxFile) // most directories have none
	g.rules[dir] = glob.ParseRules(string(text))
	return g.rules[dir]
}
