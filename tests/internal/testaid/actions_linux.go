package main

import "golang.org/x/sys/unix"

func systemActions() map[string]action {
	return map[string]action{
		"try":         {1, try},
		"socket":      {2, createSocket},
		"count":       {2, count},
		"reap":        {1, reap},
		"from-thread": {1, fromThread},
		"in-flight":   {2, inFlight},
		"without":     {2, without},
		"swap":        {2, swap},
		"as":          {3, as},
		"setcap":      {1, setcap},
	}
}

func createSocket(args []string) error {
	family := lookUp(map[string]uintptr{
		"inet": unix.AF_INET, "inet6": unix.AF_INET6, "packet": unix.AF_PACKET, "vsock": unix.AF_VSOCK,
		// The kernel reads only the low 32 bits, and so must a filter.
		"inet-high-bits": 1<<32 | unix.AF_INET, "vsock-high-bits": 1<<32 | unix.AF_VSOCK,
	}, args[0])
	return asError(unix.Syscall(unix.SYS_SOCKET, family, uintptr(socketType(args[1])), 0))
}
