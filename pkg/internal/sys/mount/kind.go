// Package mount names the kinds of mount that a sandbox is made of, and on Linux
// makes them from outside the sandbox.
package mount

// Kind says what a command finds at a path.
type Kind uint8

// The kinds.
const (
	Readable  Kind = iota // the host's file, read-only, where it would not be visible
	Writable              // the host's file
	Protected             // the host's file, read-only, where it would be writable
	Hidden                // an empty, read-only stand-in
	Temporary             // an empty, writable directory that ends with the sandbox
	Device                // the host's device, or a directory of them
	Socket                // the host's Unix socket, which may be connected to
	Pin                   // a writable directory that cannot be renamed
	Made                  // a read-only file whose content Zuno made
	Private               // an empty, read-only directory, in which other mounts show
	Home                  // the writable home: the workspace's own directory, or else a temporary one
	Link                  // a copy of the host's symbolic link, where it would not be visible
)

func (k Kind) String() string {
	return [...]string{"readable", "writable", "protected", "hidden", "temporary", "device", "socket", "pin", "made", "private", "home", "link"}[k]
}

// IsHosts reports whether the command sees the host's own file.
func (k Kind) IsHosts() bool {
	return k != Hidden && k != Temporary && k != Made && k != Private && k != Home && k != Link
}
