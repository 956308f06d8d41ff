package decide

import "zuno/pkg/policy"

// Action is what a permission rule says about whatever it matches.
type Action uint8

// The actions. A greater one allows less.
const (
	ActionAllow Action = iota
	ActionAsk
	ActionDeny
)

// Names implements [policy.Choice].
func (Action) Names() []string  { return []string{"allow", "ask", "deny"} }
func (a Action) String() string { return policy.Name(a) }

// MarshalText spells a by name.
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// Rule gives an action to everything that matches a glob pattern.
type Rule struct {
	Pattern string `json:"pattern"`
	Action  Action `json:"action"`
	Place   string `json:"origin,omitempty"` // FILE:LINE:COLUMN
}

// RuleLayer holds the rules of one config file for one subject. The last match wins.
type RuleLayer struct {
	Name string `json:"layer"`
	// Untrusted marks a project's rules, which must never lead to a grant.
	Untrusted bool `json:"-"`
	// Managed marks the administrator's rules, which no flag may undo.
	Managed bool   `json:"-"`
	Rules   []Rule `json:"rules"`
}

// Rules lists the layers for each subject, lowest first. A deny from any layer
// is final. Otherwise the highest layer with a match decides.
type Rules struct {
	Shell       []RuleLayer `json:"shell,omitempty"`
	Read        []RuleLayer `json:"read,omitempty"`
	Edit        []RuleLayer `json:"edit,omitempty"`
	GitMetadata []RuleLayer `json:"git_metadata,omitempty"`
}
