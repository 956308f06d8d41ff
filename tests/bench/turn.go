package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"

	"zuno/pkg/tests/internal/gateway"
)

const turnSteps = 100

func measureTurn(b *bench) error {
	const command = "/usr/bin/true"
	printHeading("Model turn", fmt.Sprintf("`zuno run --prompt` from start to exit, with a scripted gateway on loopback that calls `%s` in each of %d steps. "+
		"The gateway alone is sent the same requests, and the commands alone run unconfined.", command, turnSteps))
	var replies []gateway.Reply
	for step := range turnSteps {
		replies = append(replies, gateway.Reply{Text: "Trying again.", Calls: []gateway.Call{gateway.Shell("call"+strconv.Itoa(step), command)}})
	}
	replies = append(replies, gateway.Says("Done."))

	var sent []gateway.Request
	whole := &trial{label: "the whole turn", call: func() error {
		g := gateway.New(replies...)
		defer g.Close()
		cmd := b.command(b.workspace, []string{filepath.Join(b.bin, "zuno"), "run", "--prompt", "go", "--format", "json"})
		cmd.Env = append(slices.Clip(cmd.Env), "ZUNO_CONFIG_CONTENT="+g.Config(gateway.Responses))
		events, err := cmd.Output()
		if ran := bytes.Count(events, []byte(`"failed":false`)); err == nil && ran != turnSteps {
			err = fmt.Errorf("%d commands succeeded, want %d", ran, turnSteps)
		}
		if sent = g.Requests(); err != nil {
			return b.failure(cmd, err)
		}
		return nil
	}}
	served := &trial{label: "the gateway alone", call: func() error { return replay(replies, sent) }}
	commands := &trial{label: "the commands alone", call: func() error {
		for range turnSteps {
			if err := b.command(b.workspace, []string{"/bin/sh", "-c", command}).Run(); err != nil {
				return err
			}
		}
		return nil
	}}
	trials := []*trial{whole, served, commands}
	if err := b.timeInTurn(b.workspace, b.slowRounds(), trials); err != nil {
		return err
	}
	printTimes(trials, "")
	fmt.Printf("\nZuno adds %s a step; the target is under 5 ms.\n", milliseconds((whole.median()-served.median()-commands.median())/turnSteps))
	return nil
}

// replay sends requests to a new gateway, and drops its answers.
func replay(replies []gateway.Reply, requests []gateway.Request) error {
	g := gateway.New(replies...)
	defer g.Close()
	for _, request := range requests {
		response, err := http.Post(g.URL+"/responses", "application/json", bytes.NewReader(request.Body))
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, response.Body)
		if _ = response.Body.Close(); err != nil {
			return err
		}
	}
	return nil
}
