package intercept

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"
)

func serve(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "a.txt", time.Time{}, strings.NewReader(text))
	}
}

// get sends no secret, since a server may give back one that it was sent earlier.
func (r *rig) get(field, ranges string) *http.Request {
	request := r.request("https://example.com/", "")
	request.Method, request.Body, request.Header = http.MethodGet, nil, http.Header{field: {ranges}, "Accept-Encoding": {"gzip"}}
	return request
}

// Each answer is what a server with only the stand-in would give.
func TestEveryRangeIsAPartOfTheMaskedWhole(t *testing.T) {
	page := func(key string) string {
		return key + strings.Repeat("-filler", 30) + key + strings.Repeat("-filler", 30) + key
	}
	size := len(page(value))
	ranges := []string{"bytes=0-", "bytes=0-99999", "bytes=-99999", "bytes=99999-", fmt.Sprintf("bytes=%d-", size), fmt.Sprintf("bytes=%d-%d", size+1, size+9)}
	for at := 0; at < size; at += 5 {
		ranges = append(ranges, fmt.Sprintf("bytes=%d-%d", at, at+6), fmt.Sprintf("bytes=%d-", at), fmt.Sprintf("bytes=-%d", at+1))
	}
	eachProtocol(t, func(t *testing.T, http2 bool) {
		r := newRig(t, http2, serve(page(value)))
		for _, asked := range ranges {
			want := httptest.NewRecorder()
			serve(page(r.standIn))(want, r.get("Range", asked))
			got := r.begin(r.get("Range", asked))
			body, err := io.ReadAll(got.Body)
			if err != nil || got.StatusCode != want.Code || got.Header.Get("Content-Range") != want.Header().Get("Content-Range") ||
				want.Code == http.StatusPartialContent && string(body) != want.Body.String() {
				t.Fatalf("%s: got %s %v %q, %v, want %d %v %q", asked, got.Status, got.Header, body, err, want.Code, want.Header(), want.Body)
			}
		}
		for _, asked := range []string{"bytes=0-9,10-19", "bytes = 0-9", "bytes=9-0", "bytes=0-99999999999999999999"} {
			if got := r.do(r.get("Range", asked)); !strings.HasPrefix(got, "200") || !strings.HasSuffix(got, page(r.standIn)) {
				t.Errorf("%s: want the whole, got %q", asked, got)
			}
		}
	})
}

func TestAnEscapedEchoMovesNoOffset(t *testing.T) {
	text := url.QueryEscape(value) + "the rest"
	r := newRig(t, false, func(w http.ResponseWriter, request *http.Request) {
		request.Header["Range"] = request.Header["X-Ms-Range"]
		serve(text)(w, request)
	})
	body, err := io.ReadAll(r.begin(r.get("X-Ms-Range", "bytes=20-")).Body)
	if got := string(body); err != nil || len(got) != len(text)-20 || !strings.HasSuffix(got, "the rest") || strings.Contains(got, "0123456789") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAPartWithNoMarginIsNotPassedOn(t *testing.T) {
	for _, c := range []struct{ field, contentRange, want string }{
		{"Range", "bytes 500-508/1000", "502"},
		{"Range", "bytes 500-508/*", "502"},
		{"Range", "bytes 500-508/509", "502"},
		{"Request-Range", "bytes 500-508/1000", "502"},
		{"Page", "items 500-508/1000", "206"},
	} {
		r := newRig(t, false, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Range", c.contentRange)
			w.WriteHeader(http.StatusPartialContent)
			_, _ = io.WriteString(w, value[3:12])
		})
		if got := r.do(r.get(c.field, "bytes=500-508")); !strings.HasPrefix(got, c.want) || strings.Contains(got, value[3:12]) != (c.want == "206") {
			t.Errorf("%v: got %q", c, got)
		}
	}
}
