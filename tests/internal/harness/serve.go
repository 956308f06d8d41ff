package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// API is a running zuno serve, and a client of it.
type API struct {
	*Process
	URL, Token, TokenFile string
	Network, Address      string // for net.Dial

	client *http.Client
}

// Serve starts zuno serve, and waits until it is ready.
func (w *World) Serve(flags ...string) *API {
	w.T.Helper()
	return w.ServeBy(w.Command(append([]string{"zuno", "serve"}, flags...)...))
}

// ServeBy is [World.Serve] for a command line of the test's own.
func (w *World) ServeBy(cmd *exec.Cmd) *API {
	w.T.Helper()
	a := &API{Process: w.Start(cmd), Token: w.Env["ZUNO_SERVER_TOKEN"], Network: "tcp"}
	a.Expect("\n")
	a.URL = strings.TrimSpace(a.Output())
	a.Address = strings.TrimPrefix(a.URL, "http://")
	if path, ok := strings.CutPrefix(a.URL, "unix:"); ok {
		a.Network, a.Address, a.URL = "unix", path, "http://socket"
	}
	if a.Token == "" {
		w.Eventually("the token's file to be named", func() (complete bool) {
			_, rest, _ := strings.Cut(a.stderr.String(), "zuno: the token is in ")
			a.TokenFile, _, complete = strings.Cut(rest, "\n")
			return complete
		})
		a.Token = strings.TrimSpace(w.Read(a.TokenFile))
	}
	a.client = &http.Client{Timeout: Patience, Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial(a.Network, a.Address) },
	}}
	w.T.Cleanup(a.client.CloseIdleConnections)
	return a
}

// Stop sends TERM, and waits for the server to end.
func (a *API) Stop() Result {
	a.world.T.Helper()
	a.Signal(syscall.SIGTERM)
	return a.Wait()
}

// Exec is the body of POST /v1/exec.
type Exec struct {
	Argv    []string          `json:"argv,omitempty"`
	Script  string            `json:"script,omitempty"`
	Stdin   string            `json:"stdin,omitempty"`
	Workdir string            `json:"workdir,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Timeout string            `json:"timeout,omitempty"`
	Agent   string            `json:"agent,omitempty"`
	Stream  bool              `json:"stream,omitempty"`
}

// Answer is a response, as a client would declare it.
type Answer struct {
	Status int         `json:"-"`
	Header http.Header `json:"-"`
	Body   string      `json:"-"`

	ExitCode                       int
	Stdout, Stderr, ResolutionKind string
	Truncated, TimedOut, Cancelled bool
	Redacted                       bool
	Denials                        []struct{ Operation, Target, Remedy string }
	Error                          struct {
		Fault
		Hints []string
	}
}

// Request returns one that carries the token.
func (a *API) Request(method, path, body string) *http.Request {
	a.world.T.Helper()
	request, err := http.NewRequest(method, a.URL+path, strings.NewReader(body))
	a.world.Must(err)
	request.Header.Set("Authorization", "Bearer "+a.Token)
	return request
}

// ExecRequest returns the request that runs a command.
func (a *API) ExecRequest(command Exec) *http.Request {
	a.world.T.Helper()
	body, err := json.Marshal(command)
	a.world.Must(err)
	return a.Request(http.MethodPost, "/v1/exec", string(body))
}

// Begin sends a request, and returns a function that waits for its answer.
func (a *API) Begin(request *http.Request) (wait func() Answer) {
	var answer Answer
	done := make(chan error, 1)
	go func() {
		response, err := a.client.Do(request)
		if err != nil {
			done <- err
			return
		}
		defer response.Body.Close()
		var body bytes.Buffer
		if _, err = io.Copy(&body, response.Body); err == nil && response.Header.Get("Content-Type") == "application/json" {
			err = json.Unmarshal(body.Bytes(), &answer)
		}
		answer.Status, answer.Header, answer.Body = response.StatusCode, response.Header, body.String()
		done <- err
	}()
	return func() Answer {
		a.world.T.Helper()
		a.world.Must(<-done)
		return answer
	}
}

// Do sends a request, and returns its answer.
func (a *API) Do(request *http.Request) Answer {
	a.world.T.Helper()
	return a.Begin(request)()
}

// Exec runs a command.
func (a *API) Exec(command Exec) Answer {
	a.world.T.Helper()
	return a.Do(a.ExecRequest(command))
}

// ZunoServe is the surface of POST /v1/exec.
type ZunoServe struct{}

// Start implements [Surface]. No gate asks, so that it is the sandbox that refuses.
func (ZunoServe) Start(w *World, policy Policy, script string) func() Result {
	w.T.Helper()
	api := w.Serve(slices.Concat(policy.Flags(w), []string{"--permission-mode", "allow_all"})...)
	wait := api.Begin(api.ExecRequest(Exec{Script: script}))
	return func() Result {
		w.T.Helper()
		answer := wait()
		api.Stop().WantCode(0)
		// A credential that had to be redacted was within the command's reach.
		stdout := strings.ReplaceAll(answer.Stdout, "[REDACTED: credential]", Canary)
		return Result{Code: answer.ExitCode, Stdout: stdout, Stderr: answer.Stderr + answer.Error.Detail, t: w.T, argv: []string{"serve", script}}
	}
}

// Capabilities implements [Surface].
func (ZunoServe) Capabilities(w *World) Capabilities {
	w.T.Helper()
	api := w.Serve()
	defer api.Stop()
	return Decode[Report](Result{Stdout: api.Do(api.Request(http.MethodGet, "/v1/sandbox", "")).Body, t: w.T}).Capabilities
}
