// Package httpapi is Zuno's HTTP API. A request passes the checks of its Host,
// Origin and token, takes one of a fixed number of slots, and goes to the handler
// that routes lists for it. Every command goes through package runner.
package httpapi

import (
	"context"
	"net"
	"net/http"
	"strings"
	"time"

	"zuno/pkg/internal/diagnose/probe"
	"zuno/pkg/internal/run/runner"
	"zuno/pkg/internal/sys/budget"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// The limits, which docs/http.md states.
const (
	maxHeader      = 16 << 10
	maxBody        = 8 << 20
	maxOutput      = 1 << 20 // of each of stdout and stderr, unless they are streamed
	maxRequests    = 64
	maxConnections = 512
	// maxBodies is for all requests in progress, not counting bodies up to smallBody.
	maxBodies = 32 << 20
	smallBody = 64 << 10
	maxFile   = 1 << 30
	// ioTimeout bounds the arrival of a whole request, and the sending of each piece of a response.
	ioTimeout   = 10 * time.Second
	idleTimeout = 2 * time.Minute
)

// api answers requests.
type api struct {
	runner *runner.Runner
	access access
	slots  chan struct{}
	bodies *budget.Budget
}

// A handler returns an error only if it has not begun its response.
type handler func(http.ResponseWriter, *http.Request) error

type route struct {
	method, path string
	handle       handler
	public       bool // needs neither the token nor a slot
}

func (a *api) routes() []route {
	return []route{
		{method: http.MethodGet, path: "/healthz", handle: health, public: true},
		{method: http.MethodGet, path: "/v1/sandbox", handle: a.report},
		{method: http.MethodPost, path: "/v1/exec", handle: a.exec},
		{method: http.MethodPost, path: "/v1/prompt", handle: a.prompt},
		{method: http.MethodGet, path: filesPath, handle: a.getFile},
		{method: http.MethodPut, path: filesPath, handle: a.putFile},
	}
}

func (a *api) httpServer(base context.Context) *http.Server {
	// net/http lifts the read deadline once the body is in, so it limits no command.
	return &http.Server{
		Handler: a, MaxHeaderBytes: maxHeader, ReadTimeout: ioTimeout, IdleTimeout: idleTimeout,
		BaseContext: func(net.Listener) context.Context { return base }, DisableGeneralOptionsHandler: true,
	}
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if err := a.dispatch(w, r); err != nil {
		writeFailure(w, a.runner.RedactError(err))
		discardBody(w, r)
	}
}

func (a *api) dispatch(w http.ResponseWriter, r *http.Request) error {
	if err := a.access.checkSource(r); err != nil {
		return err
	}
	routes := a.routes()
	i, methods := -1, []string{}
	for n, route := range routes {
		if route.path == r.URL.Path || route.path == filesPath && strings.HasPrefix(r.URL.Path, filesPrefix) {
			if methods = append(methods, route.method); i < 0 || route.method == r.Method {
				i = n
			}
		}
	}
	if i < 0 || !routes[i].public {
		if err := a.access.checkToken(r); err != nil {
			return err
		}
	}
	if i < 0 {
		err := policy.Errorf(notFound, "there is nothing at %s", flags.Quote(r.URL.Path))
		for _, route := range routes {
			err = err.Hint("there is %s %s", route.method, route.path)
		}
		return err
	}
	route := routes[i]
	if r.Method != route.method {
		w.Header().Set("Allow", strings.Join(methods, ", "))
		return policy.Errorf(methodNotAllowed, "%s does not take %s", route.path, flags.Quote(r.Method)).Hint("use %s", strings.Join(methods, " or "))
	}
	if route.public {
		return route.handle(w, r)
	}
	// The slot comes before the body, so that it bounds memory too.
	select {
	case a.slots <- struct{}{}:
		defer func() { <-a.slots }()
		return route.handle(w, r)
	default:
		return policy.Errorf(tooManyRequests, "%d requests are in progress, so nothing ran", maxRequests).Hint("try again when one has ended")
	}
}

func health(w http.ResponseWriter, _ *http.Request) error {
	writeJSON(w, http.StatusOK, struct {
		Status string `json:"status"`
	}{"ok"})
	return nil
}

func (a *api) report(w http.ResponseWriter, r *http.Request) error {
	now, err := a.runner.Current()
	if err != nil {
		return err
	}
	report, err := probe.Fetch(r.Context(), *now.Config)
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, report)
	return nil
}
