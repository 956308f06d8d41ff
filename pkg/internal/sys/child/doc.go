// Package child has a child process make a prepared list of system calls, on Linux.
//
// Some calls, such as joining a user namespace, take a process with one thread, which no
// Go program is. The child shares this process's memory, so unlike a fork it costs the
// same in a program of any size. It cannot use Go's runtime. A program that runs one
// command also starts its launcher this way, which is quicker than Go's own.
package child
