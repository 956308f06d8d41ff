package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

func printHeading(title, explanation string) {
	fmt.Printf("\n### %s\n\n%s\n\n", title, explanation)
}

// printTable prints Markdown that also lines up in a terminal: a column of
// labels, then columns of figures.
func printTable(header []string, rows [][]string) {
	widths := make([]int, len(header))
	for _, row := range append([][]string{header}, rows...) {
		for i, cell := range row {
			widths[i] = max(widths[i], len(cell))
		}
	}
	rule := []string{strings.Repeat("-", widths[0])}
	for _, width := range widths[1:] {
		rule = append(rule, strings.Repeat("-", width-1)+":")
	}
	for _, row := range append([][]string{header, rule}, rows...) {
		fmt.Printf("| %-*s |", widths[0], row[0])
		for i := 1; i < len(row); i++ {
			fmt.Printf(" %*s |", widths[i], row[i])
		}
		fmt.Println()
	}
}

// printMachine says where, and with which versions, the figures were measured.
func (b *bench) printMachine() error {
	var software []string
	for _, argv := range [][]string{{"uname", "-srm"}, {filepath.Join(b.bin, "zuno"), "--version"}, {bwrapPath, "--version"}} {
		cmd := b.command(b.workspace, argv)
		out, err := cmd.Output()
		if err != nil {
			return b.failure(cmd, err)
		}
		software = append(software, strings.TrimSpace(string(out)))
	}
	for _, p := range b.peers {
		software = append(software, p.version)
	}
	cpu, err := procField("/proc/cpuinfo", "model name")
	if err != nil {
		cpu = runtime.GOARCH // Arm kernels give no name.
	}
	load, err := os.ReadFile("/proc/loadavg")
	if err != nil {
		return err
	}
	lastMinute, _, _ := strings.Cut(string(load), " ")
	fmt.Printf("- Machine: %s, %d cores, %s; load average %s at the start\n", cpu, runtime.NumCPU(), software[0], lastMinute)
	fmt.Printf("- Versions: %s, %s\n", strings.Join(software[1:], ", "), runtime.Version())
	fmt.Printf("- User: uid %d, whose home has six credential paths, five toolchains on `PATH` and shell start-up files\n", b.uid)
	return nil
}

// procField returns the first value of a key, in a /proc file of "key: value" lines.
func procField(path, key string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value), nil
		}
	}
	return "", fmt.Errorf("%s has no %s", path, key)
}
