package proxy

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// response is a server's head, mended so that every client reads it as the proxy does.
type response struct {
	head
	status int
}

func readResponse(server peer) (r response, err error) {
	if r.head, err = server.lines().head(); err != nil {
		return r, err
	}
	var rest string
	r.version, rest, _ = strings.Cut(r.line, " ")
	code, reason, _ := strings.Cut(strings.TrimLeft(rest, blanks), " ")
	if r.status, err = strconv.Atoi(code); err != nil || len(code) != 3 || r.status < 100 || !r.isHTTP1() {
		return r, errMalformed
	}
	if err = r.settleFraming(); r.length == chunked {
		r.version = "HTTP/1.1" // some clients ignore chunks in an older one
	}
	r.line = r.version + " " + code + " " + reason
	return r, err
}

// settleFraming decides where the body ends, as RFC 9112 does in section 6.3,
// and leaves at most one field that speaks of it.
func (r *response) settleFraming() error {
	codings := slices.DeleteFunc(r.list("Transfer-Encoding"), func(coding string) bool { return coding == "identity" })
	lengths := r.list("Content-Length")
	r.fields = slices.DeleteFunc(r.fields, func(f field) bool {
		return strings.EqualFold(f.name, "Transfer-Encoding") || strings.EqualFold(f.name, "Content-Length")
	})
	r.length = untilClosed
	if codings = slices.Compact(codings); len(codings) > 0 {
		at := slices.Index(codings, "chunked")
		if at >= 0 && at < len(codings)-1 || slices.ContainsFunc(codings, func(coding string) bool { return !isToken(coding) }) {
			return errors.New("its Transfer-Encoding is not valid")
		}
		if r.fields = append(r.fields, field{"Transfer-Encoding", strings.Join(codings, ", ")}); at >= 0 {
			r.length = chunked
		}
		return nil
	}
	for i, text := range lengths {
		length, err := strconv.ParseUint(text, 10, 62)
		if err != nil || i > 0 && int64(length) != r.length {
			return errors.New("its Content-Length is not one number")
		}
		r.length = int64(length)
	}
	if len(lengths) > 0 {
		r.fields = append(r.fields, field{"Content-Length", strconv.FormatInt(r.length, 10)})
	}
	return nil
}

// list returns the comma-separated items of all the fields with this name, in lower case.
func (all fields) list(name string) (items []string) {
	for item := range strings.SplitSeq(strings.Join(all.values(name), ","), ",") {
		if item = strings.Trim(item, blanks); item != "" {
			items = append(items, strings.ToLower(item))
		}
	}
	return items
}
