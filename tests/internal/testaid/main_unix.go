//go:build unix

// Testaid does for the black-box tests what a shell cannot: raw system calls, sockets, counting
// signals and collecting orphans. It is static, so it runs wherever Zuno does.
//
//	testaid try CALL [ARG]        make a system call; print "reached the kernel" unless it was refused
//	testaid socket FAMILY TYPE    create a socket, and do nothing with it
//	testaid send NETWORK ADDRESS  send a message to a server
//	testaid echo NETWORK ADDRESS  listen, and send a message to that listener
//	testaid pair TYPE             send a message through a socket pair
//	testaid pair-send ADDRESS     send from one of a datagram pair to another address
//	testaid swap WHAT ADDRESS     connect while a second thread swaps the address, descriptor, link or file
//	testaid count SIGNAL FENCE    count deliveries of SIGNAL until FENCE arrives, then exit 42
//	testaid reap [flags] -- CMD   run CMD, and report the descendants that outlive it
//	testaid from-thread CMD       run CMD from a thread that ends after CMD's first line
//	testaid in-flight TIME CMD    run CMD while descriptors wait unread in a socket for TIME
//	testaid without FEATURE CMD   run CMD as on a kernel that lacks a feature
//	testaid as UID GID CMD        run CMD as another user
//	testaid warm [flags] -- CMD   run CMD in a warm sandbox, through the Go API
//	testaid setcap FILE           give FILE a file capability
package main

import (
	"fmt"
	"maps"
	"os"
	"runtime"
)

type action struct {
	arguments int // at least
	run       func(args []string) error
}

func main() {
	// Credentials and filters belong to a thread. This also keeps other goroutines off the main one.
	runtime.LockOSThread()
	actions := map[string]action{
		"send":      {2, send},
		"echo":      {2, echo},
		"pair":      {1, pair},
		"pair-send": {1, pairSend},
		"warm":      {1, warm},
	}
	maps.Copy(actions, systemActions())
	if len(os.Args) < 2 {
		misuse("no action")
	}
	chosen, args := lookUp(actions, os.Args[1]), os.Args[2:]
	if len(args) < chosen.arguments {
		misuse("too few arguments")
	}
	if err := chosen.run(args); err != nil {
		fmt.Fprintln(os.Stderr, "testaid:", err)
		os.Exit(1)
	}
}

func lookUp[T any](table map[string]T, name string) T {
	value, ok := table[name]
	if !ok {
		misuse("unknown name " + name)
	}
	return value
}

func misuse(problem string) {
	fmt.Fprintln(os.Stderr, "testaid:", problem)
	os.Exit(2)
}
