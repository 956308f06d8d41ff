package provider

import (
	"bufio"
	"bytes"
	"io"
)

// The limits on a stream. A terminal event repeats the whole output.
const (
	maxEvent  = 16 << 20
	maxStream = 128 << 20

	errEventTooLarge  = malformed("an event is over 16 MiB")
	errStreamTooLarge = malformed("the stream is over 128 MiB")
)

// eventReader reads server-sent events. It ignores their names, which both
// protocols repeat in the data.
type eventReader struct {
	in         *bufio.Reader
	line, data []byte
	total      int
	afterCR    bool
}

func newEventReader(r io.Reader) *eventReader { return &eventReader{in: bufio.NewReader(r)} }

// next returns the data of the next event that has any, valid until the next
// call. An event that the stream's end cuts short is dropped.
func (r *eventReader) next() ([]byte, error) {
	r.data = r.data[:0]
	for {
		first := r.total == 0
		if err := r.readLine(); err != nil {
			return nil, err
		}
		line := r.line
		if first {
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		switch field, value, _ := bytes.Cut(line, []byte(":")); {
		case string(field) == "data":
			r.data = append(append(r.data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
		case len(line) == 0 && len(r.data) > 1:
			return r.data[:len(r.data)-1], nil
		case len(line) == 0:
			r.data = r.data[:0]
		}
	}
}

// readLine reads up to CR, LF or CRLF, without waiting to see what follows a CR.
func (r *eventReader) readLine() error {
	r.line = r.line[:0]
	for {
		b, err := r.in.ReadByte()
		if err != nil {
			return err
		}
		endsCRLF := r.afterCR && b == '\n'
		r.afterCR = b == '\r'
		switch r.total++; {
		case r.total > maxStream:
			return errStreamTooLarge
		case len(r.line)+len(r.data) > maxEvent:
			return errEventTooLarge
		case endsCRLF:
		case b == '\r' || b == '\n':
			return nil
		default:
			r.line = append(r.line, b)
		}
	}
}
