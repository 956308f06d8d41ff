package view

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// keptAt returns [layout.Home.KeptAt] for v. Few paths lie in the private home,
// so it is looked for only when one does.
func (v View) keptAt() func(string) string {
	home := sync.OnceValue(func() layout.Home {
		l, err := layout.Open(v.policy, layout.Command{})
		if err != nil {
			return layout.Home{}
		}
		l.Cache.Close()
		return l.Home
	})
	return func(path string) string { return home().KeptAt(path) }
}

// outOfSight refuses a path that commands do not find.
func (v View) outOfSight(path string) error {
	if v.layout.IsPrivate(path) {
		return refuse("%s is in a private place, which the sandbox does not show", path).Hint("have the user add --read %s", shellparse.Quote(path))
	}
	return refuse("%s is in a directory that each sandbox has its own of", path).Hint("use a shell command, or a path in the workspace")
}

// onlyOnHost reports whether f is missing from the private home, though the real one has it.
func (f File) onlyOnHost() bool {
	return f.stored != f.path && !lookup.Exists(f.stored) && lookup.Exists(f.path)
}

// checkWritableInHome refuses a file that would seem to be the user's, and never reach them.
func (f File) checkWritableInHome() error {
	home := f.view.layout.Home.Path
	top, _, _ := strings.Cut(strings.TrimPrefix(f.path[len(home):], "/"), "/")
	keptHome := f.stored[:len(f.stored)-len(f.path)+len(home)]
	isAbove := slices.Contains(f.view.layout.Home.Above, filepath.Dir(strings.TrimPrefix(f.path[len(home):], "/"))) && !lookup.Exists(f.stored)
	if isAbove || f.onlyOnHost() || (!strings.HasPrefix(top, ".") && !lookup.Exists(filepath.Join(keptHome, top))) {
		return policy.Errorf(policy.PermissionDenied, "%s is outside the writable roots", f.path).Hint("write in the workspace, or have the user add --write")
	}
	return nil
}
