package configfile

import (
	"maps"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/policy"
)

// loader is a [config.Loader]. It never looks at the current directory, which may
// have gone or been replaced since the first load.
type loader struct {
	places
	first *config.Config
	// layers are what is in force from each file.
	layers map[string]config.Layer
	fixed  bool
}

func (l loader) Paths() (list []string) {
	for _, file := range l.first.Files {
		list = append(list, file.Path)
	}
	for _, dir := range projectDirs(l.start) {
		for _, name := range fileNames {
			list = append(list, filepath.Join(dir, projectDirName, name))
		}
	}
	return list
}

func (l loader) With(flags config.Layer) config.Loader {
	first := *l.first
	first.All, l.first = slices.Concat(first.All, flags), &first
	return l
}

func (l loader) Fixed() config.Loader {
	l.fixed = true
	return l
}

// inForce is what counts of a file that has changed from was to now. If it is not trusted,
// a command could have written it. why explains the changes that are ignored.
func (l loader) inForce(was, now config.Layer, trusted bool) (inForce config.Layer, ignored []config.Assignment, why string) {
	if !trusted {
		inForce, ignored = was.Tighten(now)
		return inForce, ignored, "Zuno is restarted: a file that commands could write may only add restrictions"
	}
	if !l.fixed || slices.ContainsFunc(slices.Concat(was, now), func(a config.Assignment) bool { return a.Origin.Source == config.SourceManaged }) {
		return now, nil, ""
	}
	var domains config.Layer
	if l.first.Policy.Proxied() {
		_, was = was.Domains()
		domains, now = now.Domains()
	}
	inForce, ignored = was.Tighten(now)
	return append(inForce, domains...), ignored, "the sandbox is stopped and started again"
}

func (l loader) Reload(writable func(path string) bool) (config.Config, error) {
	found := l.findFiles()
	if found.err != nil {
		return config.Config{}, found.err
	}
	var warnings []string
	seen := maps.Clone(l.layers)
	maps.Copy(seen, found.layers)
	for _, path := range slices.Sorted(maps.Keys(seen)) {
		inForce, ignored, why := l.inForce(l.layers[path], found.layers[path], !writable(path) && !slices.ContainsFunc(seen[path], fromProject))
		found.layers[path] = inForce
		for _, a := range ignored {
			warning := "the change to " + a.Key() + " in " + path + " waits until " + why
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	layers, err := found.withUnfiled(l.places)
	if err != nil {
		return config.Config{}, err
	}
	unchanging := slices.DeleteFunc(slices.Clone(l.first.All), func(a config.Assignment) bool { return a.Origin.Place != "" })
	c := config.Merge(append(layers, unchanging)...)
	c.Policy.Workspace, c.Exports, c.Agent = l.first.Policy.Workspace, l.first.Exports, l.first.Agent
	if l.fixed && c.Policy.EffectiveNetwork() == policy.NetworkAllow && l.first.Policy.EffectiveNetwork() != policy.NetworkAllow {
		return c, policy.Errorf(policy.InvalidConfig, "the settings now allow every host, which those of the sandbox's start did not").Hint("stop the sandbox, and start it again")
	}
	c.UseDraft(l.first.Policy.Draft)
	c.Policy.WorkspaceImplied, c.Policy.StartHere = l.implied, l.pinned
	c.Warnings = append(c.Warnings, warnings...)
	c.Loader = loader{l.places, l.first, found.layers, l.fixed}
	err = addFiles(&c, found.files)
	return c, err
}

func fromProject(a config.Assignment) bool { return a.Origin.Source == config.SourceProject }
