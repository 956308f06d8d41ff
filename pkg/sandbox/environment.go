package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// environmentFor makes the environment of a command that starts in dir, and
// readies the cache for it. Most commands of a warm sandbox ask for the same one.
func (in *instance) environmentFor(given []string, dir string, args []string) []string {
	if given == nil {
		given = os.Environ()
	}
	env := in.lastEnvironment.Load()
	if env == nil || env.dir != dir || !slices.Equal(env.given, given) {
		env = in.makeEnvironment(given, dir)
		env.given, env.dir = slices.Clone(given), dir
		in.lastEnvironment.Store(env)
	}
	if env.seed != nil {
		env.seed(home.Visits(dir, args)...)
	}
	return env.entries
}

func (in *instance) makeEnvironment(given []string, dir string) *environment {
	p, l := in.policy, in.layout
	kept, _ := secret.Scrub(given, p)
	env := newEnvironment(kept)
	if pwd, ok := env.get("PWD"); ok && pwd != dir && (!paths.SameFile(pwd, dir) || !l.IsVisible(pwd)) {
		env.set("PWD", dir)
	}
	if !p.Confined() {
		return env
	}
	env.set(policy.ActiveVariable, "1")
	useCache(p, l, env)
	if l.Temp != "" {
		env.set("TMPPREFIX", l.Temp+"/zsh") // where zsh keeps here-documents
	}
	for _, name := range [...]string{"TMPDIR", "TMP", "TEMP"} {
		if l.Temp != "" {
			env.set(name, l.Temp)
		} else if temp, ok := env.get(name); ok && filepath.IsAbs(temp) && !l.IsWritable(filepath.Clean(temp)) && temp != "/var/tmp" {
			env.set(name, "/tmp")
		}
	}
	return env
}

// environment keeps one entry for each name, in order.
type environment struct {
	entries []string
	index   map[string]int

	// What it was made from, and how to ready its cache.
	given []string
	dir   string
	seed  func(dirs ...string)
}

func newEnvironment(entries []string) *environment {
	env := &environment{entries: make([]string, 0, len(entries)+8), index: make(map[string]int, len(entries)+8)}
	for _, entry := range entries {
		name, rest, _ := strings.Cut(entry, "=")
		if name == "" { // Windows keeps each drive's directory in a name such as =C:
			name, _, _ = strings.Cut(rest, "=")
			name = "=" + name
		}
		env.put(name, entry)
	}
	return env
}

func (e *environment) get(name string) (string, bool) {
	at, ok := e.index[paths.Fold(name)]
	if !ok {
		return "", false
	}
	return strings.CutPrefix(e.entries[at][len(name):], "=")
}

func (e *environment) set(name, value string) { e.put(name, name+"="+value) }

func (e *environment) put(name, entry string) {
	name = paths.Fold(name)
	if at, ok := e.index[name]; ok {
		e.entries[at] = entry
		return
	}
	e.index[name] = len(e.entries)
	e.entries = append(e.entries, entry)
}
