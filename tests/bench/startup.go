package main

import "path/filepath"

func measureStartup(b *bench) error {
	printHeading("Start-up", "Running `/usr/bin/true` in an empty Git repository, from start to exit.")
	return b.timeStartup(b.workspace)
}

func (b *bench) timeStartup(workspace string, more ...*trial) error {
	const command = "/usr/bin/true"
	trials := []*trial{
		unconfined().trial(command),
		bareBwrap(workspace).trial(command),
		b.zunoShell(workspace).trial(command),
		b.zunoRun().trial(command),
		{label: "`zuno -c true`", argv: []string{filepath.Join(b.bin, "zuno"), "-c", "true"}},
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
