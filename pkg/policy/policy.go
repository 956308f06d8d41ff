// Package policy says what a command may do, and how Zuno fails.
//
// A [Policy] is a plain value whose zero fields are the safe defaults. Hand it
// to package sandbox to run a command under it. Every refusal and failure in
// Zuno is an [*Error] with a stable [Code].
package policy

// Policy is the authority given to a command. Zuno never modifies one.
//
// Paths are absolute, or count from the workspace. All but globs, ProtectedPaths and
// OptionalPaths must exist, though a missing writable root is made. None may pass through
// a symbolic link inside a writable root, since an earlier command could have planted it.
type Policy struct {
	// Workspace is the directory that the command works in. If empty, it is
	// the Git top level around the current directory, or else that directory.
	Workspace string
	// WorkspaceImplied says that Workspace was found as if it were empty, and that
	// nobody named it. A tool's directory such as ~/.claude is then not made writable.
	WorkspaceImplied bool `json:",omitempty"`
	// StartHere has a command start in the current directory even if that is outside
	// the workspace. It gains no access by that.
	StartHere bool `json:",omitempty"`

	Mode        Mode
	Network     Network
	Backend     Backend
	Credentials Credentials
	Caches      Caches
	Ptrace      Ptrace

	// Draft names a copy-on-write view of the workspace to run on, in place of the
	// real one. It is made if need be, and needs Linux and a sandbox, with no
	// WritableRoots or GitWrite. See docs/drafts.md.
	Draft string

	// WritableRoots are writable as well as the workspace, except in ReadOnly.
	WritableRoots []string
	// ReadableRoots are shown, read-only, though they lie in the home directory or
	// another private place.
	ReadableRoots []string
	// ProtectedPaths are readable but never writable. One that is missing is
	// renamed if it appears. Like HiddenPaths, they may be globs as in .gitignore.
	ProtectedPaths []string
	// HiddenPaths read as empty, whatever else is granted. On macOS they cannot be opened.
	HiddenPaths []string
	// OptionalPaths are those of HiddenPaths that need not exist.
	OptionalPaths []string

	// AllowedDomains are the only hosts that may be reached, through a proxy, and
	// DeniedDomains win over them. Each is HOST, *.HOST or an IP address, with an
	// optional :PORT. See docs/network.md.
	AllowedDomains, DeniedDomains []string
	// Secrets are NAME@HOST[:PORT]. Each allows the host, and gives commands a stand-in for
	// this process's variable NAME, which the proxy swaps for the value in requests to that
	// host. An unconfined command gets neither. Call [zuno/pkg/sandbox/secrets.Enable] first.
	Secrets []string
	// PublishPorts let the host reach the sandbox, and HostPorts the reverse.
	PublishPorts, HostPorts []PortMap

	// AllowedSockets are Unix sockets of the host's that may be connected to.
	AllowedSockets []string
	// Devices are device files under /dev, or directories of them, to share.
	Devices []string

	// GitWrite makes the workspace's own Git metadata writable, except in ReadOnly, but not its
	// hooks or settings that run a program. It is for trusted commands: see docs/permissions.md.
	GitWrite bool
	// RootsAreFinal refuses GitWrite for a repository outside the workspace and
	// WritableRoots, as a linked worktree's may be.
	RootsAreFinal bool `json:"-"`

	// PassEnv holds names or globs of variables that are kept although they
	// look secret.
	PassEnv []string
	// DropEnv names variables that are removed in every mode, despite PassEnv.
	DropEnv []string

	Limits Limits

	// ProjectFiles are protected and TrustedFiles are hidden. They are where
	// this policy came from, so unlike configured paths they may be links.
	ProjectFiles, TrustedFiles []string

	// HelperDir holds zuno-shell and zuno-guard. If empty, it is the directory
	// of the running program.
	HelperDir string
}

// Confined reports whether p asks for an OS sandbox.
func (p Policy) Confined() bool {
	return p.Mode != DangerFullAccess && p.Backend != BackendNative
}

// ActiveVariable is set to 1 inside a sandbox. It is for display: any program
// can set it, so it proves and grants nothing.
const ActiveVariable = "ZUNO_SANDBOX_ACTIVE"
