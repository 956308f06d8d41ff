package provider

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readEvents(r io.Reader) (events []string, err error) {
	for reader := newEventReader(r); ; {
		data, err := reader.next()
		if err != nil {
			return events, err
		}
		events = append(events, string(data))
	}
}

func TestEvents(t *testing.T) {
	for stream, want := range map[string][]string{
		"data: a\n\ndata:b\n\n":                     {"a", "b"},
		"\uFEFFdata: a\r\ndata:  b\r\n\r\n":         {"a\n b"},
		": ping\r\revent: x\rid: 1\rdata: a:b\r\r":  {"a:b"},
		"data:\n\ndatas: x\n\ndata: a\n\ndata: b\n": {"a"},
	} {
		if got, err := readEvents(iotest.OneByteReader(strings.NewReader(stream))); !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", stream, got, err)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, piece := range []string{"12345678", "data: 12345678\n"} {
		if _, err := readEvents(strings.NewReader(strings.Repeat(piece, maxEvent/8+1))); !errors.Is(err, errEventTooLarge) {
			t.Errorf("%q: got %v", piece, err)
		}
	}
	reader := newEventReader(strings.NewReader(": a comment counts too\n"))
	reader.total = maxStream - 5
	if _, err := reader.next(); !errors.Is(err, errStreamTooLarge) {
		t.Errorf("got %v", err)
	}
}

// FuzzEvents checks that any data survives framing with any line ending, and
// that no stream yields a call without an ID.
func FuzzEvents(f *testing.F) {
	f.Add("two\n lines")
	f.Add(`{"type":"response.completed","response":{"output":[{"type":"function_call","call_id":"c"}]}}`)
	f.Add(`{"type":"error","error":null}`)
	f.Add(`data: {"choices":[{"finish_reason":"stop","delta":{"tool_calls":[{"index":-1}]}}]}` + "\n\ndata: [DONE]\n\n")
	f.Fuzz(func(t *testing.T, text string) {
		data := "." + strings.ReplaceAll(text, "\r", "")
		for _, end := range []string{"\n", "\r\n", "\r"} {
			stream := "data: " + strings.ReplaceAll(data, "\n", end+":"+end+"data: ") + end + end
			if got, _ := readEvents(strings.NewReader(stream)); !slices.Equal(got, []string{data}) {
				t.Errorf("%q: got %q", stream, got)
			}
		}
		for _, s := range []surface{responses{}, chat{}} {
			for _, stream := range []string{text, "data: " + text + "\n\n"} {
				response, err := (&Client{surface: s}).read(strings.NewReader(stream), func(string) {})
				if err == nil && slices.ContainsFunc(response.Calls(), func(c ToolCall) bool { return c.ID == "" }) {
					t.Errorf("%q: got %+v", stream, response)
				}
			}
		}
	})
}
