package intercept

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// rangeFields ask for a part of a response. The second is Azure Storage's.
var rangeFields = [...]string{"Range", "X-Ms-Range"}

// maxOffset leaves room to add a margin.
const maxOffset = 1<<62 - 1

// part is the bytes that a client asked for. One that began or ended inside an echo would
// have some of a secret, so the server is asked for a margin on each side, which is masked
// with the rest and then cut off.
type part struct {
	// first counts from the end if it is negative.
	first, last, margin int64
}

// widenRange returns nil if the request asks for no part. It turns a request for several
// into one for the whole, as a server may.
func widenRange(header http.Header, echoes swaps) (asked *part) {
	for _, name := range rangeFields {
		text := strings.ToLower(strings.Join(header[name], ","))
		if !strings.Contains(text, "bytes") { // as for a page of a list
			continue
		}
		p, ok := parseRange(text)
		if header.Del(name); !ok {
			continue
		}
		p.margin, asked = int64(len(echoes[0].from)), &p
		switch from := max(0, p.first-p.margin); {
		case p.first < 0:
			header.Set(name, fmt.Sprintf("bytes=%d", p.first-p.margin))
		case p.last == maxOffset:
			header.Set(name, fmt.Sprintf("bytes=%d-", from))
		default:
			header.Set(name, fmt.Sprintf("bytes=%d-%d", from, p.last+p.margin))
		}
	}
	return asked
}

func parseRange(text string) (p part, ok bool) {
	text, inBytes := strings.CutPrefix(text, "bytes=")
	from, to, isRange := strings.Cut(text, "-")
	first, hasFirst := parseOffset(from)
	last, hasLast := parseOffset(to)
	switch {
	case from == "":
		p, ok = part{first: -last, last: maxOffset}, hasLast && last > 0
	case to == "":
		p, ok = part{first: first, last: maxOffset}, hasFirst
	default:
		p, ok = part{first: first, last: last}, hasFirst && hasLast && first <= last
	}
	return p, ok && inBytes && isRange
}

func parseOffset(text string) (int64, bool) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 62)
	return int64(n), err == nil //nolint:gosec // it has 62 bits
}

// isBytePart is false for a page of a list, which may have the same status.
func isBytePart(r *http.Response) bool {
	return r.StatusCode == http.StatusPartialContent &&
		(strings.Contains(strings.ToLower(r.Header.Get("Content-Range")), "bytes") || strings.Contains(r.Header.Get("Content-Type"), "byteranges"))
}

// maskPart is [maskResponse] for the answer to [widenRange].
func maskPart(r *http.Response, echoes swaps, asked *part) error {
	unchecked := errors.New("it sent a part of a response that cannot be checked for the secret; ask for the whole")
	span, size, _ := strings.Cut(r.Header.Get("Content-Range"), "/")
	sent, ok := parseRange(strings.Replace(span, "bytes ", "bytes=", 1))
	total, hasTotal := parseOffset(size)
	if encoding := strings.Join(r.Header["Content-Encoding"], ","); asked == nil || !ok || sent.last == maxOffset || encoding != "" && encoding != "identity" {
		return unchecked
	}
	first, last := asked.first, min(asked.last, sent.last)
	if first < 0 {
		first = max(0, total+first)
	}
	if !hasTotal || sent.last < total-1 {
		last = min(last, sent.last-asked.margin)
	}
	switch {
	case hasTotal && first >= total: // only the margin is there
		r.StatusCode, first, last = http.StatusRequestedRangeNotSatisfiable, sent.first, sent.first-1
		r.Header.Set("Content-Range", "bytes */"+size)
	case first > last || sent.first > max(0, first-asked.margin):
		return unchecked
	default:
		r.Header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%s", first, last, size))
	}
	if err := maskResponse(r, echoes.ofEqualLength()); err != nil {
		return err
	}
	r.ContentLength = last - first + 1
	r.Header.Set("Content-Length", strconv.FormatInt(r.ContentLength, 10))
	r.Header.Del("Content-Md5")
	r.Header.Del("Content-Digest")
	r.Body = &trimmedBody{ReadCloser: r.Body, skip: first - sent.first, left: r.ContentLength, margin: asked.margin}
	return nil
}

// ofEqualLength pads or cuts each replacement, so that every offset stays.
func (s swaps) ofEqualLength() (equal swaps) {
	for _, one := range s {
		equal = append(equal, swap{one.from, bytes.Repeat(one.to, len(one.from)/len(one.to)+1)[:len(one.from)]})
	}
	return equal
}

// trimmedBody is a body without its margins.
type trimmedBody struct {
	io.ReadCloser
	skip, left, margin int64
}

func (b *trimmedBody) Read(into []byte) (int, error) {
	if b.left == 0 {
		_, _ = io.CopyN(io.Discard, b.ReadCloser, b.margin+1) // so that the connection can be used again
		return 0, io.EOF
	}
	if b.skip > 0 {
		skipped, err := io.CopyN(io.Discard, b.ReadCloser, b.skip)
		if b.skip -= skipped; err != nil {
			return 0, err
		}
	}
	n, err := b.ReadCloser.Read(into[:min(int64(len(into)), b.left)])
	b.left -= int64(n)
	return n, err
}
