package httpapi

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"unicode/utf8"

	"zuno/pkg/internal/model/tools"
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
	writeJSON(w, status(err.Code), failure{err})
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

// readJSON decodes a request's body strictly. It reads to the end, which is when
// net/http starts to watch for the client leaving.
func readJSON(w http.ResponseWriter, r *http.Request, into any) error {
	var body []byte
	var err error
	if r.ContentLength <= maxBody {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	}
	switch _, overflowed := errors.AsType[*http.MaxBytesError](err); {
	case overflowed || r.ContentLength > maxBody:
		return policy.Errorf(bodyTooLarge, "the body is over %s", policy.FormatSize(maxBody)).Hint("put large input in a file in the workspace")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return policy.Errorf(requestTimeout, "the request did not all arrive within %v", ioTimeout).Hint("send it again, all at once")
	case err == nil && !utf8.Valid(body):
		return policy.Errorf(invalidRequest, "the body is not UTF-8").Hint("encode binary data, and have the command decode it")
	case err == nil:
		err = tools.DecodeStrictly(body, into)
	}
	if err != nil {
		return policy.Errorf(invalidRequest, "the body is wrong: %.300v", err).Hint("send one JSON object; `zuno help serve` lists its fields")
	}
	return nil
}
