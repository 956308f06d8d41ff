package harness

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"

	"zuno/pkg/internal/serve/jsonrpc"
)

// StartPiped starts a server that speaks on its stdin and stdout, and returns the near ends of those.
func (w *World) StartPiped(argv ...string) (server *Process, in io.WriteCloser, out io.ReadCloser) {
	w.T.Helper()
	stdin, in, err := os.Pipe()
	w.Must(err)
	out, stdout, err := os.Pipe()
	w.Must(err)
	w.T.Cleanup(func() { _, _ = in.Close(), out.Close() })
	defer func() { _, _ = stdin.Close(), stdout.Close() }()
	cmd := w.Command(argv...)
	cmd.Stdin, cmd.Stdout = stdin, stdout
	return w.Start(cmd), in, out
}

// MCP is the surface of zuno mcp's shell tool, with a user who approves everything. It does without
// the official SDK, which every suite would otherwise have to link.
type MCP struct{}

// The tool joins stdout to stderr and redacts both, which would hide a leaked canary from its judge.
// So the script's stdout is kept aside, and comes last, in hexadecimal.
const (
	stdoutMark  = "stdout follows:"
	encodeAtEnd = `exec 9>&1 > /tmp/stdout; trap 'echo ` + stdoutMark + ` >&9; LD_DEBUG= od -An -v -tx1 /tmp/stdout >&9' EXIT` + "\n"
)

type shellReply struct {
	Content           []struct{ Text string }
	StructuredContent struct {
		Output    string
		ExitCode  int
		Truncated bool
	}
}

// Start implements [Surface].
func (MCP) Start(w *World, policy Policy, script string) func() Result {
	w.T.Helper()
	argv := slices.Concat([]string{"zuno", "mcp"}, policy.Flags(w))
	server, in, out := w.StartPiped(argv...)
	ctx, cancel := context.WithTimeout(w.T.Context(), Patience)
	w.T.Cleanup(cancel)
	peer := jsonrpc.NewPeer(in)
	jsonrpc.Handle(peer, "elicitation/create", func(context.Context, jsonrpc.Empty) (json.RawMessage, error) {
		return json.RawMessage(`{"action":"accept","content":{"answer":"yes"}}`), nil
	})
	go func() { _ = peer.Serve(ctx, out) }() // the calls report any fault

	var reply shellReply
	done := make(chan error, 1)
	go func() {
		_, err := jsonrpc.Call[jsonrpc.Empty](ctx, peer, "initialize", json.RawMessage(`{"capabilities":{"elicitation":{}}}`))
		if err == nil {
			reply, err = jsonrpc.Call[shellReply](ctx, peer, "tools/call",
				map[string]any{"name": "shell", "arguments": map[string]string{"command": encodeAtEnd + script}})
		}
		done <- err
	}()
	return func() Result {
		w.T.Helper()
		err := <-done
		w.Must(in.Close())
		ended, shell := server.Wait(), reply.StructuredContent
		stderr, encoded, complete := strings.Cut(shell.Output, stdoutMark)
		if err != nil || ended.Code != 0 || !complete || shell.Truncated {
			w.T.Fatalf("no whole result from %s\nerror: %v\nreply: %.2000v", ended, err, reply.Content)
		}
		stdout, err := hex.DecodeString(strings.Join(strings.Fields(encoded), ""))
		w.Must(err)
		return Result{Code: shell.ExitCode, Stdout: string(stdout), Stderr: stderr + ended.Stderr, t: w.T, argv: append(argv, script)}
	}
}

// Capabilities implements [Surface].
func (MCP) Capabilities(w *World) Capabilities { return ZunoRun().Capabilities(w) }
