package configfile

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

// SaveGrants adds grants to a workspace's settings in the global config file, and
// returns that file's path. The workspace has no links in it.
func SaveGrants(workspace string, grants config.Layer) (path string, err error) {
	for _, a := range grants {
		for _, text := range append([]string{workspace}, a.Value.Items...) {
			if !utf8.ValidString(text) {
				return "", policy.Errorf(policy.InvalidPath, "%s is not UTF-8, so a config file cannot hold it", flags.Quote(text)).Hint("rename it, or give the flag on each run")
			}
		}
	}
	if path, err = globalFile(); err != nil {
		return "", err
	}
	return path, save(path, func(text string) (string, error) {
		keys, err := keysOf(text, workspace)
		keys = append([]string{workspace}, keys...)
		for _, a := range grants {
			at := memberPath(keys[len(keys)-1], a.Setting)
			for _, value := range a.Spelled() {
				switch {
				case err != nil:
				case a.Setting.Type.Kind().IsList():
					text, err = jsonc.Add(text, at, value)
				default:
					text, err = jsonc.Set(text, at, jsonc.Quote(value))
				}
			}
		}
		return text, err
	})
}

// SavedGrants lists the grants that the global files have for a workspace.
func SavedGrants(workspace string) (grants config.Layer, err error) {
	f := &finder{layers: map[string]config.Layer{}, chosen: selection{workspace: func() string { return workspace }, keepsUnset: true}}
	if dir := paths.ConfigDir(); dir != "" {
		f.readBoth(config.SourceGlobal, dir, true)
	}
	return slices.DeleteFunc(slices.Concat(f.ordered()...), func(a config.Assignment) bool { return a.Origin.Section == "" || !a.Grants() }), f.err
}

// RemoveGrants removes and returns what [SavedGrants] lists. The workspace's other settings stay.
func RemoveGrants(workspace string) (grants config.Layer, err error) {
	if grants, err = SavedGrants(workspace); err != nil {
		return nil, err
	}
	for _, name := range fileNames {
		path := filepath.Join(paths.ConfigDir(), name)
		here := slices.DeleteFunc(slices.Clone(grants), func(a config.Assignment) bool { return !strings.HasPrefix(a.Origin.Place, path+":") })
		if len(here) == 0 {
			continue
		}
		if err := save(path, func(text string) (_ string, err error) {
			for _, a := range here {
				if text, err = jsonc.Remove(text, memberPath(strings.TrimPrefix(a.Origin.Section, string(workspaces)+"."), a.Setting)); err != nil {
					break
				}
			}
			return text, err
		}); err != nil {
			return nil, err
		}
	}
	return grants, nil
}

func memberPath(workspace string, setting *config.Setting) []string {
	return append([]string{string(workspaces), workspace}, strings.Split(setting.Key, ".")...)
}

// keysOf lists the ways in which text already spells a workspace.
func keysOf(text, workspace string) (keys []string, err error) {
	root, err := jsonc.Parse(text)
	if all := root.Member(string(workspaces)); all != nil {
		for _, member := range all.Children {
			if same, _ := namesWorkspace(member.Key, func() string { return workspace }); same {
				keys = append(keys, member.Key)
			}
		}
	}
	return keys, err
}
