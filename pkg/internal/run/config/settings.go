// Package config turns the operator's settings into a policy.
//
// One table describes every [Setting]. Files, variables, flags, help and the
// JSON Schema all come from it. Each source of settings is read into a [Layer],
// a list of typed assignments that know their origin, and [Merge], which is
// pure, combines the layers.
//
// This package reads flags and variables. Package configfile adds the files, and
// package providers reads the settings of models. To add a setting, add a row to
// table.go.
package config

import "iter"

// Setting is a row of the settings table.
type Setting struct {
	// Key is its dotted place in a config file. The part [AnyName] stands for a
	// name that the user chooses.
	Key         string
	Flag        string // "" if only a file can set it
	Alias       string // the flag's name in the deployment report's commands
	Variable    string
	Placeholder string // what help calls the value
	Help        string
	Project     ProjectRule
	// AddsUp marks a list of restrictions, to which each layer adds. Any other
	// list is a grant: a layer replaces the ones below, but flags add to them.
	AddsUp bool
	// ProfileOnly marks a key that has no meaning outside a profile.
	ProfileOnly bool
	// None is the JSON, false or null, that stands for no [KindInteger] number.
	None string
	// Type reads the setting's values and stores them.
	Type Type

	// rank orders a scalar's values: a greater rank allows more. Without it,
	// a managed value is final.
	rank func(Value) int64
	// maxProjectRank is the greatest rank that a project may ask for.
	maxProjectRank int64
	// restricts reports whether a value is a [decide.Restriction].
	restricts func(Value) bool
	// confines reports whether a value, though no restriction, asks for a sandbox.
	confines func(Value) bool
	// opensNetwork marks a list of ways out, which a denial of the network clears.
	opensNetwork bool
	// zunoOnly marks a setting that zuno acts on before it builds a sandbox, so zuno-shell lacks its flag.
	zunoOnly bool
	// inherited marks a flag that a nested zuno inherits.
	inherited bool
}

// ProjectRule says what a project's config file, which is untrusted, may do
// with a setting.
type ProjectRule uint8

// The project rules.
const (
	ProjectMayNotSet ProjectRule = iota
	ProjectMayNarrow             // choose a value that allows less than the layers below
	ProjectMayAdd                // add to a list of restrictions
)

// Settings yields the rows of the table, which callers must not modify.
func Settings() iter.Seq[*Setting] {
	return func(yield func(*Setting) bool) {
		for i := range table {
			if !yield(&table[i]) {
				return
			}
		}
	}
}

// CommandLineSettings yields the rows that have a flag and a variable.
func CommandLineSettings(yield func(*Setting) bool) {
	for setting := range Settings() {
		if setting.Flag != "" && !yield(setting) {
			return
		}
	}
}

// Lookup returns the row with this key.
func Lookup(key string) (*Setting, bool) {
	for setting := range Settings() {
		if setting.Key == key {
			return setting, true
		}
	}
	return nil, false
}

func settingFor(key string) *Setting {
	setting, ok := Lookup(key)
	if !ok {
		panic("config: no setting " + key)
	}
	return setting
}
