package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// timeConnects prints the median microseconds of a blocking connect to its own TCP, then Unix, server.
const timeConnects = `import os, socket, statistics, time
for family, address in (socket.AF_INET, ("127.0.0.1", 0)), (socket.AF_UNIX, "bench.sock"):
    server, times = socket.create_server(address, family=family), []
    address = server.getsockname()
    for _ in range(5000):
        with socket.socket(family) as client:
            start = time.perf_counter()
            client.connect(address)
            times.append(time.perf_counter() - start)
            server.accept()[0].close()
    print(f"{statistics.median(times) * 1e6:.1f}")
os.remove("bench.sock")`

func measureConnect(b *bench) error {
	testaid := filepath.Join(b.workspace, "testaid")
	build := exec.Command("go", "build", "-o", testaid, "./tests/internal/testaid")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("building testaid: %w", err)
	}
	defer os.Remove(testaid)
	zuno := []string{filepath.Join(b.bin, "zuno"), "run", "--network", "loopback", "--"}
	printHeading("Connections", "Python's `connect` to its own server; medians of 5,000. Without Landlock, as before Linux 7.1, PID 1 makes each one.")
	var rows [][]string
	for _, s := range []sandbox{
		unconfined(),
		{label: "`zuno run`", prefix: zuno},
		{label: "`zuno run`, without Landlock", prefix: append([]string{testaid, "without", "landlock"}, zuno...)},
	} {
		cmd := b.command(b.workspace, s.argv("/usr/bin/python3", "-c", timeConnects))
		out, err := cmd.Output()
		if err != nil {
			return b.failure(cmd, err)
		}
		rows = append(rows, append([]string{s.label}, strings.Fields(string(out))...))
	}
	printTable([]string{"Sandbox", "Loopback, µs", "Unix socket, µs"}, rows)
	return nil
}
