// Package gitview stands in for git inside a sandbox, so that Git never takes the
// sandbox's view of the files for a change.
//
// Git has no setting for that, and no hook that runs before a checkout. So where it
// matters, zuno-guard is mounted over each git, and every call passes through here,
// Git's calls of itself included. A call that would change a protected path is
// refused before it starts. One that could see a masked path gets a private index in
// which that path is marked as unchanged; the host's index never has those marks.
//
// This is for right results, and is no boundary: the mounts are.
package gitview
