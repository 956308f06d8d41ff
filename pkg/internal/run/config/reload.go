package config

import (
	"slices"

	"zuno/pkg/internal/run/decide"
)

// Loader reads the files of a [Config] again, for a process that outlives them.
type Loader interface {
	// Paths lists every place where a file would count.
	Paths() []string
	// Reload merges the files as they are now with the same variables and flags.
	// A file that a command could have written can only add restrictions.
	Reload(writable func(path string) bool) (Config, error)
	// With returns a Loader that has these flags too.
	With(flags Layer) Loader
	// Fixed returns a Loader that takes from the files only new restrictions, managed
	// policy, and the domains of a proxy that there is already.
	Fixed() Loader
}

// Tighten returns what is in force once a file that a command could have written
// has changed from l to now: l, and the restrictions that now adds. It also lists
// the changes that are left without effect.
func (l Layer) Tighten(now Layer) (inForce Layer, ignored []Assignment) {
	for _, old := range l {
		i := slices.IndexFunc(now, func(a Assignment) bool {
			return a.equals(old) || a.covers(old) || a.slot() == old.slot() && a.Origin.Source != old.Origin.Source
		})
		if i < 0 {
			ignored = append(ignored, old)
		}
		// Only a project's assignment is taken whole, and can stand in for the old one.
		if i < 0 || now[i].Origin.Source != SourceProject || old.Origin.Source != SourceProject {
			inForce = append(inForce, old)
		}
	}
	for _, a := range now {
		switch {
		case a.Origin.Source == SourceProject:
			inForce = append(inForce, a)
		case slices.ContainsFunc(l, a.equals):
		case a.Setting.Project == ProjectMayNotSet || a.TooWideForProject():
			ignored = append(ignored, a)
		default:
			if a = a.asRestriction(l); a.Setting.Type.Kind() != KindRules || len(a.Value.Items) > 0 {
				inForce = append(inForce, a)
			}
		}
	}
	return inForce, ignored
}

// Domains divides l into its allowed domains and the rest.
func (l Layer) Domains() (domains, rest Layer) {
	for _, a := range l {
		if a.Setting.Key == keyAllowedDomains {
			domains = append(domains, a)
		} else {
			rest = append(rest, a)
		}
	}
	return domains, rest
}

// equals does not mind where in its file an assignment is.
func (a Assignment) equals(b Assignment) bool {
	x, y := a.Value, b.Value
	return a.slot() == b.slot() && x.Choice == y.Choice && x.Duration == y.Duration && x.Number == y.Number &&
		x.Text == y.Text && x.Secret == y.Secret && slices.Equal(x.Items, y.Items)
}

// covers reports whether a restricts all that old did.
func (a Assignment) covers(old Assignment) bool {
	switch {
	case a.slot() != old.slot() || a.Setting.Project == ProjectMayNotSet:
		return false
	case a.Setting.Project == ProjectMayNarrow:
		return a.rank() <= old.rank()
	case a.Setting.Type.Kind() == KindRules: // a later rule overrides, so only a denial is safely added
		var items []string
		for i, item := range a.Value.Items {
			if a.Value.Rules.Rules[i].Action != decide.ActionDeny || slices.Contains(old.Value.Items, item) {
				items = append(items, item)
			}
		}
		return slices.Equal(items, old.Value.Items)
	}
	return !slices.ContainsFunc(old.Value.Items, func(item string) bool { return !slices.Contains(a.Value.Items, item) })
}

// asRestriction is a as a project would have made it, less the rules that allow
// and those that its file had before.
func (a Assignment) asRestriction(before Layer) Assignment {
	if a.Origin.Source = SourceProject; a.Setting.Type.Kind() != KindRules {
		return a
	}
	added := Value{Rules: decide.RuleLayer{Name: a.Value.Rules.Name, Untrusted: true}}
	for i, rule := range a.Value.Rules.Rules {
		item := a.Value.Items[i]
		if rule.Action != decide.ActionAllow &&
			!slices.ContainsFunc(before, func(old Assignment) bool { return old.slot() == a.slot() && slices.Contains(old.Value.Items, item) }) {
			added.Items, added.Rules.Rules = append(added.Items, item), append(added.Rules.Rules, rule)
		}
	}
	a.Value = added
	return a
}
