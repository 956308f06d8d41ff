// Package dirlock has two kinds of lock on directories. [Lock] makes processes take turns in one.
// A mark tells all others that one is in a confined command's reach: it is a lock on the parent, so
// it leaves nothing on the disk.
package dirlock
