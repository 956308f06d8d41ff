package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// commitAll leaves the workspace's own index and branch alone.
const commitAll = `export GIT_INDEX_FILE="$PWD/../drafts/index"; git add -A
git update-ref refs/bench/all $(git -c user.name=bench -c user.email=bench@example.com commit-tree -m all $(git write-tree))
rm "$GIT_INDEX_FILE"; sync -f .`

func ratio(t, base *trial) string {
	return fmt.Sprintf("%.2fx", t.median().Seconds()/base.median().Seconds())
}

func measureDrafts(b *bench) error {
	workspace, err := b.largeWorkspace("large", "")
	if err != nil {
		return err
	}
	// The measuring user cannot write beside the workspace.
	beside := filepath.Join(b.dir, "drafts")
	if err := errors.Join(os.MkdirAll(beside, 0o755), b.handOver(beside)); err != nil {
		return err
	}
	zuno, made := filepath.Join(b.bin, "zuno"), 0
	run := func(argv ...string) error {
		_, err := b.timeOnce(workspace, &trial{argv: argv})
		return err
	}
	// An interrupted run may have left these.
	clean := fmt.Sprintf(`for d in $('%[1]s' draft list | cut -d' ' -f1); do '%[1]s' draft drop $d; done; rm -rf new ../drafts/linked ../drafts/copied; git worktree prune`, zuno)
	if err := b.shell(workspace, clean); err != nil {
		return err
	}
	plain := &trial{label: "`zuno run`", call: func() error { return run(zuno, "run", "--", "/usr/bin/true") }}
	fresh := &trial{label: "`zuno run` in a new draft", call: func() error {
		made++
		return run(zuno, "run", "--draft", "new"+strconv.Itoa(made), "--", "/usr/bin/true")
	}}
	if err := b.timeInTurn(workspace, b.rounds, []*trial{plain, fresh}); err != nil {
		return err
	}
	worktree := &trial{label: "`git worktree add`", argv: []string{"git", "worktree", "add", "-q", "--detach", "../drafts/linked", "refs/bench/all"}}
	diff := &trial{label: "`diff` of 10 files", argv: []string{zuno, "draft", "diff", "few"}}
	apply := &trial{label: "`apply` of 10 files", argv: []string{zuno, "draft", "apply", "few"}}
	// Each step is a script to prepare with, and then what to time, if anything.
	type step struct {
		script string
		timed  *trial
	}
	undo := "'" + zuno + "' draft undo"
	steps := []step{{"'" + zuno + "' run --draft few -c 'for i in 0 1 2 3 4 5 6 7 8 9; do echo new >module0$i/package0/file00.txt; done'", nil}}
	for range b.slowRounds() {
		steps = append(steps, step{":", diff}, step{":", apply}, step{undo, nil})
	}
	trials := []*trial{plain, fresh, worktree, diff, apply}
	// Apply moves a new tree whole, and otherwise each file.
	for _, shape := range [][2]string{{"a new tree", ":"}, {"300 directories that exist", "seq -f new/%g 300 | xargs mkdir -p"}} {
		applyMany := &trial{label: "`apply` of 30,000 new files in " + shape[0], argv: []string{zuno, "draft", "apply", "many"}}
		copyMany := &trial{label: "`cp -a` of those", argv: []string{"cp", "-a", "new", "../drafts/copied"}}
		steps = append(steps, step{shape[1] + "; '" + zuno + "' run --draft many -c 'for d in $(seq 300); do mkdir -p new/$d; for f in $(seq 100); do echo $f >new/$d/$f; done; done'", nil})
		for range min(3, b.slowRounds()) {
			steps = append(steps, step{"sync -f .", applyMany}, step{"sync -f .", copyMany}, step{undo + "; rm -r ../drafts/copied", nil})
		}
		steps, trials = append(steps, step{"'" + zuno + "' draft drop many; rm -rf new", nil}), append(trials, applyMany, copyMany)
	}
	for _, s := range append(steps, step{commitAll, worktree}, step{clean, nil}) {
		if err := b.shell(workspace, s.script); err != nil {
			return err
		}
		if s.timed != nil {
			elapsed, err := b.timeOnce(workspace, s.timed)
			if err != nil {
				return err
			}
			s.timed.times = append(s.timed.times, elapsed)
		}
	}
	printHeading("Drafts", "In a Git repository of 100,000 files. A run is of `/usr/bin/true`; `git worktree add` is timed once. "+
		"An apply includes syncing to the disk, and `cp -a` does not.")
	compared := map[*trial]string{
		fresh:    ratio(fresh, plain) + " a plain run",
		worktree: ratio(worktree, fresh) + " making a draft and running in it",
	}
	for pair := range slices.Chunk(trials[5:], 2) {
		compared[pair[0]] = ratio(pair[0], pair[1]) + " `cp -a`"
	}
	var rows [][]string
	for _, t := range trials {
		rows = append(rows, []string{t.label, milliseconds(t.median()), compared[t]})
	}
	printTable([]string{"Command", "Median", "Compared"}, rows)
	return nil
}
