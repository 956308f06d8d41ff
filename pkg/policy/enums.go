package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Choice is a setting with a fixed list of values, numbered from zero.
type Choice interface {
	~uint8
	// Names lists the spelling of each value, the default first.
	Names() []string
}

// Name spells c as flags, files and reports do.
func Name[C Choice](c C) string {
	if names := c.Names(); int(c) < len(names) {
		return names[c]
	}
	return fmt.Sprintf("invalid(%d)", uint8(c))
}

// Parse is the inverse of [Name].
func Parse[C Choice](name string) (C, error) {
	var zero C
	i := slices.Index(zero.Names(), name)
	if i < 0 {
		return zero, fmt.Errorf("%q is not one of %s", name, strings.Join(zero.Names(), ", "))
	}
	return C(i), nil
}

// Valid reports whether c is one of its type's named values.
func Valid[C Choice](c C) bool { return int(c) < len(c.Names()) }

// Mode says where a command may write.
type Mode uint8

// The modes.
const (
	WorkspaceWrite   Mode = iota // the workspace, the writable roots and the private home
	ReadOnly                     // only temporary directories, and a home that is thrown away
	DangerFullAccess             // anywhere: there is no sandbox
)

// Names implements [Choice].
func (Mode) Names() []string  { return []string{"workspace-write", "read-only", "danger-full-access"} }
func (m Mode) String() string { return Name(m) }

// MarshalText spells m by name.
func (m Mode) MarshalText() ([]byte, error) { return []byte(Name(m)), nil }

// UnmarshalText is the inverse of MarshalText.
func (m *Mode) UnmarshalText(name []byte) (err error) {
	*m, err = Parse[Mode](string(name))
	return err
}

// Network says what a command may connect to. A greater value allows more.
type Network uint8

// The network settings.
const (
	NetworkDeny     Network = iota // no network socket can be created
	NetworkLoopback                // a private 127.0.0.1
	NetworkAllow                   // the host's network
)

// Names implements [Choice].
func (Network) Names() []string  { return []string{"deny", "loopback", "allow"} }
func (n Network) String() string { return Name(n) }

// MarshalText spells n by name.
func (n Network) MarshalText() ([]byte, error) { return []byte(Name(n)), nil }

// UnmarshalText is the inverse of MarshalText.
func (n *Network) UnmarshalText(name []byte) (err error) {
	*n, err = Parse[Network](string(name))
	return err
}

// Backend says what starts a command.
type Backend uint8

// The backends.
const (
	BackendAuto   Backend = iota // this platform's sandbox
	BackendNative                // no sandbox: mode, network and paths are not enforced
)

// Names implements [Choice].
func (Backend) Names() []string  { return []string{"auto", "native"} }
func (b Backend) String() string { return Name(b) }

// MarshalText spells b by name.
func (b Backend) MarshalText() ([]byte, error) { return []byte(Name(b)), nil }

// UnmarshalText is the inverse of MarshalText.
func (b *Backend) UnmarshalText(name []byte) (err error) {
	*b, err = Parse[Backend](string(name))
	return err
}

// Credentials says which well-known credential stores are hidden.
type Credentials uint8

// The credential settings.
const (
	CredentialsStrict   Credentials = iota // all of them
	CredentialsStandard                    // all but ~/.ssh, ~/.aws and ~/.kube
)

// Names implements [Choice].
func (Credentials) Names() []string  { return []string{"strict", "standard"} }
func (c Credentials) String() string { return Name(c) }

// MarshalText spells c by name.
func (c Credentials) MarshalText() ([]byte, error) { return []byte(Name(c)), nil }

// UnmarshalText is the inverse of MarshalText.
func (c *Credentials) UnmarshalText(name []byte) (err error) {
	*c, err = Parse[Credentials](string(name))
	return err
}

// Caches says whether a confined command's caches and private home last.
type Caches uint8

// The cache settings.
const (
	CachesPrivate Caches = iota // both are kept, in a directory that belongs to the workspace
	CachesNone                  // the host's downloads are read-only, and the home is thrown away
)

// Names implements [Choice].
func (Caches) Names() []string  { return []string{"private", "none"} }
func (c Caches) String() string { return Name(c) }

// MarshalText spells c by name.
func (c Caches) MarshalText() ([]byte, error) { return []byte(Name(c)), nil }

// UnmarshalText is the inverse of MarshalText.
func (c *Caches) UnmarshalText(name []byte) (err error) {
	*c, err = Parse[Caches](string(name))
	return err
}

// Ptrace says whether a confined command's processes may trace each other.
type Ptrace uint8

// The tracing settings.
const (
	PtraceDeny  Ptrace = iota // ptrace, process_vm_readv and process_vm_writev are refused
	PtraceAllow               // debuggers and leak checkers work, within the sandbox
)

// Names implements [Choice].
func (Ptrace) Names() []string  { return []string{"deny", "allow"} }
func (p Ptrace) String() string { return Name(p) }

// MarshalText spells p by name.
func (p Ptrace) MarshalText() ([]byte, error) { return []byte(Name(p)), nil }

// UnmarshalText is the inverse of MarshalText.
func (p *Ptrace) UnmarshalText(name []byte) (err error) {
	*p, err = Parse[Ptrace](string(name))
	return err
}
