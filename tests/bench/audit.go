package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"zuno/pkg/internal/run/audit"
)

// appendArgument and a directory make this program time one append, as the first
// thing that a process does.
const appendArgument = "time-one-append"

func sampleRecord() audit.Record {
	return audit.Record{Agent: "build", Command: []string{"/bin/sh", "-c", "go test ./... && git status"}, Workspace: "/home/me/project"}
}

func timeOneAppend(dir string) {
	start := time.Now()
	l := audit.Log{Dir: dir}
	if err := l.Append(sampleRecord()); err != nil {
		log.Fatal(err)
	}
	fmt.Print(time.Since(start))
}

func measureAudit(b *bench) error {
	printHeading("Audit log", "Median cost of one append, and the time of `zuno audit verify`, with rotation's limit raised to keep every record.")
	l := &audit.Log{Dir: filepath.Join(b.dir, "audit"), Keep: 1000}
	if err := os.RemoveAll(l.Dir); err != nil {
		return err
	}
	defer os.RemoveAll(l.Dir)
	defer l.Close()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	inFreshProcess := func() (time.Duration, error) {
		out, err := exec.Command(self, appendArgument, l.Dir).Output()
		elapsed, parseErr := time.ParseDuration(string(out))
		return elapsed, errors.Join(err, parseErr)
	}
	var rows [][]string
	for _, records := range []int{10, 1_000_000} {
		for range records {
			if err := l.Append(sampleRecord()); err != nil {
				return err
			}
		}
		row := []string{fmt.Sprint(records)}
		for _, measure := range []func() (time.Duration, error){inFreshProcess, timedAppend(l.Append), timedAppend(l.AppendDurably)} {
			times := make([]time.Duration, b.rounds)
			for i := range times {
				if times[i], err = measure(); err != nil {
					return err
				}
			}
			row = append(row, fmt.Sprintf("%.1f us", percentile(times, 50).Seconds()*1e6))
		}
		if err := b.handOver(l.Dir); err != nil {
			return err
		}
		verify, err := b.timeOnce(b.workspace, &trial{argv: []string{"/usr/bin/env", "ZUNO_STATE_DIR=" + l.Dir, filepath.Join(b.bin, "zuno"), "audit", "verify"}})
		if err != nil {
			return err
		}
		rows = append(rows, append(row, milliseconds(verify)))
	}
	printTable([]string{"Records before", "Fresh process", "Open log", "Durable", "Verify"}, rows)
	return nil
}

func timedAppend(add func(audit.Record) error) func() (time.Duration, error) {
	return func() (time.Duration, error) {
		start := time.Now()
		err := add(sampleRecord())
		return time.Since(start), err
	}
}
