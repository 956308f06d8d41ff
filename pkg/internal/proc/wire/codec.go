package wire

import (
	"encoding/binary"
	"errors"
)

// A frame is a 4-byte length, a kind and the fields. Arguments and paths are
// arbitrary bytes, which rules out JSON.
const (
	headerSize = 4
	// maxFrame is well above the kernel's limit on arguments and environment.
	maxFrame = 16 << 20
)

var errMalformed = errors.New("malformed message")

type codec struct {
	bytes []byte
	// whole is a copy of what is read, of which each text is a part: one allocation is quicker than many.
	whole   string
	reading bool
	broken  bool
}

func encode(m Message) []byte {
	c := codec{bytes: append(make([]byte, headerSize, 512), byte(m.kind()))}
	m.code(&c)
	binary.LittleEndian.PutUint32(c.bytes, uint32(len(c.bytes)-headerSize))
	return c.bytes
}

func decode(body []byte) (Message, error) {
	if len(body) == 0 {
		return nil, errMalformed
	}
	m := blank(kind(body[0]))
	if m == nil {
		return nil, errMalformed
	}
	c := codec{bytes: body[1:], whole: string(body), reading: true}
	m.code(&c)
	if c.broken || len(c.bytes) > 0 {
		return nil, errMalformed
	}
	return m, nil
}

func number[N ~uint8 | ~uint16 | ~int | ~int64 | ~uint64](c *codec, n *N) {
	if !c.reading {
		c.bytes = binary.AppendUvarint(c.bytes, uint64(*n))
		return
	}
	value, size := binary.Uvarint(c.bytes)
	if size <= 0 {
		c.broken = true
		return
	}
	*n, c.bytes = N(value), c.bytes[size:]
}

func flag(c *codec, b *bool) {
	var n uint8
	if *b {
		n = 1
	}
	number(c, &n)
	if c.reading {
		*b = n != 0
	}
}

// length codes a count of items that each take at least one byte.
func length(c *codec, have int) int {
	n := uint64(have)
	number(c, &n)
	if c.reading && n > uint64(len(c.bytes)) {
		c.broken = true
		return 0
	}
	return int(n)
}

func text[S ~string](c *codec, s *S) {
	n := length(c, len(*s))
	if c.reading {
		*s, c.bytes = S(c.whole[len(c.whole)-len(c.bytes):][:n]), c.bytes[n:]
	} else {
		c.bytes = append(c.bytes, *s...)
	}
}

func list[T any](c *codec, items *[]T, item func(*codec, *T)) {
	if n := length(c, len(*items)); c.reading && n > 0 {
		*items = make([]T, n)
	}
	for i := range *items {
		item(c, &(*items)[i])
	}
}
