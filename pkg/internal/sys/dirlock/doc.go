// Package dirlock has three uses for locks on directories. [Lock] makes processes take turns in one.
// A mark tells all others that one is in a confined command's reach, and a [Board] tells them
// any text. On Linux, none leaves anything on the disk.
package dirlock
