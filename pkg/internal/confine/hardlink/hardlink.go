// Package hardlink keeps a command from writing to a package manager's store.
//
// pnpm, uv, Bun and conda install a file as a hard link to their store, which other
// projects share. No mount can tell such a file from another, so before a command
// runs, each gets a copy of its own.
//
// A project is searched once. After that, the change times of a few directories say
// where to look again. A command cannot set those, nor reach the notes that hold them.
package hardlink

import "sync"

// Separator serves the commands of one sandbox. It is safe for concurrent use.
type Separator struct {
	// Roots are the directories to search, with no links in their paths.
	Roots []string
	// Stores are directories that change when the host installs something anywhere.
	Stores []string
	// Notes is a directory that no command can write, or "".
	Notes string
	// CanWrite says whether a command could write to a path that has no link in it.
	CanWrite func(path string) bool

	mu    sync.Mutex
	index index
}
