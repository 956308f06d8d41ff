package jsonrpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Code classifies an [Error].
type Code int

// The codes of JSON-RPC 2.0, and one from its range for servers.
const (
	ParseError     Code = -32700
	InvalidRequest Code = -32600
	MethodNotFound Code = -32601
	InvalidParams  Code = -32602
	InternalError  Code = -32603
	Busy           Code = -32005
)

// Error is a request's failure, as it travels.
type Error struct {
	Code    Code            `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Errorf returns an error for a handler to reply with.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return fmt.Sprintf("%s (JSON-RPC error %d)", e.Message, e.Code) }

// ID names a request. It is the JSON text of a string or number, so it goes
// back exactly as it came.
type ID struct{ text string }

func nullID() ID { return ID{"null"} }

// MarshalJSON implements [json.Marshaler].
func (id ID) MarshalJSON() ([]byte, error) { return []byte(id.text), nil }

// UnmarshalJSON implements [json.Unmarshaler].
func (id *ID) UnmarshalJSON(text []byte) error {
	if bytes.ContainsAny(text[:1], "{[tf") {
		return errors.New("an id must be a string or a number")
	}
	id.text = string(text)
	return nil
}

// Empty is the parameters or result of a method that has none.
type Empty struct{}

const protocolVersion = "2.0"

// message is a request, a notification or a response.
type message[Body any] struct {
	Version string `json:"jsonrpc"`
	ID      ID     `json:"id,omitzero"`
	Method  string `json:"method,omitempty"`
	Params  Body   `json:"params,omitzero"`
	Result  Body   `json:"result,omitzero"`
	Error   *Error `json:"error,omitempty"`
}

type incoming = message[json.RawMessage]

func (m *message[Body]) encode() ([]byte, error) {
	m.Version = protocolVersion
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(m)
	return line.Bytes(), err
}

// parse returns the message on a line. With a fault, it has as much as is known.
func parse(line []byte) (m incoming, fault *Error) {
	if len(line) > MaxMessageSize {
		return parsePartial(line), Errorf(InvalidRequest, "the message is over the limit of %d MiB", MaxMessageSize>>20)
	}
	err := json.Unmarshal(line, &m)
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return parsePartial(line), Errorf(ParseError, "the line is not JSON: %v", err)
	}
	switch {
	case bytes.TrimSpace(line)[0] != '{':
		return m, Errorf(InvalidRequest, "a line must hold one object; batches are not supported")
	case err != nil:
		return m, Errorf(InvalidRequest, "the message is malformed: %v", err)
	case m.Version != protocolVersion:
		return m, Errorf(InvalidRequest, `"jsonrpc" must be %q`, protocolVersion)
	case m.Method == "" && !isResponse(m):
		return m, Errorf(InvalidRequest, "the message has no method, result or error")
	}
	return m, nil
}

func isResponse(m incoming) bool { return m.Method == "" && (m.Result != nil || m.Error != nil) }

// parsePartial reads what comes before the damage, so that whoever waits on the
// message can be told of its loss.
func parsePartial(line []byte) (m incoming) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	if start, _ := decoder.Token(); start != json.Delim('{') {
		return m
	}
	for {
		key, err := decoder.Token()
		switch {
		case err != nil, key == "params":
			return m
		case key == "result", key == "error":
			m.Result = json.RawMessage{}
			return m
		case key == "id":
			err = decoder.Decode(&m.ID)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return m
		}
	}
}

// readLine keeps just enough of an over-long line to tell that it is too long.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for {
		piece, err := in.ReadSlice('\n')
		if len(line) <= MaxMessageSize {
			line = append(line, bytes.TrimSuffix(piece, []byte("\n"))...)
		}
		if errors.Is(err, io.EOF) && len(line) > 0 {
			return line, nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}
