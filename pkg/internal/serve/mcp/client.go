package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/serve/jsonrpc"
	"zuno/pkg/internal/sys/poller"
	"zuno/pkg/internal/sys/version"
)

const (
	startTimeout = 30 * time.Second
	callTimeout  = 10 * time.Minute
	maxResult    = 48 << 10
	maxStderr    = 1 << 10
	// drainTimeout is how long to read output after a server exits, and how long to
	// wait for it to exit after its output closes.
	drainTimeout = time.Second
)

// client is a connection to a server that Zuno started.
type client struct {
	service *runner.Service
	peer    *jsonrpc.Peer
	tools   []tool

	stop context.CancelFunc
	// ended is closed when the server's processes are gone. Then ending says why.
	ended  chan struct{}
	ending string
}

// connect starts a server and learns its tools. ctx bounds only that.
func connect(ctx context.Context, commands *runner.Runner, request runner.Request) (*client, error) {
	c, err := launch(ctx, commands, request)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, c.stop)() // which frees a write that the server does not read
	if err := c.handshake(ctx); err != nil {
		err = c.describeFailure(ctx, err, startTimeout)
		c.close()
		return nil, err
	}
	return c, nil
}

func launch(ctx context.Context, commands *runner.Runner, request runner.Request) (*client, error) {
	stdin, to, inErr := poller.Pipe()
	from, stdout, outErr := poller.Pipe()
	stderr := tools.NewExcerpt(maxStderr)
	request.Stdin, request.Stdout, request.Stderr = stdin, stdout, stderr
	c := &client{peer: jsonrpc.NewPeer(to), ended: make(chan struct{})}
	err := errors.Join(inErr, outErr)
	if err == nil {
		c.service, err = commands.PrepareService(ctx, request)
	}
	if err == nil && ctx.Err() != nil {
		c.service.Discard()
		err = ctx.Err()
	}
	if err != nil {
		closeAll(stdin, to, from, stdout)
		return nil, err
	}
	jsonrpc.Handle(c.peer, methodPing, always(jsonrpc.Empty{}))
	c.peer.Abandoned = func(id jsonrpc.ID) {
		go func() { _ = jsonrpc.Notify(c.peer, methodCancelled, cancelledParams{id}) }() // the server may not be reading
	}
	lifetime, stop := context.WithCancel(context.WithoutCancel(ctx))
	c.stop = stop
	go func() {
		_ = c.peer.Serve(lifetime, from) // the calls report any fault
		closeAll(to, from)
		time.AfterFunc(drainTimeout, stop)
	}()
	go func() {
		defer close(c.ended)
		result, err := c.service.Run(lifetime)
		closeAll(stdin, stdout)
		time.AfterFunc(drainTimeout, stop)
		for _, warning := range result.Warnings {
			commands.Warn(warning)
		}
		parts := []string{fmt.Sprint("it ended with exit code ", result.ExitCode)}
		if err != nil {
			parts[0] = err.Error()
		}
		for _, denial := range result.Denials {
			parts = append(parts, denial.String())
		}
		if said := strings.TrimSpace(stderr.String()); said != "" {
			parts = append(parts, "its stderr: "+said)
		}
		c.ending = strings.Join(parts, "; ")
	}()
	return c, nil
}

// closeAll is for pipes, where closing loses nothing.
func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

func (c *client) handshake(ctx context.Context) error {
	hello := initializeParams{ProtocolVersion: revisions()[0], ClientInfo: implementation{"zuno", version.String()}}
	reply, err := jsonrpc.Call[initializeResult](ctx, c.peer, methodInitialize, hello)
	if err != nil {
		return err
	}
	if !slices.Contains(revisions(), reply.ProtocolVersion) {
		return jsonrpc.Errorf(jsonrpc.InvalidParams, "it speaks MCP %.40q, and Zuno speaks %s", reply.ProtocolVersion, strings.Join(revisions(), ", "))
	}
	if err := jsonrpc.Notify(c.peer, methodInitialized, jsonrpc.Empty{}); err != nil {
		return err
	}
	for cursor := ""; ; {
		page, err := jsonrpc.Call[toolList](ctx, c.peer, methodListTools, listParams{cursor})
		if fault, ok := errors.AsType[*jsonrpc.Error](err); ok && fault.Code == jsonrpc.MethodNotFound {
			return nil // it offers only resources or prompts
		}
		for _, t := range page.Tools[:min(len(page.Tools), maxTools+1-len(c.tools))] {
			c.tools = append(c.tools, forModel(t, c.service.Redactor))
		}
		if cursor = page.Next; err != nil || cursor == "" || len(c.tools) > maxTools {
			return err
		}
	}
}

// foreignResult is a [callResult] from any server.
type foreignResult struct {
	Content []struct {
		content
		URI      string `json:"uri"`
		Resource struct {
			Text string `json:"text"`
		} `json:"resource"`
	} `json:"content"`
	Structured json.RawMessage `json:"structuredContent"`
	IsError    bool            `json:"isError"`
}

func (r foreignResult) text() string {
	if len(r.Content) == 0 {
		return string(r.Structured)
	}
	parts := make([]string, len(r.Content))
	for i, block := range r.Content {
		if parts[i] = block.Text + block.URI + block.Resource.Text; parts[i] == "" && block.Type != "text" {
			parts[i] = fmt.Sprintf("[zuno: content of type %.40q left out]", block.Type)
		}
	}
	return strings.Join(parts, "\n")
}

func (c *client) call(ctx context.Context, name string, arguments json.RawMessage) tools.Result {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	result, err := jsonrpc.Call[foreignResult](ctx, c.peer, methodCallTool, callParams{Name: name, Arguments: arguments})
	if err != nil {
		return tools.Result{Text: "zuno: the MCP server gave no result: " + c.describeFailure(ctx, err, callTimeout).Error(), Failed: true}
	}
	whole := tools.Result{Text: result.text(), Failed: result.IsError}
	shown := whole.WithRedaction(c.service.Redactor.String(whole.Text))
	shown.Text = shorten(shown.Text, maxResult)
	return shown
}

// describeFailure puts a request's failure in words that are fit for a model.
func (c *client) describeFailure(ctx context.Context, err error, limit time.Duration) error {
	_, broken := errors.AsType[*os.PathError](err)
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("it did not answer within %v", limit)
	case ctx.Err() != nil:
		return errors.New("the request was cancelled")
	case broken || errors.Is(err, jsonrpc.ErrClosed):
		<-c.ended
		return errors.New(c.ending)
	}
	return errors.New(excerpt(c.service.Redactor, err.Error(), maxStderr))
}

func (c *client) running() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

func (c *client) close() {
	c.stop()
	<-c.ended
}
