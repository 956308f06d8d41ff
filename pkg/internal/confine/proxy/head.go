package proxy

import (
	"bufio"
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
	tokenMarks = "!#$%&'*+-.^_`|~"
)

// The lengths of a body that are not a count of bytes.
const (
	chunked     = -1
	untilClosed = math.MaxInt64
)

var (
	errMalformed = errors.New("the message is malformed")
	errTooLarge  = errors.New("the head is over 64 KiB or 256 fields")
)

type field struct{ name, value string }

type fields []field

// readLine returns a line that ends in CRLF and holds no other control but tabs.
// It takes the line's length from budget.
func readLine(in *bufio.Reader, budget *int) (string, error) {
	var whole []byte
	for {
		part, err := in.ReadSlice('\n')
		if *budget -= len(part); *budget < 0 {
			return "", errTooLarge
		}
		if whole = append(whole, part...); err == nil {
			break
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return "", err
		}
	}
	line := strings.TrimSuffix(string(whole), crlf)
	if strings.ContainsFunc(line, func(r rune) bool { return r < ' ' && r != '\t' || r == 0x7f }) {
		return "", errMalformed
	}
	return line, nil
}

func isToken(text string) bool { return text != "" && domain.MadeOf(text, tokenMarks) }

func readFields(in *bufio.Reader, budget *int) (all fields, _ error) {
	for len(all) <= maxFields {
		line, err := readLine(in, budget)
		if err != nil || line == "" {
			return all, err
		}
		name, value, ok := strings.Cut(line, ":")
		if !ok || !isToken(name) {
			return nil, errMalformed
		}
		all = append(all, field{name, strings.Trim(value, " \t")})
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
	options := strings.Split(strings.Join(append(all.values("Connection"), all.values("Proxy-Connection")...), ","), ",")
	return slices.ContainsFunc(options, func(given string) bool { return strings.EqualFold(strings.TrimSpace(given), option) })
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

// bodyLength refuses any framing that two readers could take differently.
func (all fields) bodyLength(unstated int64) (int64, error) {
	codings, lengths := all.values("Transfer-Encoding"), all.values("Content-Length")
	switch {
	case len(codings)+len(lengths) == 0:
		return unstated, nil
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

func readHead(in *bufio.Reader, unstatedLength int64) (h head, err error) {
	budget := maxHead
	if h.line, err = readLine(in, &budget); err != nil {
		return h, err
	}
	if h.fields, err = readFields(in, &budget); err != nil {
		return h, err
	}
	h.length, err = h.bodyLength(unstatedLength)
	return h, err
}

func (h head) isHTTP1() bool { return h.version == "HTTP/1.1" || h.version == "HTTP/1.0" }

type request struct {
	head
	method, path string
	target       domain.Target
}

func readRequest(in *bufio.Reader) (r request, err error) {
	if r.head, err = readHead(in, 0); err != nil {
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

type response struct {
	head
	status int
}

func readResponse(in *bufio.Reader) (r response, err error) {
	if r.head, err = readHead(in, untilClosed); err != nil {
		return r, err
	}
	var rest string
	r.version, rest, _ = strings.Cut(r.line, " ")
	code, _, _ := strings.Cut(rest, " ")
	if r.status, err = strconv.Atoi(code); err != nil || len(code) != 3 || r.status < 100 || !r.isHTTP1() {
		return r, errMalformed
	}
	return r, nil
}
