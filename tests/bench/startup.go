package main

import (
	"errors"
	"path/filepath"
)

func measureStartup(b *bench) error {
	printHeading("Start-up", "Running `/usr/bin/true` in an empty Git repository, from start to exit.")
	return b.timeStartup(b.workspace)
}

func (b *bench) timeStartup(workspace string, more ...*trial) (err error) {
	const command = "/usr/bin/true"
	if err := b.zuno(workspace, "start", "bench"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.zuno(workspace, "stop", "bench")) }()
	trials := []*trial{
		unconfined().trial(command),
		bareBwrap(workspace).trial(command),
		b.zunoShell(workspace).trial(command),
		b.zunoRun().trial(command),
		{label: "`zuno -c true`", argv: []string{filepath.Join(b.bin, "zuno"), "-c", "true"}},
		{label: "`zuno run --in NAME`", argv: b.zunoRun("--in", "bench").argv(command)},
	}
	trials = append(trials, more...)
	for _, p := range b.peers {
		trials = append(trials, p.trial(command))
	}
	if err := b.timeInTurn(workspace, b.rounds, trials); err != nil {
		return err
	}
	printTimes(trials, codexLabel)
	return nil
}
