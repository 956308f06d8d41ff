package zuno

import (
	"encoding/json"
	"os"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/configfile"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

const debugConfigUsage = `Usage: zuno debug config [flags]
       zuno debug config --schema

Print, in JSON, the value of each setting, the layers that gave it, and the
assignments that were overridden.`

const schemaFlag = "--schema"

func debugConfigSubcommand() subcommand {
	return subcommand{
		name:      "debug config",
		summary:   "show each setting and where it came from, in JSON",
		usage:     debugConfigUsage,
		flags:     append(config.Flags(), flags.Flag{Name: schemaFlag, Help: "print the JSON Schema of config files instead"}),
		action:    debugConfig,
		flagsOnly: true,
	}
}

type configReport struct {
	Agent    string                    `json:"agent"`
	Settings map[string]*settingReport `json:"settings"`
	Warnings []string                  `json:"warnings,omitempty"`
}

// settingReport is a value with its highest origin. A value is a string, a number or a list.
type settingReport struct {
	Value  any           `json:"value"`
	Layer  config.Source `json:"layer"`
	Origin string        `json:"origin,omitempty"`
	// Section is the profile or workspace whose settings hold it.
	Section string `json:"section,omitempty"`
	// Parts are what each layer gave to a list.
	Parts      []*settingReport `json:"parts,omitempty"`
	Overridden []*settingReport `json:"overridden,omitempty"`
}

func debugConfig(_ flags.Syntax, line flags.Line) (int, error) {
	if line.Has(schemaFlag) {
		return 0, printIndented(configfile.Schema())
	}
	settings, err := configfile.Load(line)
	if err != nil {
		return 0, err
	}
	return 0, printIndented(configReport{settings.Agent, reportSettings(&settings), settings.Warnings})
}

func reportSettings(c *config.Config) map[string]*settingReport {
	reports, items := map[string]*settingReport{}, map[string][]string{}
	for _, a := range c.Effective {
		key, report := a.Key(), reportAssignment(a)
		if a.Setting.Type.Kind().IsList() && len(a.Value.Items) > 0 {
			if below := reports[key]; below != nil {
				report.Parts = below.Parts
			}
			items[key] = append(items[key], a.Value.Items...)
			report.Value, report.Parts = items[key], append(report.Parts, reportAssignment(a))
		} else if len(items[key]) > 0 {
			continue
		}
		reports[key] = report
	}
	overridden := c.Overridden
	for _, a := range c.InForce {
		// A scalar in force still loses to one that allows less.
		if !a.Setting.Type.Kind().IsList() && reportAssignment(a).Value != reports[a.Key()].Value {
			overridden = append(overridden, a)
		}
	}
	for _, a := range overridden {
		if reports[a.Key()] == nil { // a list of grants that a network restriction cleared
			reports[a.Key()] = &settingReport{Value: []string{}, Layer: config.SourceDefault}
		}
		if report := reports[a.Key()]; a.Origin.Source != config.SourceDefault {
			report.Overridden = append(report.Overridden, reportAssignment(a))
		}
	}
	return reports
}

func reportAssignment(a config.Assignment) *settingReport {
	report := &settingReport{Layer: a.Origin.Source, Origin: a.Origin.Place, Section: a.Origin.Section}
	if report.Origin == "" && a.Origin.Source != config.SourceDefault {
		report.Origin = a.Origin.Name
	}
	switch a.Setting.Type.Kind() {
	case config.KindChoice:
		report.Value = a.Setting.Type.Choices()[a.Value.Choice]
	case config.KindText:
		report.Value = a.Value.Text
	case config.KindInteger:
		if a.Value.Number > 0 {
			report.Value = a.Value.Number
		} else if a.Setting.None == "false" {
			report.Value = false
		}
	case config.KindSize:
		report.Value = policy.FormatSize(a.Value.Number)
	case config.KindCount:
		report.Value = a.Value.Number
	case config.KindDuration:
		report.Value = a.Value.Duration.String()
	case config.KindPaths, config.KindNames, config.KindDomains, config.KindSecrets, config.KindPorts, config.KindRules, config.KindDelegates, config.KindLines:
		report.Value = append([]string{}, a.Value.Items...)
	}
	return report
}

func printIndented(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
