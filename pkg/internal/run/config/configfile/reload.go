package configfile

import (
	"maps"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/run/config"
)

// loader is a [config.Loader]. It never looks at the current directory, which may
// have gone or been replaced since the first load.
type loader struct {
	places
	first *config.Config
	// layers are what is in force from each file.
	layers map[string]config.Layer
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

func (l loader) Reload(writable func(path string) bool) (config.Config, error) {
	found := l.findFiles()
	if found.err != nil {
		return config.Config{}, found.err
	}
	var warnings []string
	seen := maps.Clone(l.layers)
	maps.Copy(seen, found.layers)
	for _, path := range slices.Sorted(maps.Keys(seen)) {
		if !writable(path) && !slices.ContainsFunc(seen[path], fromProject) {
			continue
		}
		var ignored []config.Assignment
		found.layers[path], ignored = l.layers[path].Tighten(found.layers[path])
		for _, a := range ignored {
			warning := "the change to " + a.Key() + " in " + path + " waits until Zuno is restarted: a file that commands could write may only add restrictions"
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
	c.UseDraft(l.first.Policy.Draft)
	c.Policy.WorkspaceImplied, c.Policy.StartHere = l.implied, l.pinned
	c.Warnings = append(c.Warnings, warnings...)
	c.Loader = loader{l.places, l.first, found.layers}
	err = addFiles(&c, found.files)
	return c, err
}

func fromProject(a config.Assignment) bool { return a.Origin.Source == config.SourceProject }
