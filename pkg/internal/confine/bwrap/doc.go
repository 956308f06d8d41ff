// Package bwrap builds a Linux sandbox with the system's bubblewrap: it checks
// that the launcher can be trusted, starts it, has a layout's mounts made, and
// works out why if it fails.
//
// bwrap makes the namespaces. Zuno then joins them and makes the mounts, which is
// many times quicker, since bwrap rereads the mount table for each. On a host that
// refuses that, the same list becomes bwrap's arguments.
package bwrap
