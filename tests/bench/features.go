package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// measureFeatures finds the feature that is slow through one interface only.
func measureFeatures(b *bench) error {
	large, err := b.largeWorkspace("large", "")
	if err != nil {
		return err
	}
	defer func(env []string) { b.env = env }(b.env)
	b.env = append(slices.Clip(b.env), "BENCH_KEY="+secretValue, "ANTHROPIC_API_KEY="+secretValue, "OPENAI_API_KEY="+secretValue)
	for _, place := range []struct{ name, workspace string }{{"an empty repository", b.workspace}, {"100,000 files", large}} {
		printHeading("Each feature in "+place.name, "Medians of running `/usr/bin/true`. Only `zuno run` makes a sandbox each time.")
		var rows [][]string
		for _, flags := range []string{
			"", "--draft=NAME", "--hide=**/.env*", "--secret=BENCH_KEY@never-looked-up.invalid", "--profile=claude", "--profile=codex", "--profile=gemini",
		} {
			row, err := b.timeFeature(place.workspace, flags)
			if err != nil {
				return err
			}
			rows = append(rows, row)
		}
		printTable([]string{"Flag", "`zuno run`", "`--in NAME`", "`zuno mcp`", "`zuno serve`"}, rows)
	}
	return nil
}

// timeFeature gives each interface its own NAME, since a draft is in one sandbox at a time.
func (b *bench) timeFeature(workspace, flag string) (row []string, err error) {
	const command = "/usr/bin/true"
	flags := func(name string) []string { return strings.Fields(strings.Replace(flag, "NAME", name, 1)) }
	if err := b.zuno(workspace, slices.Concat([]string{"start"}, flags("named"), []string{"bench"})...); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.zuno(workspace, "stop", "bench")) }()
	call, stopMCP, err := b.startMCP(workspace, flags("mcp")...)
	if err != nil {
		return nil, err
	}
	defer stopMCP()
	post, stopServe, err := b.startServe(workspace, flags("serve")...)
	if err != nil {
		return nil, err
	}
	defer stopServe()
	trials := []*trial{
		b.zunoRun(flags("run")...).trial(command),
		b.zunoRun("--in", "bench").trial(command),
		{call: call(mcpTrue)},
		{call: post(`{"argv":["` + command + `"]}`)},
	}
	if err := b.timeInTurn(workspace, b.slowRounds(), trials); err != nil {
		return nil, err
	}
	row = []string{"`" + cmp.Or(flag, "no flag") + "`"}
	for _, t := range trials {
		row = append(row, milliseconds(t.median()))
	}
	return row, nil
}
