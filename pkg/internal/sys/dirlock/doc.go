// Package dirlock lets one process tell all others that a directory is in a confined
// command's reach. The mark is a lock on its parent, so it leaves nothing on the disk.
package dirlock
