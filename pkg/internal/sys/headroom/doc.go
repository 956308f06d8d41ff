// Package headroom refuses to start under limits that are too low to finish. When Go's
// runtime cannot get a thread, or a descriptor for its poller, it ends the program with a
// dump that nothing can catch.
package headroom
