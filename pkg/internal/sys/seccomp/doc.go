// Package seccomp builds and installs the system call filter of a Linux sandbox.
package seccomp
