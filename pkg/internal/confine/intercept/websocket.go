package intercept

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"
)

// The bits of a frame's first two bytes, from RFC 6455.
const (
	finalBit    = 0x80
	reservedBit = 0x70
	controlBit  = 0x08
	opcodeBits  = 0x0f
	maskedBit   = 0x80
	length16    = 126
	length64    = 127
)

// maxFrame is the most that is read of a frame before it is passed on as a fragment.
const maxFrame = 1 << 20

// webSocket takes secrets out of a server's messages, however they are cut into
// frames. What the client writes goes through untouched.
type webSocket struct {
	io.WriteCloser
	in      *bufio.Reader
	message stream
	// first is the first byte of the frame being read, and left is how much of it remains.
	first byte
	left  uint64
	ready []byte
}

func newWebSocket(conn io.ReadWriteCloser, echoes swaps) *webSocket {
	return &webSocket{WriteCloser: conn, in: bufio.NewReader(conn), message: stream{swaps: echoes}}
}

func (w *webSocket) Read(into []byte) (n int, err error) {
	if len(w.ready) == 0 {
		if w.ready, err = w.nextFrame(); err != nil {
			return 0, err
		}
	}
	n = copy(into, w.ready)
	w.ready = w.ready[n:]
	return n, nil
}

func (w *webSocket) nextFrame() ([]byte, error) {
	if w.left == 0 {
		if err := w.readHeader(); err != nil {
			return nil, err
		}
	}
	payload := make([]byte, min(w.left, maxFrame))
	if _, err := io.ReadFull(w.in, payload); err != nil {
		return nil, err
	}
	first := w.first
	if w.left -= uint64(len(payload)); w.left > 0 {
		first, w.first = first&^finalBit, first&^opcodeBits
	}
	if first&controlBit != 0 { // these come whole, even between the fragments of a message
		return frame(first, []byte(w.message.swaps.apply(string(payload)))), nil
	}
	return frame(first, w.message.next(payload, first&finalBit != 0)), nil
}

func (w *webSocket) readHeader() error {
	var start [2]byte
	if _, err := io.ReadFull(w.in, start[:]); err != nil {
		return err
	}
	if start[0]&reservedBit != 0 || start[1]&maskedBit != 0 || start[0]&controlBit != 0 && start[1] >= length16 {
		return errors.New("the server sent a frame that cannot be checked for the secret")
	}
	w.first, w.left = start[0], uint64(start[1])
	if w.left < length16 {
		return nil
	}
	var length [8]byte
	given := length[:]
	if w.left == length16 {
		given = length[6:]
	}
	_, err := io.ReadFull(w.in, given)
	w.left = binary.BigEndian.Uint64(length[:])
	return err
}

func frame(first byte, payload []byte) []byte {
	header := []byte{first, byte(len(payload))}
	if len(payload) > 0xffff {
		header = binary.BigEndian.AppendUint64([]byte{first, length64}, uint64(len(payload)))
	} else if len(payload) >= length16 {
		header = binary.BigEndian.AppendUint16([]byte{first, length16}, uint16(len(payload)))
	}
	return slices.Concat(header, payload)
}
