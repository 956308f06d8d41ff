package httpapi

import (
	"context"
	"net/http"
	"strings"
	"time"

	"zuno/pkg/internal/model/tools"
	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/policy"
)

type execRequest struct {
	Argv    []string          `json:"argv"`
	Script  string            `json:"script"`
	Stdin   string            `json:"stdin"`
	Workdir string            `json:"workdir"`
	Env     map[string]string `json:"env"`
	Timeout tools.Timeout     `json:"timeout"`
	Agent   string            `json:"agent"`
	Stream  bool              `json:"stream"`
}

// ending is how a command ended. It is the last event of a stream.
type ending struct {
	ExitCode       int             `json:"exitCode"`
	TimedOut       bool            `json:"timedOut"`
	Cancelled      bool            `json:"cancelled"`
	ResolutionKind decide.Kind     `json:"resolutionKind"`
	Denials        []policy.Denial `json:"denials"`
	Warnings       []string        `json:"warnings"`
	Redacted       bool            `json:"redacted"`
	// Error says why argv's program was not found or could not be executed.
	Error *policy.Error `json:"error,omitempty"`
}

func (a *api) exec(w http.ResponseWriter, r *http.Request) error {
	var body execRequest
	release, err := a.readJSON(w, r, &body)
	defer release()
	if err != nil {
		return err
	}
	request, err := a.translate(body)
	if err != nil {
		return err
	}
	if body.Stream || wantsEvents(r) {
		return a.stream(r.Context(), &events{w: w}, request)
	}
	var spools [2]spool
	defer spools[0].close()
	defer spools[1].close()
	stdout, stderr := tools.NewExcerptIn(&spools[0], maxOutput), tools.NewExcerptIn(&spools[1], maxOutput)
	request.Stdout, request.Stderr = stdout, stderr
	prepared, err := a.runner.Prepare(r.Context(), request)
	if err != nil {
		return err
	}
	end, err := a.run(r.Context(), prepared)
	if err == nil {
		writeOutput(w, end, stdout, stderr)
	}
	return err
}

func (a *api) stream(ctx context.Context, out *events, request runner.Request) error {
	stdout, stderr := out.text("stdout"), out.text("stderr")
	request.Stdout, request.Stderr = stdout, stderr
	prepared, err := a.runner.Prepare(ctx, request)
	if err != nil {
		return err
	}
	out.begin()
	end, err := a.run(ctx, prepared)
	stdout.flush()
	stderr.flush()
	// These fail only if the client has left.
	if err != nil {
		_ = out.send("error", failure{a.runner.RedactError(err)})
	} else {
		_ = out.send("exit", end)
	}
	return nil
}

func (a *api) run(ctx context.Context, prepared runner.Prepared) (ending, error) {
	result, err := prepared.Run(ctx)
	end := ending{
		ExitCode: result.ExitCode, TimedOut: result.TimedOut, Cancelled: result.Cancelled, ResolutionKind: prepared.Outcome.Kind,
		Denials: append([]policy.Denial{}, result.Denials...), Warnings: append([]string{}, result.Warnings...), Redacted: prepared.Redacted(),
	}
	// A script's shell reports these by exit code, so argv does too.
	if typed := policy.AsError(err); typed != nil && (typed.Code == policy.CommandNotFound || typed.Code == policy.NotExecutable) {
		end.Error, err = a.runner.RedactError(err), nil
	}
	return end, err
}

// translate turns a body into a request that is no wider than the server's policy.
func (a *api) translate(body execRequest) (request runner.Request, err error) {
	if (len(body.Argv) == 0) == (body.Script == "") {
		return request, policy.Errorf(invalidRequest, `a request needs exactly one of "argv" and "script"`).
			Hint(`send {"argv": ["ls", "-l"]} or {"script": "ls -l"}`)
	}
	if err := tools.CheckNoMarker(append([]string{body.Script, body.Stdin}, body.Argv...)...); err != nil {
		return request, err.Hint("GET and PUT %s carry exact bytes", filesPath)
	}
	request = runner.Request{Program: runner.Argv(body.Argv), Dir: body.Workdir, Agent: body.Agent, Client: true}
	if body.Script != "" {
		request.Program = runner.Script{Text: body.Script}
	}
	request.Timeout = time.Duration(body.Timeout)
	if body.Stdin != "" {
		request.Stdin = strings.NewReader(body.Stdin)
	}
	settings := a.runner.Settings()
	if err := checkAgent(settings, body.Agent); err != nil {
		return request, err
	}
	if limit := settings.Policy.Limits.Timeout; limit > 0 && request.Timeout > limit {
		return request, policy.Errorf(widerThanServer, "a timeout of %v is longer than the server's limit of %v", request.Timeout, limit).
			Hint("ask for less, or start the server with a longer --timeout")
	}
	request.Env, err = environment(body.Env, settings.Policy)
	return request, err
}
