// Package cgroup bounds the memory and processes of a tree with cgroup v2.
//
// A tree's cgroup is always made below the one that Zuno was started in, so
// whatever binds Zuno binds the tree too. Zuno and the supervisor stay outside
// it, where a command that runs into a limit cannot harm them.
package cgroup
