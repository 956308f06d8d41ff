package decide

import "zuno/pkg/policy"

// Kind says by which rule a request runs.
type Kind uint8

// The kinds. All but the first are unconfined.
const (
	Confined            Kind = iota
	ExplicitNative           // danger-full-access
	TrustedNative            // a trusted layer chose the native backend
	UnavailableFallback      // the host cannot confine, and a trusted layer allows that
	PlatformNative           // Windows, with no layer asking for confinement
	Delegated                // a listed program with a sandbox of its own, on macOS or Windows
)

// Names implements [policy.Choice].
func (Kind) Names() []string {
	return []string{"confined", "explicit_native", "trusted_native", "unavailable_fallback", "platform_native", "delegated"}
}
func (k Kind) String() string { return policy.Name(k) }

// MarshalText spells k by name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (k *Kind) UnmarshalText(name []byte) (err error) {
	*k, err = policy.Parse[Kind](string(name))
	return err
}

// OnUnavailable says what to do on a host that cannot confine.
type OnUnavailable uint8

// The choices.
const (
	Deny OnUnavailable = iota
	RunUnconfined
)

// Names implements [policy.Choice].
func (OnUnavailable) Names() []string  { return []string{"deny", "run-unconfined"} }
func (u OnUnavailable) String() string { return policy.Name(u) }

// MarshalText spells u by name.
func (u OnUnavailable) MarshalText() ([]byte, error) { return []byte(u.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (u *OnUnavailable) UnmarshalText(name []byte) (err error) {
	*u, err = policy.Parse[OnUnavailable](string(name))
	return err
}

// PermissionMode says when a person is asked before a command runs.
type PermissionMode uint8

// The permission modes.
const (
	Standard PermissionMode = iota
	Strict
	AllowAll
)

// Names implements [policy.Choice].
func (PermissionMode) Names() []string  { return []string{"standard", "strict", "allow_all"} }
func (m PermissionMode) String() string { return policy.Name(m) }

// MarshalText spells m by name.
func (m PermissionMode) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalText is the inverse of MarshalText.
func (m *PermissionMode) UnmarshalText(name []byte) (err error) {
	*m, err = policy.Parse[PermissionMode](string(name))
	return err
}
