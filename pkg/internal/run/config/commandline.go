package config

import (
	"cmp"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/draft"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// These flags hold for one call, so they are not settings.
const (
	WorkspaceFlag = "--workspace"
	DraftFlag     = "--draft"
	agentFlag     = "--agent"
	ProfileFlag   = "--profile"
)

// WorkspaceVariable pins the workspace. Unlike the flag, it never moves a command there.
const WorkspaceVariable = "ZUNO_WORKSPACE"

// InVariable names the sandbox that `zuno run` uses.
const InVariable = "ZUNO_IN"

// WorkspaceOption describes [WorkspaceFlag].
func WorkspaceOption() flags.Flag {
	return flags.Flag{Name: WorkspaceFlag, Value: "DIR", Help: "the workspace (default: the Git top level, else here)"}
}

// PolicyFlags lists the flags that describe a sandbox, as zuno-shell takes them.
func PolicyFlags() []flags.Flag {
	return append(settingFlags(false), WorkspaceOption(), flags.Flag{
		Name: DraftFlag, Value: "NAME", Help: "work on a copy-on-write view of the workspace; see `zuno help draft`",
	})
}

// Flags lists every flag that zuno's commands share.
func Flags() []flags.Flag {
	return slices.Concat(PolicyFlags(), settingFlags(true), []flags.Flag{
		{Name: agentFlag, Value: "NAME", Help: "plan is read-only; a config file may add agents", Choices: []string{AgentBuild, AgentPlan}},
		{Name: ProfileFlag, Value: "NAME", Help: "add a named set of settings: claude, codex, gemini, opencode or your own"},
	})
}

func settingFlags(zunoOnly bool) []flags.Flag {
	list := make([]flags.Flag, 0, len(table))
	for setting := range CommandLineSettings {
		if setting.zunoOnly == zunoOnly {
			list = append(list, setting.flag(setting.Flag))
		}
	}
	return list
}

// ReportFlag is the flag of the setting with this key, as the deployment
// report's commands spell it.
func ReportFlag(key string) flags.Flag {
	setting := settingFor(key)
	return setting.flag(cmp.Or(setting.Alias, setting.Flag))
}

func (s *Setting) flag(name string) flags.Flag {
	return flags.Flag{Name: name, Value: s.Placeholder, Help: s.Help, Choices: s.Type.Choices()}
}

// Variables lists each variable for help, with the flag that it stands for.
func Variables() []flags.Row {
	var rows []flags.Row
	for setting := range CommandLineSettings {
		text := setting.Flag
		if setting.Type.Kind().IsList() {
			text += ", comma-separated"
		}
		rows = append(rows, flags.Row{Term: setting.Variable, Text: text})
	}
	return append(rows,
		flags.Row{Term: WorkspaceVariable, Text: WorkspaceFlag + ", but commands start where they are"},
		flags.Row{Term: ProfileVariable, Text: ProfileFlag},
		flags.Row{Term: InVariable, Text: "--in"},
		flags.Row{Term: FileVariable, Text: "(no flag) one more config file"},
		flags.Row{Term: ContentVariable, Text: "(no flag) the text of a config file"})
}

// UnknownVariables warns of each variable that is named like a setting and is none, since a typo
// may have dropped a restriction. It is no error: other programs share the environment.
func UnknownVariables(environ []string) (warnings []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		likeSetting := strings.HasPrefix(name, "ZUNO_SANDBOX_") || strings.HasPrefix(name, "ZUNO_PERMISSION_")
		if !likeSetting || value == "" || name == policy.ActiveVariable {
			continue
		}
		var known []string
		for setting := range CommandLineSettings {
			known = append(known, setting.Variable)
		}
		if slices.Contains(known, name) {
			continue
		}
		warning := flags.Quote(name) + " is not a setting, and has no effect"
		if nearest, ok := flags.Nearest(name, known); ok {
			warning += ": did you mean " + nearest + "?"
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// LoadFlags merges only the defaults and line, as the helper programs do.
func LoadFlags(line flags.Line) (Config, error) {
	workspace, err := WorkspaceFrom(line)
	if err != nil {
		return Config{}, err
	}
	return MergeWithFlags(line, workspace)
}

// WorkspaceFrom returns the path in line's --workspace, or "".
func WorkspaceFrom(line flags.Line) (string, error) {
	if dir, ok := line.Last(WorkspaceFlag); ok {
		return ExpandPath(dir, Origin{Source: SourceFlag, Name: WorkspaceFlag})
	}
	return "", nil
}

// MergeWithFlags merges the defaults, the layers and line, and applies the flags that are not settings.
func MergeWithFlags(line flags.Line, workspace string, layers ...Layer) (Config, error) {
	given, err := FromFlags(line)
	if err != nil {
		return Config{}, err
	}
	c := Merge(append(layers, Defaults(), given)...)
	c.Policy.Workspace = workspace
	if name, ok := line.Last(DraftFlag); ok {
		// An empty name must not come to mean the real files.
		if err := draft.CheckName(name); err != nil {
			return Config{}, err
		}
		c.UseDraft(name)
	}
	for setting := range CommandLineSettings {
		if value, ok := line.Last(setting.Flag); ok && setting.inherited {
			c.Exports = append(c.Exports, setting.Variable+"="+value)
		}
	}
	if agent, ok := line.Last(agentFlag); ok {
		c.Agent = agent
		_, err = c.AgentMode(agent)
	}
	return c, err
}
