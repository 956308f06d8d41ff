// Package provider talks to a model over OpenAI's Responses or Chat Completions
// protocol.
//
// [New] makes a [Client] from the config. The caller keeps a [Conversation], and
// each [Client.Step] sends all of it and returns the model's next [Response]. Text
// is passed on as it streams, but tool calls only come in a completed response,
// so a retry can never run one twice.
package provider

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/config/providers"
	"zuno/pkg/policy"
)

// Event reports on a step in progress. One of its fields is set.
type Event struct {
	// Text is the next piece of the model's text. It is untrusted, and may hold
	// control sequences.
	Text  string
	Retry *Retry
}

// Retry announces another attempt. Text streamed so far in this step is void:
// it is no part of the response, and the model starts again.
type Retry struct {
	Cause *policy.Error
	// Attempt numbers the coming attempt, out of MaxAttempts.
	Attempt, MaxAttempts int
	Wait                 time.Duration
	// Discarded reports whether the failed attempt had streamed any text.
	Discarded bool
}

// Client is one model of one provider. It is safe for concurrent use.
type Client struct {
	// Model is PROVIDER/MODEL.
	Model string

	// Transport carries the requests. No redirect is followed.
	Transport http.RoundTripper
	// Now dates reasoning and the recovery window, and Sleep waits before a retry.
	Now   func() time.Time
	Sleep func(context.Context, time.Duration) error

	settings providers.Model
	surface  surface
	endpoint *url.URL
	key      string
	// refusesMaxTokens is set once the gateway has asked for max_completion_tokens,
	// as OpenAI's newer models do. That name cannot go first: Ollama ignores it in silence.
	refusesMaxTokens atomic.Bool
}

// New returns a client for c's model, on behalf of agent, which may be "" for
// the one that c chose. It makes no connection.
func New(c *config.Config, agent string) (*Client, error) {
	settings, err := providers.Find(c, "", agent)
	if err != nil {
		return nil, err
	}
	client := &Client{
		Model: settings.Provider + "/" + settings.Name, Now: time.Now, Sleep: sleep, settings: settings, surface: responses{},
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: 90 * time.Second, WriteBufferSize: 64 << 10},
	}
	if settings.Surface == providers.SurfaceChat {
		client.surface = chat{}
	}
	root, err := url.Parse(settings.BaseURL)
	if err != nil || root.Hostname() == "" { // err would quote a password
		return nil, policy.Errorf(policy.InvalidConfig, "%s is not a valid URL", client.setting("options.baseURL")).
			Hint("give the API's root, such as http://127.0.0.1:8787/v1")
	}
	root.Path = cmp.Or(root.Path, "/")
	client.endpoint = root.JoinPath(client.surface.path())
	client.key = findKey(settings)
	switch {
	case strings.ContainsFunc(client.key, unicode.IsControl):
		return nil, policy.Errorf(policy.InvalidConfig, "the key of provider %s has a control character in it", settings.Provider).
			Hint("%s", client.keyHint())
	case client.key == "" && settings.BaseURL == providers.BuiltInURL:
		return nil, policy.Errorf(policy.InvalidConfig, "provider %s has no key", settings.Provider).Hint("%s", client.keyHint())
	}
	return client, nil
}

func findKey(settings providers.Model) string {
	if settings.APIKey != nil {
		return strings.TrimSpace(*settings.APIKey)
	}
	for _, name := range settings.KeyVariables {
		if key := strings.TrimSpace(os.Getenv(name)); key != "" {
			return key
		}
	}
	return ""
}

// setting spells the key of one of the provider's settings.
func (c *Client) setting(name string) string { return "provider." + c.settings.Provider + "." + name }

// Close drops the connections that are kept between steps.
func (c *Client) Close() { (&http.Client{Transport: c.Transport}).CloseIdleConnections() }

// Step sends the conversation, which it does not add to, and returns the model's
// completed response. It calls notify on the caller's goroutine, and retries as
// the provider's settings say. If ctx ends, the error is ctx.Err(). Any other is
// a [*policy.Error].
func (c *Client) Step(ctx context.Context, conversation *Conversation, notify func(Event)) (*Response, error) {
	var windowEnd time.Time // the recovery window
	var previous *failure
	for attempt := 1; ; attempt++ {
		usedMaxTokens := c.surface == chat{} && c.settings.MaxTokens > 0 && !c.refusesMaxTokens.Load()
		body, err := c.encode(conversation)
		if err != nil {
			return nil, policy.Errorf(policy.InvalidConfig, "a tool's schema is not JSON: %v", err).Hint("remove the tool, or repair its server")
		}
		limit := deadline{c.settings.Timeout, c.timedOut("did not finish within", c.settings.Timeout, "timeout")}
		if left := max(windowEnd.Sub(c.Now()), 1); previous != nil && (limit.after == 0 || left < limit.after) {
			limit = deadline{left, &failure{err: c.windowExceeded(previous)}}
		}
		streamed := false
		response, failed := c.attempt(ctx, body, limit, func(text string) {
			if text != "" {
				streamed = true
				notify(Event{Text: text})
			}
		})
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case failed == nil:
			if text := response.Text(); !streamed && text != "" {
				notify(Event{Text: text})
			}
			return response, nil
		case failed.refusesMaxTokens && usedMaxTokens:
			c.refusesMaxTokens.Store(true)
			attempt--
			continue
		case !failed.retryable:
			return nil, failed.err
		case int64(attempt) >= c.settings.MaxAttempts:
			return nil, failed.err.Hint("that was attempt %d of %d; %s allows more", attempt, attempt, c.setting("retry.max_attempts"))
		case previous == nil:
			windowEnd = c.Now().Add(c.settings.RecoveryWindow)
		}
		previous = failed
		wait := c.retryDelay(failed.retryAfter, attempt)
		if wait >= windowEnd.Sub(c.Now()) {
			return nil, c.windowExceeded(failed).Hint("the next attempt was due in %s", wait.Round(time.Millisecond))
		}
		notify(Event{Retry: &Retry{failed.err, attempt + 1, int(c.settings.MaxAttempts), wait, streamed}})
		if err := c.Sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// retryDelay is what Retry-After asks for, or else doubles from 2 s to 30 s, give or take a fifth.
func (c *Client) retryDelay(retryAfter string, attempt int) time.Duration {
	if asked, err := time.ParseDuration(retryAfter + "s"); err == nil && asked >= 0 {
		return asked
	}
	if date, err := http.ParseTime(retryAfter); err == nil {
		return max(date.Sub(c.Now()), 0)
	}
	base := min(time.Second<<min(attempt, 5), 30*time.Second)
	return (base*4/5 + rand.N(base*2/5)).Round(100 * time.Millisecond)
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
