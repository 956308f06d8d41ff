package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/policy"
)

// Config is the outcome of all layers.
type Config struct {
	// Policy is what was asked for, before [Config.Request] is resolved.
	Policy        policy.Policy
	OnUnavailable decide.OnUnavailable
	Permission    decide.PermissionMode
	Rules         decide.Rules
	Delegates     []Delegate
	// Agent is the chosen agent.
	Agent string
	// Profile is what the chosen profile adds to the settings.
	Profile Profile
	// Exports are NAME=VALUE entries for the command's environment, which hand
	// some flags on to a nested zuno.
	Exports []string
	// Warnings name what was given and has no effect, such as a flag that managed policy overrules.
	Warnings []string

	// Secrets are the keys in config files, which output and logs must not show.
	Secrets []string

	// Files lists where config files were looked for.
	Files []File
	// Loader is nil unless files were looked for.
	Loader Loader

	// All holds every assignment, lowest first.
	All []Assignment
	// InForce and Overridden divide All between them. Where a scalar
	// has several in force, its value is the one that allows least.
	InForce, Overridden []Assignment
	// Effective lists the assignments that make up the values: all those in force
	// for a list, and one for a scalar.
	Effective []Assignment

	choseNative bool
}

// slot is what an assignment assigns to.
type slot struct {
	setting *Setting
	entry   string
}

func (a Assignment) slot() slot   { return slot{a.Setting, a.Entry} }
func (a Assignment) isList() bool { return a.Setting.Type.Kind().IsList() }
func (a Assignment) rank() int64  { return a.Setting.rank(a.Value) }

// Merge combines layers. Their sources order them, and layers of one source
// count in the order given.
//
// A trusted scalar replaces those below it. A project's only joins them, so it
// cannot widen. A managed one replaces those that allow more: anyone may still
// ask for less.
func Merge(layers ...Layer) Config {
	c := Config{Agent: AgentBuild, All: slices.Concat(layers...)}
	slices.SortStableFunc(c.All, func(a, b Assignment) int { return cmp.Compare(a.Origin.level(), b.Origin.level()) })
	c.InForce = make([]Assignment, 0, len(c.All))
	managed, replaced := map[slot]*Assignment{}, map[slot]Source{}
	for i, a := range slices.Backward(c.All) {
		source, final := a.Origin.Source, managed[a.slot()]
		by, isReplaced := replaced[a.slot()]
		switch {
		case a.Setting.AddsUp:
		case isReplaced && (!a.isList() || by != source):
			c.Overridden = append(c.Overridden, a)
			continue
		case final != nil && a.yieldsTo(final):
			if c.overrideByManaged(a, final); !a.isList() && source != SourceProject && source != SourceManaged {
				replaced[a.slot()] = source
			}
			continue
		case source == SourceManaged:
			managed[a.slot()] = &c.All[i]
		case source != SourceProject && (source != SourceFlag && source != SourceProfile || !a.isList()):
			replaced[a.slot()] = source
		}
		c.InForce = append(c.InForce, a)
	}
	slices.Reverse(c.InForce)
	slices.Reverse(c.Overridden)
	c.dropClosedGrants()
	c.keepNetworkOpen()
	c.Effective = effective(c.InForce)
	for _, a := range c.Effective {
		a.Setting.Type.store(&c, a.Value)
		// A user's file speaks for every workspace, and not each has the path.
		if source := a.Origin.Source; a.Setting.Key == keyHiddenPaths && (source == SourceGlobal || source == SourceNamedFile || source == SourceContent || source == SourceProfile || source == SourceManaged) {
			c.Policy.OptionalPaths = append(c.Policy.OptionalPaths, slices.DeleteFunc(slices.Clone(a.Value.Items), filepath.IsAbs)...)
		}
		if a.Setting.Key == KeyWritableRoots && a.Origin.Source == SourceManaged {
			c.Policy.RootsAreFinal = true
		}
	}
	c.withholdUnboundSecrets()
	return c
}

// yieldsTo reports whether a managed assignment overrides a, which is below it.
func (a Assignment) yieldsTo(final *Assignment) bool {
	if a.isList() {
		return a.Origin.Source != SourceManaged
	}
	return a.Origin.Source == SourceDefault || a.Origin.Source == SourceManaged || a.Setting.rank == nil || a.rank() > final.rank()
}

func (c *Config) overrideByManaged(a Assignment, final *Assignment) {
	c.Overridden = append(c.Overridden, a)
	if source := a.Origin.Source; source == SourceFlag || source == SourceVariable || source == SourceProfile {
		text := fmt.Sprintf("%s has no effect: managed policy sets %s", a.Origin, final.Origin)
		if !slices.Contains(c.Warnings, text) {
			c.Warnings = append(c.Warnings, text)
		}
	}
}

func effective(inForce []Assignment) []Assignment {
	list := make([]Assignment, 0, len(inForce))
	index := map[slot]int{}
	for _, a := range inForce {
		if i, seen := index[a.slot()]; !seen || a.isList() {
			index[a.slot()] = len(list)
			list = append(list, a)
		} else if a.rank() <= list[i].rank() {
			list[i] = a
		}
	}
	return list
}

// Origin says where the setting with this key got its value, or its last items.
func (c *Config) Origin(key string) Origin {
	for _, a := range slices.Backward(c.Effective) {
		if a.Key() == key {
			return a.Origin
		}
	}
	return Origin{}
}

// TooWideForProject reports whether a's value allows more than a project file may ask for.
func (a Assignment) TooWideForProject() bool {
	return a.Setting.Project == ProjectMayNarrow && a.rank() > a.Setting.maxProjectRank
}
