// Package allow makes grants last. It saves them for one workspace in the global
// config, and remembers what a run was refused, so that they can be offered.
package allow

import (
	"cmp"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
)

// Flags lists the flags that can be saved.
func Flags() []flags.Flag {
	return slices.DeleteFunc(config.PolicyFlags(), func(flag flags.Flag) bool {
		for setting := range config.CommandLineSettings {
			if setting.Flag == flag.Name {
				return !setting.IsGrant()
			}
		}
		return true
	})
}

// Parse reads the grants among flags. A relative path counts from the current directory.
func Parse(given []flags.Given) (config.Layer, error) {
	grants, err := config.FromFlags(flags.Line{Given: given})
	for i, a := range grants {
		if !a.Grants() {
			return nil, policy.Errorf(policy.UsageError, "%s grants nothing", Spell(grants[i : i+1])[0]).
				Hint("`zuno allow --reset` takes grants back; a restriction goes under workspaces.PATH in the global config")
		}
		if a.Setting.Type.Kind() == config.KindPaths {
			a.Value.Items[0] = lookup.Tidy(a.Value.Items[0])
		}
	}
	return grants, err
}

// Spell writes each grant as a flag that is safe to show.
func Spell(grants config.Layer) (lines []string) {
	for _, a := range grants {
		for _, value := range a.Spelled() {
			lines = append(lines, notice.Plain(shellparse.Join([]string{a.Setting.Flag, value})))
		}
	}
	return lines
}

// Workspace is the one that p works in, with no links in it unless it has gone.
func Workspace(p policy.Policy) (string, error) {
	workspace, err := layout.Workspace(p)
	resolved, _ := filepath.EvalSymlinks(workspace)
	return cmp.Or(resolved, workspace), err
}

// Saved says what [Save] did.
type Saved struct {
	Workspace, File string
	// Warnings name the grants that other settings leave without effect.
	Warnings []string
}

// Save adds grants to the settings of the workspace that settings are for. It refuses
// any that a run would, since every later run there would then be refused.
func Save(settings *config.Config, grants config.Layer) (saved Saved, err error) {
	if saved.Workspace, err = Workspace(settings.Policy); err != nil {
		return saved, err
	}
	if !slices.ContainsFunc(settings.Files, func(file config.File) bool { return file.Source == config.SourceGlobal }) {
		return saved, policy.Errorf(policy.InvalidConfig, "there is no place for a global config outside this repository").Hint("set HOME or XDG_CONFIG_HOME")
	}
	placed := slices.Clone(grants)
	for i := range placed {
		placed[i].Origin.Source, placed[i].Origin.Section = config.SourceGlobal, "workspaces."+saved.Workspace
	}
	after := config.Merge(settings.All, placed)
	if narrowsNetwork(settings.Policy, after.Policy) {
		return saved, policy.Errorf(policy.InvalidConfig, "%s allows every host here, and a saved domain would shut out the others", settings.Origin(config.KeyNetwork)).
			Hint("if you want that, add --network loopback")
	}
	for i, a := range placed {
		if slices.ContainsFunc(after.Overridden, func(lost config.Assignment) bool { return lost.Origin == a.Origin }) {
			saved.Warnings = append(saved.Warnings, Spell(placed[i : i+1])[0]+" is saved, but a higher layer overrides it here; `zuno debug config` shows which")
		}
	}
	for _, a := range grants {
		for _, name := range a.WithoutUnsetSecrets().Value.Unbound {
			saved.Warnings = append(saved.Warnings, name+" is not set here; a run binds it only where it is")
		}
	}
	if err := check(settings.Policy, after, grants); err != nil {
		return saved, err
	}
	saved.File, err = configfile.SaveGrants(saved.Workspace, grants)
	return saved, err
}

// check judges the settings as they will be, and the grants even where those override them.
func check(before policy.Policy, after config.Config, grants config.Layer) error {
	if _, err := after.Request(""); err != nil {
		return err
	}
	for _, p := range []policy.Policy{config.Merge(grants).Policy, after.Policy} {
		p.Workspace, p.WorkspaceImplied = before.Workspace, before.WorkspaceImplied
		if _, err := sandbox.Check(p); err != nil {
			return err
		}
	}
	return nil
}
