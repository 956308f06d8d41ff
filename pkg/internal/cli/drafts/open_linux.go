package drafts

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

// openStore makes r's workspace its real path, and repairs what a crash left there.
func (r *Request) openStore() (*draft.Store, error) {
	workspace, err := layout.Workspace(r.Policy)
	if err != nil {
		return nil, err
	}
	r.Policy.Workspace = lookup.Follow(workspace).Path
	return draft.OpenStore(r.Policy.Workspace, func(text string) { notice.Warn(os.Stderr, text) })
}

func (r *Request) open(get func(*draft.Store, string) (*draft.Draft, error)) (*draft.Store, *draft.Draft, error) {
	store, err := r.openStore()
	if err != nil {
		return nil, nil, err
	}
	d, err := r.pick(store, get)
	return store, d, err
}

// pick also names the draft in r.
func (r *Request) pick(store *draft.Store, get func(*draft.Store, string) (*draft.Draft, error)) (*draft.Draft, error) {
	if r.Policy.Draft == "" {
		switch names, err := store.Names(); {
		case err != nil:
			return nil, err
		case len(names) == 0:
			return nil, policy.Errorf(policy.UsageError, "%s has no draft", r.Policy.Workspace).Hint("make one: zuno run --draft NAME -- COMMAND")
		case len(names) > 1:
			return nil, policy.Errorf(policy.UsageError, "%s has %d drafts", r.Policy.Workspace, len(names)).Hint("name one: %s", strings.Join(names, ", "))
		default:
			r.Policy.Draft = names[0]
		}
	}
	return get(store, r.Policy.Draft)
}

// selection holds the paths that the user named, from the workspace.
type selection map[string]bool

// selection refuses a path at or below which nothing has changed, as a likely slip.
func (r *Request) selection(changes []draft.Change) (selection, error) {
	named, changed := selection{}, map[string]bool{".": true}
	for _, c := range changes {
		for at := c.Path; len(r.Paths) > 0 && !changed[at]; at = path.Dir(at) {
			changed[at] = true
		}
	}
	for _, given := range r.Paths {
		full := filepath.Clean(lookup.Join(cmp.Or(r.Dir, plan.StartingDir(r.Policy.Workspace)), given))
		inside, _ := filepath.Rel(r.Policy.Workspace, full) // both are absolute
		if given == "" || !changed[inside] {
			return nil, policy.Errorf(policy.UsageError, "the draft %s has no change at %s", r.Policy.Draft, flags.Quote(given)).
				Hint("`zuno draft diff %s --stat` lists its changes", r.Policy.Draft)
		}
		named[inside] = true
	}
	return named, nil
}

// includes reports whether a path is chosen at all.
func (s selection) includes(at string) bool {
	return len(s) == 0 || s["."] || s.names(at, func(string) bool { return true })
}

// names reports whether the user named a path, or a directory above it, that is of
// some kind. So naming src does not reach src/.vscode.
func (s selection) names(at string, isOfKind func(string) bool) bool {
	for ; len(s) > 0 && at != "."; at = path.Dir(at) {
		if s[at] && isOfKind(at) {
			return true
		}
	}
	return false
}

// counted leaves out the directories that only hold other changes.
func counted(changes []draft.Change) (kept []draft.Change) {
	for i, c := range changes {
		holdsMore := i+1 < len(changes) && strings.HasPrefix(changes[i+1].Path, c.Path+"/")
		if !holdsMore || (c.Old.Exists() && c.New.Exists()) {
			kept = append(kept, c)
		}
	}
	return kept
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
