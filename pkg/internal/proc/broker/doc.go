// Package broker answers the system calls that a Linux sandbox's filter holds.
// It runs in PID 1, on a thread that neither the filter nor Landlock binds.
//
// Most such calls are only refused, and noted for a hint. Before Landlock ABI 9
// the broker also makes every connection, since nothing else can tell the command's
// Unix sockets from the host's. A command's threads can change its memory,
// descriptors and links at any moment. So the broker takes the socket, copies the
// address, opens the path, judges what it then holds, and connects exactly that.
//
// One thread does it all, and never waits for a connection.
package broker
