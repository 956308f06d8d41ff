package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"

	"zuno/pkg/internal/serve/jsonrpc"
)

func measureMCP(b *bench) error {
	printHeading("MCP", "A `shell` call to a running `zuno mcp`, from request to parsed reply, with its shell, gates, redaction and audit record. "+
		"The others run the same `/bin/sh -c /usr/bin/true`.")
	call, stop, err := b.startMCP(b.workspace)
	if err != nil {
		return err
	}
	defer stop()
	command := []string{"/bin/sh", "-c", "/usr/bin/true"}
	trials := []*trial{
		unconfined().trial(command...),
		{label: "`zuno mcp` shell", call: call(mcpTrue)},
		{label: "`zuno mcp` read of `.git/HEAD`", call: call(`{"name":"read","arguments":{"path":".git/HEAD"}}`)},
	}
	for _, p := range b.peers {
		trials = append(trials, p.trial(command...))
	}
	if err := b.timeInTurn(b.workspace, b.rounds, trials); err != nil {
		return err
	}
	printTimes(trials, codexLabel)
	return nil
}

const mcpTrue = `{"name":"shell","arguments":{"command":"/usr/bin/true"}}`

// startMCP returns a way to make a trial's call from a tool call's parameters.
func (b *bench) startMCP(workspace string, flags ...string) (call func(params string) func() error, stop func(), err error) {
	cmd := b.command(workspace, append([]string{filepath.Join(b.bin, "zuno"), "mcp"}, flags...))
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, nil, err
	}
	stop = func() { _, _ = in.Close(), cmd.Wait() }
	ctx, peer := context.Background(), jsonrpc.NewPeer(in)
	go func() { _ = peer.Serve(ctx, out) }() // the calls report any fault
	if _, err := jsonrpc.Call[jsonrpc.Empty](ctx, peer, "initialize", jsonrpc.Empty{}); err != nil {
		stop()
		return nil, nil, b.failure(cmd, err)
	}
	return func(params string) func() error {
		return func() error {
			result, err := jsonrpc.Call[struct {
				Content []struct{ Text string }
				IsError bool
			}](ctx, peer, "tools/call", json.RawMessage(params))
			if result.IsError {
				return fmt.Errorf("%s: %v", params, result.Content)
			}
			return err
		}
	}, stop, nil
}
