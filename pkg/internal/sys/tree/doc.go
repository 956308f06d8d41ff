// Package tree reads, copies, syncs and removes directory trees that someone else may be
// changing. Every step goes from an open directory to one name in it, and none
// follows a link. It is for Linux.
package tree
