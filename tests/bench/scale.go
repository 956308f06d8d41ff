package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A crowd is a workspace with many of something that the sandbox must hide or protect one by one.
type crowd struct {
	what   string
	counts []int
	fill   func(b *bench, workspace string, count int) error
	// check is a script that succeeds only if the sandbox dealt with the item named $1.
	check string
	flags []string // of zuno run
}

func crowds() []crowd {
	return []crowd{
		{"hidden files", []int{1_000, 10_000}, (*bench).addHiddenFiles, `! grep -qs secret "private/$1"`, nil},
		{"submodules", []int{100, 1_000}, (*bench).addSubmodules, `test ! -w ".git/modules/$1/config"`, nil},
		{"worktrees", []int{30, 300}, (*bench).addWorktrees, `test ! -w ".worktrees/$1/.git"`, nil},
		{"worktrees", []int{30, 300}, (*bench).addWorktrees, `test -w ".git/worktrees/$1/index" && test -d .git/hooks && test ! -w .git/hooks`, []string{"--allow-git-write"}},
	}
}

func measureScale(b *bench) error {
	printHeading("Start-up with many paths", "`zuno run -- /usr/bin/true`. A start of codex is its median in the empty repository. "+
		"The cost of an item leaves out Zuno's time there, so it stays level where time grows linearly.")
	empty := b.zunoRun().trial("/usr/bin/true")
	empty.label = "empty repository"
	trials := []*trial{empty}
	var codex *trial
	if i := slices.IndexFunc(b.peers, func(s sandbox) bool { return s.label == codexLabel }); i >= 0 {
		codex = b.peers[i].trial("/usr/bin/true")
		trials = append(trials, codex)
	}
	items := map[*trial]int{}
	for _, c := range crowds() {
		for _, count := range c.counts {
			t, err := b.crowdTrial(c, count)
			if err != nil {
				return err
			}
			trials, items[t] = append(trials, t), count
		}
	}
	working := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.failed != nil })
	if err := b.timeInTurn(b.workspace, b.slowRounds(), working); err != nil {
		return err
	}
	var rows [][]string
	for _, t := range trials {
		if t.failed != nil {
			log.Printf("%s: %.600v", t.label, t.failed)
			rows = append(rows, []string{t.label, "0", "failed", "", ""})
			continue
		}
		var starts, each string
		if codex != nil {
			starts = fmt.Sprintf("%.2f", t.median().Seconds()/codex.median().Seconds())
		}
		if items[t] > 0 {
			each = fmt.Sprintf("%.1f us", (t.median()-empty.median()).Seconds()*1e6/float64(items[t]))
		}
		rows = append(rows, []string{t.label, fmt.Sprint(len(t.times)), milliseconds(t.median()), starts, each})
	}
	printTable([]string{"Workspace", "Runs", "Median", "Starts of codex", "Each item"}, rows)
	return nil
}

// crowdTrial makes the workspace, unless an earlier run finished it, and tries it once.
func (b *bench) crowdTrial(c crowd, count int) (*trial, error) {
	name := fmt.Sprint(count, " ", c.what)
	zuno := b.zunoRun(c.flags...)
	zuno.label = strings.Join(append([]string{name}, c.flags...), ", ")
	t := zuno.trial("/usr/bin/true")
	top := filepath.Join(b.dir, strings.ReplaceAll(name, " ", "-"))
	t.dir = filepath.Join(top, "workspace")
	if err := makeOnce(top, func() error {
		if err := b.makeRepository(t.dir); err != nil {
			return err
		}
		if err := b.handOver(top); err != nil {
			return err
		}
		if err := c.fill(b, t.dir, count); err != nil {
			return err
		}
		return b.handOver(top)
	}); err != nil {
		return nil, err
	}
	check := []string{"/bin/sh", "-c", c.check, "sh", itemName(count - 1)}
	if b.command(t.dir, check).Run() == nil {
		return nil, fmt.Errorf("%s holds even without a sandbox; remove %s and try again", c.check, top)
	}
	_, t.failed = b.timeOnce(t.dir, zuno.trial(check...))
	return t, nil
}

// makeOnce calls fill unless an earlier call for dir reached its end.
func makeOnce(dir string, fill func() error) error {
	finished := filepath.Join(dir, "finished")
	if _, err := os.Stat(finished); err == nil {
		return nil
	}
	log.Printf("making %s, once", dir)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	// Otherwise the kernel would write the new files out during the timed runs.
	if err := setUp("sync", "-f", dir); err != nil {
		return err
	}
	return writeFile(finished, "")
}
