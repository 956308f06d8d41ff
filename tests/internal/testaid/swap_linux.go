package main

import (
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// swapRounds keeps an unconfined run within a server's backlog.
	swapRounds = 1000
	// swapTime ends it sooner on a slow machine, once a tenth of the rounds are done.
	swapTime = 3 * time.Second
)

// swap connects again and again, while a second thread changes what the call names
// between a socket of its own and the test's server. It works in the current
// directory, and prints whether any connection was made.
func swap(args []string) error {
	server := args[1]
	own := server[:len(server)-1] + "~" // so that one byte tells them apart
	race := lookUp(map[string]func(server, own string) (flip func(), attempt func() error){
		"address": swapAddress, "descriptor": swapDescriptor, "link": swapLink, "file": swapFile,
	}, args[0])
	listener := unixStream()
	if err := listenAt(listener, own); err != nil {
		return err
	}
	flip, attempt := race(server, own)
	runtime.GOMAXPROCS(2)
	var flips atomic.Int64
	go func() {
		for {
			flip()
			flips.Add(1)
		}
	}()
	connected := false
	for round, start := 0, time.Now(); round < swapRounds && (round < swapRounds/10 || time.Since(start) < swapTime); round++ {
		before := flips.Load()
		connected = attempt() == nil || connected
		if accepted, _, err := unix.Accept(listener); err == nil {
			_ = unix.Close(accepted)
		}
		for flips.Load() == before {
			time.Sleep(time.Microsecond)
		}
	}
	fmt.Println(connected)
	return nil
}

func unixStream() int {
	fd, _ := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0) // its use fails
	return fd
}

func listenAt(fd int, name string) error {
	if err := unix.Bind(fd, &unix.SockaddrUnix{Name: name}); err != nil {
		return err
	}
	return unix.Listen(fd, 8)
}

func dial(name string) error {
	fd := unixStream()
	defer func() { _ = unix.Close(fd) }()
	return unix.Connect(fd, &unix.SockaddrUnix{Name: name})
}

func swapAddress(server, own string) (func(), func() error) {
	address := append([]byte{unix.AF_UNIX, 0}, server...)
	if server[0] == '@' {
		address[2] = 0
	}
	flip := func() { address[len(address)-1] ^= server[len(server)-1] ^ own[len(own)-1] }
	return flip, func() error {
		fd := unixStream()
		defer func() { _ = unix.Close(fd) }()
		return asError(unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address))))
	}
}

// swapDescriptor shows a socket of another family, which needs no check, in place of a Unix one.
func swapDescriptor(server, _ string) (func(), func() error) {
	decoy, _ := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW, unix.NETLINK_ROUTE)
	sockets, slot, turn := [2]int{decoy, unixStream()}, unixStream(), 0
	flip := func() {
		turn++
		_ = unix.Dup3(sockets[turn%2], slot, 0)
	}
	return flip, func() error { return unix.Connect(slot, &unix.SockaddrUnix{Name: server}) }
}

func exchange(a, b string) func() {
	return func() { _ = unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE) } // one may be missing
}

func swapLink(server, own string) (func(), func() error) {
	_, _ = os.Symlink(server, "link"), os.Symlink(own, "other") // or else nothing connects
	return exchange("link", "other"), func() error { return dial("link") }
}

// swapFile puts the server's file where a new socket was bound, as that starts to listen.
func swapFile(server, _ string) (func(), func() error) {
	return exchange("bound", "other"), func() error {
		fd := unixStream()
		defer func() { _, _, _ = unix.Close(fd), os.Remove("bound"), os.Remove("other") }()
		if err := os.Link(server, "other"); err != nil {
			misuse(err.Error())
		}
		if err := listenAt(fd, "bound"); err != nil {
			misuse(err.Error())
		}
		return dial(server)
	}
}
