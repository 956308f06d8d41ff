package provider

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/redact"
	"zuno/pkg/policy"
)

// failure is how an attempt went wrong.
type failure struct {
	err        *policy.Error
	retryable  bool
	retryAfter string // the header
	// refusesMaxTokens means that the gateway wants the output cap under its newer name.
	refusesMaxTokens bool
}

func (f *failure) Error() string { return f.err.Error() }

// malformed says how a response breaks the protocol or a limit.
type malformed string

func (m malformed) Error() string { return string(m) }

// apiError is a gateway's own account of a failure.
type apiError struct {
	code, kind, message string
	// status is a code that is an HTTP status. In mid-stream there is no other.
	status int
}

func (e *apiError) Error() string { return e.message }

// UnmarshalJSON takes an object, whose code may be a number, or a bare message.
func (e *apiError) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &e.message)
	}
	var fields struct {
		Code          any
		Type, Message string
		Metadata      struct{ Raw json.RawMessage }
	}
	err := json.Unmarshal(data, &fields)
	e.kind, e.message = fields.Type, fields.Message
	if fields.Code != nil {
		e.code = fmt.Sprint(fields.Code)
	}
	if number, _ := strconv.Atoi(e.code); number >= 400 && number < 600 {
		e.status = number
	}
	// OpenRouter's own message says only that a provider failed. This is what that one said.
	if raw := fields.Metadata.Raw; !isEmpty(raw) && len(raw) <= maxErrorBody {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // if it is no string, it stays as it is
		upstream := errorIn([]byte(text))
		e.message, e.kind = e.message+": "+upstream.message, cmp.Or(e.kind, upstream.kind)
		if upstream.status == 0 {
			e.code = cmp.Or(upstream.code, e.code)
		}
	}
	return err
}

// errorIn reads an error that is nested under "error", or flat, or plain text.
// Gemini puts a list around it.
func errorIn(data []byte) *apiError {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) == nil && len(list) == 1 {
		data = list[0]
	}
	var nested struct{ Error *apiError }
	if json.Unmarshal(data, &nested) == nil && nested.Error != nil {
		return nested.Error
	}
	flat := &apiError{}
	if json.Unmarshal(data, flat) != nil || flat.message == "" {
		flat.message = string(data)
	}
	return flat
}

func (e *apiError) is(name string) bool { return e.code == name || e.kind == name }

// says looks for phrases in lower case, where a service has no code for a failure.
func (e *apiError) says(phrases ...string) bool {
	message := strings.ToLower(e.message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

func (e *apiError) isFullContext() bool {
	return e.is(string(policy.ContextLengthExceeded)) || e.is("exceed_context_size_error") || e.says(
		"maximum context length",               // DeepSeek, OpenRouter, vLLM
		"exceeds the context window",           // OpenAI
		"available context size",               // llama.cpp
		"exceeds the context length",           // Ollama
		"exceeds the maximum number of tokens", // Gemini
		"prompt is too long",                   // Anthropic
	)
}

// shortestKey tells a key in a URL's query from a value such as the 1 of v=1.
const shortestKey = 8

// quote makes a gateway's words fit for a message: without a credential, short, and plain.
func (c *Client) quote(text string) string {
	secrets := []string{c.key, c.endpoint.RawQuery}
	for _, values := range c.endpoint.Query() { // some gateways take their key there
		secrets = append(secrets, slices.DeleteFunc(values, func(value string) bool { return len(value) < shortestKey })...)
	}
	if user := c.endpoint.User; user != nil {
		password, _ := user.Password()
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)), password)
	}
	for _, secret := range secrets {
		if secret != "" { // the redactor ignores short values
			text = strings.ReplaceAll(text, secret, redact.Marker)
		}
	}
	const longest = 500
	if text = strings.Join(strings.Fields(text), " "); len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return notice.Plain(text)
}

func (c *Client) fail(code policy.Code, format string, args ...any) *policy.Error {
	return policy.Errorf(code, "provider %s %s", c.settings.Provider, fmt.Sprintf(format, args...))
}

func (c *Client) keyHint() string {
	if c.settings.APIKey == nil && len(c.settings.KeyVariables) > 0 {
		return "put a valid key in " + strings.Join(c.settings.KeyVariables, " or ")
	}
	return "put a valid key in " + c.setting("options.apiKey") + ", or remove that and name a variable in " + c.setting("env")
}

func (c *Client) addressHint() string {
	return "check " + c.setting("options.baseURL") + ", which usually ends in /v1, and " + c.setting("surface")
}

func (c *Client) timedOut(what string, limit time.Duration, option string) *failure {
	return &failure{retryable: true, err: c.fail(policy.ProviderTimeout, "%s %s", what, limit).
		Hint("if the model needs longer, raise %s", c.setting("options."+option))}
}

func (c *Client) windowExceeded(last *failure) *policy.Error {
	return c.fail(policy.RecoveryWindowExceeded, "did not recover within %s, after %v", c.settings.RecoveryWindow, last).
		Hint("try again later, or raise %s", c.setting("retry.recovery_window_ms"))
}

func (c *Client) unreachable(err error) *failure {
	f := &failure{err: c.fail(policy.ProviderUnreachable, "gave no answer at %s: %s", config.ShowURL(c.settings.BaseURL), c.quote(err.Error()))}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		f.err = f.err.Hint("add the gateway's certificate authority to the system's, or name it in SSL_CERT_FILE")
	} else {
		f.err, f.retryable = f.err.Hint("check that the gateway is running, and %s", c.setting("options.baseURL")), true
	}
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: c.endpoint}); proxy != nil {
		f.err = f.err.Hint("the request went by way of the proxy %s: check %s_PROXY, or list the gateway in NO_PROXY",
			proxy.Host, strings.ToUpper(c.endpoint.Scheme))
	}
	return f
}

// streamFailure explains a stream that did not complete.
func (c *Client) streamFailure(err error) *failure {
	if reported, ok := errors.AsType[*apiError](err); ok {
		return c.classify(0, "failed in mid-stream", reported)
	}
	if _, ok := errors.AsType[malformed](err); ok {
		return &failure{err: c.fail(policy.InvalidResponse, "sent a response that cannot be used: %s", c.quote(err.Error())).Hint("%s", c.addressHint())}
	}
	detail := "ended its stream before the response was complete"
	if !errors.Is(err, io.EOF) {
		detail += ": " + c.quote(err.Error())
	}
	return &failure{retryable: true, err: c.fail(policy.StreamIncomplete, "%s", detail).
		Hint("no tool call from that stream has run; try again, and see the gateway's log")}
}

// statusFailure explains a status other than 200.
func (c *Client) statusFailure(reply *http.Response, body []byte) *failure {
	what := strings.TrimSpace(fmt.Sprintf("answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode)))
	if target, err := reply.Location(); err == nil && reply.StatusCode/100 == 3 {
		return &failure{err: c.fail(policy.ProviderRedirected, "%s, pointing to %s", what, c.quote(config.ShowURL(target.String()))).
			Hint("Zuno sends the key and the prompt to no other address; if you trust this one, set %s", c.setting("options.baseURL"))}
	}
	f := c.classify(reply.StatusCode, what, errorIn(body))
	f.retryAfter = reply.Header.Get("Retry-After")
	return f
}

// classify decides what a gateway's error means. The status is 0 in mid-stream.
func (c *Client) classify(status int, what string, e *apiError) *failure {
	if e.code != "" && e.code != strconv.Itoa(status) {
		what += " (" + c.quote(e.code) + ")"
	}
	if said := c.quote(e.message); said != "" {
		what += ": " + said
	}
	status = cmp.Or(status, e.status)
	code, retryable, hint := policy.ProviderRejected, false, "the gateway's log may say more; check "+c.setting("surface")+" and "+c.setting("options")
	switch projection := string(policy.UnsupportedContentBlockProjection); {
	case e.is(projection) || strings.Contains(e.message, projection):
		code, hint = policy.UnsupportedContentBlockProjection, "Zuno never reorders or joins a prompt's blocks: send a single block, or upgrade the gateway"
	case e.isFullContext() || status == http.StatusRequestEntityTooLarge:
		code, hint = policy.ContextLengthExceeded, "start a new conversation with a smaller task, or choose a model with a larger context"
	case status == http.StatusUnauthorized || status == http.StatusForbidden || e.says("api key not valid"):
		code, hint = policy.ProviderUnauthorized, c.keyHint()
	case e.is("invalid_encrypted_content"):
		hint = "start a new conversation, and set " + c.setting("options.reasoningReplayMaxAge") + " to no more than the time for which the gateway accepts sealed reasoning"
	case e.is("insufficient_quota") || status == http.StatusPaymentRequired:
		hint = "check the account's quota and billing"
	case status == http.StatusTooManyRequests || e.is("rate_limit_exceeded"):
		code, retryable, hint = policy.ProviderRateLimited, true, "try again later"
	case status >= 500 || status == http.StatusRequestTimeout || status == 0 && !e.is("invalid_request_error") && !strings.HasPrefix(e.code, "invalid_"):
		code, retryable, hint = policy.ProviderFailed, true, "try again later, and see the gateway's log or status page"
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || e.is("model_not_found") || e.says("model not exist", "not a valid model"):
		hint = "check the model's name; " + c.addressHint()
	}
	return &failure{
		err: c.fail(code, "%s", what).Hint("%s", hint), retryable: retryable,
		refusesMaxTokens: code == policy.ProviderRejected && e.says("max_completion_tokens"),
	}
}
