package configfile

import (
	"cmp"
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/jsonc"
	"zuno/pkg/policy"
)

//go:embed profiles.jsonc
var builtInProfiles string

// sectionKind is a key at the top of a trusted file whose members each hold any of the settings.
type sectionKind string

const (
	topLevel   sectionKind = ""
	profiles   sectionKind = "profile"
	workspaces sectionKind = "workspaces"
)

// section is one profile or workspace. One that does not apply is still checked.
type section struct {
	kind    sectionKind
	name    string
	applies bool
}

func (s section) String() string {
	if s.kind == topLevel {
		return ""
	}
	return string(s.kind) + "." + s.name
}

func (s section) prefix() string {
	if s.kind == topLevel {
		return ""
	}
	return s.String() + "."
}

// selection says which sections apply.
type selection struct {
	profile   string
	workspace func() string // may be nil
	// keepsUnset keeps the secrets whose variables are not set.
	keepsUnset bool
	// defined are the profiles that have been read.
	defined []string
}

// sections reads the object that holds the profiles or the workspaces.
func (d *decoder) sections(kind sectionKind, object *jsonc.Value) (err error) {
	if d.source == config.SourceProject {
		return d.fail(object.KeyAt, policy.Errorf(policy.InvalidConfig, "a project file may only narrow, so it cannot set %s", kind).
			Hint("remove it; if you want it, set it in the global config"))
	}
	if object.Kind != jsonc.Object {
		return d.wrongType(object, string(kind), jsonc.Object, map[sectionKind]string{profiles: `{"NAME": {"sandbox": ...}}`, workspaces: `{"~/project": {"sandbox": ...}}`}[kind])
	}
	defer func() { d.within = section{} }()
	for _, member := range object.Children {
		d.within = section{kind: kind, name: member.Key}
		if kind == profiles {
			d.within.applies, err = member.Key == d.chosen.profile, checkName(member.Key)
			d.chosen.defined = append(d.chosen.defined, member.Key)
		} else {
			d.within.applies, err = namesWorkspace(member.Key, d.chosen.workspace)
		}
		if err != nil {
			return d.fail(member.KeyAt, err)
		}
		if err := d.object(member, "", ""); err != nil {
			return err
		}
	}
	return nil
}

// namesWorkspace reports whether a key of "workspaces" is for this one.
func namesWorkspace(key string, workspace func() string) (bool, error) {
	path, err := config.ExpandPath(key, config.Origin{Name: string(workspaces)})
	if err == nil && !filepath.IsAbs(path) && !strings.HasPrefix(path, "/") { // Windows may share the file
		err = policy.Errorf(policy.InvalidConfig, "%s cannot be a workspace's path", flags.Quote(key)).Hint("give an absolute path, or one that starts with ~/")
	}
	if err != nil || workspace == nil {
		return false, err
	}
	// Most keys are not looked up: one on a stalled mount would hold every run up.
	path, here := filepath.Clean(path), workspace()
	mayLeadHere := key[0] == '~' || paths.Fold(filepath.Base(path)) == paths.Fold(filepath.Base(here))
	return path == here || mayLeadHere && paths.SameFile(path, here), nil
}

// findWorkspace returns the workspace with no links in it. A fault in it is reported later.
func (p places) findWorkspace() string {
	if p.workspace == "" {
		return paths.Workspace(p.start)
	}
	resolved, _ := filepath.EvalSymlinks(p.workspace)
	return cmp.Or(resolved, p.workspace)
}

// withUnfiled returns the files' layers, between the built-in profiles and ZUNO_CONFIG_CONTENT.
func (f *finder) withUnfiled(where places) ([]config.Layer, error) {
	if f.err != nil {
		return nil, f.err
	}
	content, err := (&decoder{source: config.SourceContent, name: config.ContentVariable, chosen: &f.chosen}).decode(os.Getenv(config.ContentVariable))
	layers := append(f.ordered(), content)
	if err != nil || where.profileFrom == "" {
		return layers, err
	}
	builtIn, err := (&decoder{source: config.SourceProfile, name: "built-in", chosen: &f.chosen, builtIn: true}).decode(builtInProfiles)
	if names := slices.Compact(slices.Sorted(slices.Values(f.chosen.defined))); err == nil && !slices.Contains(names, where.profile) {
		err = flags.Suggest(policy.Errorf(policy.InvalidConfig, "%s names no profile: %s", where.profileFrom, flags.Quote(where.profile)), where.profile, names).
			Hint("the profiles are %s; profile.NAME in the global config defines another", strings.Join(names[:min(len(names), 20)], ", "))
	}
	return slices.Insert(layers, 0, builtIn), err
}
