// Package cgroup bounds the memory and processes of a tree with cgroup v2.
//
// A tree's cgroup is always made below Zuno's own, so whatever binds Zuno binds
// the tree too. In a systemd login, Zuno first moves to a scope of its own, and
// takes its limits along. Zuno and the supervisor stay outside the tree's cgroup,
// where a command that runs into a limit cannot harm them.
package cgroup
