package proxy

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/text/domain"
)

const (
	crlf       = "\r\n"
	maxHead    = 64 << 10
	maxFields  = 256
	blanks     = " \t"
	tokenMarks = "!#$%&'*+-.^_`|~"
)

// A response may have as large a head as curl takes.
const (
	maxResponseHead   = 300 << 10
	maxResponseFields = 5000
)

// The lengths of a body that are not a count of bytes.
const (
	chunked     = -1
	untilClosed = math.MaxInt64
)

var (
	errMalformed = errors.New("the message is malformed")
	errTooLarge  = errors.New("the head is too long, or has too many fields")
)

type field struct{ name, value string }

type fields []field

// lineReader reads the lines of one head, or of one chunk's framing.
type lineReader struct {
	in     *bufio.Reader
	budget int // in bytes
	// lenient is for a server's lines. They are mended, and never passed on as they came.
	lenient bool
}

func (p peer) lines() *lineReader {
	if p.isServer {
		return &lineReader{in: p.in, budget: maxResponseHead, lenient: true}
	}
	return &lineReader{in: p.in, budget: maxHead}
}

// next returns a line without its end. It holds no control but tabs.
func (r *lineReader) next() (string, error) {
	var line []byte
	for {
		part, err := r.in.ReadSlice('\n')
		if r.budget -= len(part); r.budget < 0 {
			return "", errTooLarge
		}
		if line = append(line, part...); err == nil {
			break
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
	}
	if line = bytes.TrimSuffix(line, []byte(crlf)); r.lenient {
		line = bytes.TrimRight(line, crlf)
	}
	for i, b := range line {
		if b < ' ' && b != '\t' || b == 0x7f {
			if line[i] = ' '; !r.lenient {
				return "", errMalformed
			}
		}
	}
	return string(line), nil
}

func isToken(text string) bool { return text != "" && domain.MadeOf(text, tokenMarks) }

func (r *lineReader) fields() (all fields, _ error) {
	limit := maxFields
	if r.lenient {
		limit = maxResponseFields
	}
	for range limit + 1 {
		line, err := r.next()
		if err != nil || line == "" {
			return all, err
		}
		name, value, ok := strings.Cut(line, ":")
		if r.lenient {
			name = strings.TrimRight(name, blanks)
		}
		switch {
		case ok && isToken(name):
			all = append(all, field{name, strings.Trim(value, blanks)})
		case !r.lenient:
			return nil, errMalformed
		case len(all) > 0 && strings.IndexAny(line, blanks) == 0: // a folded value; any other line is dropped
			last := &all[len(all)-1]
			last.value = strings.Trim(last.value+" "+strings.Trim(line, blanks), blanks)
		}
	}
	return nil, errTooLarge
}

func (all fields) values(name string) (values []string) {
	for _, f := range all {
		if strings.EqualFold(f.name, name) {
			values = append(values, f.value)
		}
	}
	return values
}

// hasConnectionOption reports whether the Connection field holds this option.
func (all fields) hasConnectionOption(option string) bool {
	return slices.Contains(append(all.list("Connection"), all.list("Proxy-Connection")...), option)
}

// endToEnd formats the fields, without those meant only for the next hop.
func (all fields) endToEnd() string {
	var text strings.Builder
	for _, f := range all {
		switch strings.ToLower(f.name) {
		case "host", "connection", "keep-alive", "proxy-connection", "proxy-authorization", "proxy-authenticate":
		default:
			text.WriteString(f.name + ": " + f.value + crlf)
		}
	}
	return text.String()
}

// bodyLength refuses a request's framing if two readers could take it differently.
func (all fields) bodyLength() (int64, error) {
	codings, lengths := all.values("Transfer-Encoding"), all.values("Content-Length")
	switch {
	case len(codings)+len(lengths) == 0:
		return 0, nil
	case len(codings)+len(lengths) > 1:
	case len(codings) == 1 && strings.ToLower(codings[0]) == "chunked":
		return chunked, nil
	case len(lengths) == 1:
		if length, err := strconv.ParseUint(lengths[0], 10, 62); err == nil {
			return int64(length), nil
		}
	}
	return 0, errors.New("a body needs one Content-Length, or else Transfer-Encoding: chunked")
}

// head is what requests and responses share.
type head struct {
	fields
	line    string
	version string
	length  int64
}

func (r *lineReader) head() (h head, err error) {
	for h.line, err = r.next(); err == nil && h.line == "" && r.lenient; {
		h.line, err = r.next()
	}
	if err == nil {
		h.fields, err = r.fields()
	}
	return h, err
}

func (h head) isHTTP1() bool { return h.version == "HTTP/1.1" || h.version == "HTTP/1.0" }

type request struct {
	head
	method, path string
	target       domain.Target
}

func readRequest(client peer) (r request, err error) {
	if r.head, err = client.lines().head(); err != nil {
		return r, err
	}
	if r.length, err = r.bodyLength(); err != nil {
		return r, err
	}
	words := strings.Split(r.line, " ")
	if len(words) != 3 {
		return r, errMalformed
	}
	r.method, r.version = words[0], words[2]
	if !isToken(r.method) || !r.isHTTP1() || strings.Contains(r.line, "\t") || r.length == chunked && r.version != "HTTP/1.1" {
		return r, errMalformed
	}
	if r.method == "CONNECT" {
		if r.target, err = domain.ParseTarget(words[1], 0); err == nil && r.target.Port == 0 {
			err = errors.New("CONNECT needs a port")
		}
		return r, err
	}
	return r, r.parseURL(words[1])
}

// parseURL reads an absolute URL, with which any Host field must agree.
func (r *request) parseURL(address string) (err error) {
	scheme, authority, _ := strings.Cut(address, "://")
	switch {
	case !strings.EqualFold(scheme, "http"):
		return errors.New("this is a proxy: ask for an http:// URL, or use CONNECT")
	case strings.EqualFold(r.method, "TRACE"): // its echo could hold the upstream proxy's password
		return errors.New("TRACE is not forwarded")
	}
	if end := strings.IndexAny(authority, "/?"); end >= 0 {
		authority, r.path = authority[:end], authority[end:]
	}
	r.path = "/" + strings.TrimPrefix(r.path, "/")
	if r.target, err = domain.ParseTarget(authority, 80); err != nil {
		return fmt.Errorf("the URL's host is not valid: %w", err)
	}
	for _, host := range r.values("Host") {
		if named, err := domain.ParseTarget(host, 80); err != nil || named != r.target {
			return errors.New("the Host field does not agree with the URL")
		}
	}
	return nil
}
