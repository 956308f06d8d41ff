package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// slowShare is how many rounds a quick command gets for each of a slow one.
const slowShare = 10

// A trial is one command to time, and its results.
type trial struct {
	label  string
	argv   []string
	dir    string       // if set, where it runs in place of the group's workspace
	call   func() error // if set, what is timed in place of argv
	slow   bool
	want   string // if set, what the command must print
	times  []time.Duration
	failed error // why it has no times, in a group that goes on without it
}

func (s sandbox) trial(command ...string) *trial {
	return &trial{label: s.label, argv: s.argv(command...), slow: s.slow}
}

// timeInTurn runs every trial once a round, so that a change in the machine's
// load affects all alike. The order is shuffled, because the kernel tears a
// sandbox down after it exits, at the cost of whichever command comes next.
// An untimed round comes first, to fill caches.
func (b *bench) timeInTurn(workspace string, rounds int, trials []*trial) error {
	for _, t := range trials {
		if _, err := b.timeOnce(workspace, t); err != nil {
			return err
		}
	}
	order := rand.New(rand.NewPCG(1, 1))
	for round := range rounds {
		for _, i := range order.Perm(len(trials)) {
			t := trials[i]
			if t.slow && round%slowShare != 0 {
				continue
			}
			elapsed, err := b.timeOnce(workspace, t)
			if err != nil {
				return err
			}
			t.times = append(t.times, elapsed)
		}
	}
	return nil
}

// timeOnce measures from start to exit. A run that fails is an error, never a figure.
func (b *bench) timeOnce(workspace string, t *trial) (time.Duration, error) {
	if t.call != nil {
		start := time.Now()
		err := t.call()
		return time.Since(start), err
	}
	cmd := b.command(cmp.Or(t.dir, workspace), t.argv)
	var stdout strings.Builder
	if t.want != "" {
		cmd.Stdout = &stdout
	}
	start := time.Now()
	err := cmd.Run()
	elapsed := time.Since(start)
	if got := strings.TrimSpace(stdout.String()); err == nil && got != t.want {
		err = fmt.Errorf("printed %q, want %q", got, t.want)
	}
	if err != nil {
		return 0, b.failure(cmd, err)
	}
	return elapsed, nil
}

// percentile returns the smallest sample that at least p percent of the samples do not exceed.
func percentile[T cmp.Ordered](samples []T, p int) T {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[(len(sorted)*p+99)/100-1]
}

func (t *trial) median() time.Duration { return percentile(t.times, 50) }

// printTimes prints a row for each trial. If one has the label baseline, a last
// column says how many times faster than that one each is.
func printTimes(trials []*trial, baseline string) {
	base := slices.IndexFunc(trials, func(t *trial) bool { return t.label == baseline })
	header := []string{"Command", "Runs", "Median", "p90"}
	if base >= 0 {
		header = append(header, "Speed against "+baseline)
	}
	var rows [][]string
	for _, t := range trials {
		row := []string{t.label, fmt.Sprint(len(t.times)), milliseconds(t.median()), milliseconds(percentile(t.times, 90))}
		if base >= 0 {
			row = append(row, fmt.Sprintf("%.2fx", trials[base].median().Seconds()/t.median().Seconds()))
		}
		rows = append(rows, row)
	}
	printTable(header, rows)
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

// slowRounds is the number of rounds for a group in which every run is slow.
func (b *bench) slowRounds() int { return (b.rounds + slowShare - 1) / slowShare }
