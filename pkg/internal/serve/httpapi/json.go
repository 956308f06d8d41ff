package httpapi

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strconv"

	"zuno/pkg/policy"
)

// The failures that only the HTTP API has.
const (
	invalidRequest   policy.Code = "invalid_request"
	unauthorized     policy.Code = "unauthorized"
	foreignHost      policy.Code = "foreign_host"
	foreignOrigin    policy.Code = "foreign_origin"
	widerThanServer  policy.Code = "wider_than_server"
	notFound         policy.Code = "not_found"
	methodNotAllowed policy.Code = "method_not_allowed"
	requestTimeout   policy.Code = "request_timeout"
	bodyTooLarge     policy.Code = "body_too_large"
	tooManyRequests  policy.Code = "too_many_requests"
)

func status(code policy.Code) int {
	switch code {
	case invalidRequest, policy.InvalidCommand:
		return http.StatusBadRequest
	case unauthorized:
		return http.StatusUnauthorized
	case foreignHost, foreignOrigin, widerThanServer, policy.CatastrophicCommand, policy.PermissionDenied, policy.ApprovalRequired:
		return http.StatusForbidden
	case notFound:
		return http.StatusNotFound
	case methodNotAllowed:
		return http.StatusMethodNotAllowed
	case requestTimeout:
		return http.StatusRequestTimeout
	case bodyTooLarge:
		return http.StatusRequestEntityTooLarge
	case policy.InvalidPath, policy.InvalidPolicy, policy.UnsupportedPolicy:
		return http.StatusUnprocessableEntity
	case tooManyRequests:
		return http.StatusTooManyRequests
	default:
		if code.ExitCode() == policy.ExitFault { // the model's service failed
			return http.StatusBadGateway
		}
		return http.StatusInternalServerError
	}
}

// recoded is err under another code.
func recoded(err error, code policy.Code) error {
	typed := *policy.AsError(err)
	typed.Code = code
	return &typed
}

// failure is the body of an error response, and the data of an error event.
type failure struct {
	Error *policy.Error `json:"error"`
}

func writeFailure(w http.ResponseWriter, err *policy.Error) {
	switch err.Code {
	case unauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case tooManyRequests:
		w.Header().Set("Retry-After", "1")
	default:
	}
	// Otherwise net/http would wait for an unread body before it answered.
	w.Header().Set("Connection", "close")
	// With a length, the client has the whole answer while its body is discarded.
	var body bytes.Buffer
	_ = encode(&body, failure{err})
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status(err.Code))
	_, _ = body.WriteTo(w) // it fails only if the client has left
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = encode(w, value) // it fails only if the client has left
}

// encode writes value as one line.
func encode(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
