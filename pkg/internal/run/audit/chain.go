package audit

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"strconv"
)

// Every record of every version ends
//
//	,"seq":N,"prev":"HEX","mac":"HEX"}
//
// and its MAC covers the bytes before the last member. Nothing else in a line is
// read to check the chain, so fields and versions can be added.
const (
	seqKey     = `,"seq":`
	prevKey    = `,"prev":"`
	macKey     = `,"mac":"`
	lineEnd    = "\"}\n"
	macLength  = len(macKey) + len(digest{}) + len(lineEnd)
	prevLength = len(prevKey) + len(digest{}) + len(`"`)
	maxLine    = 1 << 20
)

// digest is a MAC in hexadecimal.
type digest [2 * sha256.Size]byte

// link is a record's place in the chain.
type link struct {
	seq       uint64
	prev, mac digest
}

// signer makes and checks MACs under one key.
type signer struct {
	hash hash.Hash
	used bool
	raw  [sha256.Size]byte
}

func newSigner(key [keySize]byte) *signer { return &signer{hash: hmac.New(sha256.New, key[:])} }

func (s *signer) sum(data []byte) (mac digest) {
	if s.used { // the first Reset is slow, and most processes sign once
		s.hash.Reset()
	}
	s.used = true
	s.hash.Write(data)
	hex.Encode(mac[:], s.hash.Sum(s.raw[:0]))
	return mac
}

// seal finishes an encoded record as the line after h, and moves h past it.
func (s *signer) seal(line []byte, h *head) []byte {
	h.seq++
	line = strconv.AppendUint(append(line, seqKey...), h.seq, 10)
	line = append(append(append(line, prevKey...), h.mac[:]...), '"')
	h.mac = s.sum(line)
	line = append(append(append(line, macKey...), h.mac[:]...), lineEnd...)
	h.size += int64(len(line))
	return line
}

// check returns the link of a line that was sealed under this key.
func (s *signer) check(line []byte) (l link, ok bool) {
	if len(line) < macLength+prevLength {
		return l, false
	}
	signed, ending := line[:len(line)-macLength], line[len(line)-macLength:]
	l.mac = s.sum(signed)
	if !bytes.HasPrefix(ending, []byte(macKey)) || !bytes.HasSuffix(ending, []byte(lineEnd)) ||
		!hmac.Equal(l.mac[:], ending[len(macKey):][:len(l.mac)]) {
		return l, false
	}
	front := signed[:len(signed)-prevLength]
	copy(l.prev[:], signed[len(front)+len(prevKey):])
	seq, err := strconv.ParseUint(string(front[bytes.LastIndexByte(front, ':')+1:]), 10, 64)
	l.seq = seq
	return l, err == nil
}

// head is the content of the key file: the key, and where the log must begin and
// end. One file means that the end cannot be forgotten without losing the key.
// It fits a disk sector, so a write replaces all of it or none.
type head struct {
	key    [keySize]byte
	mac    digest // of the last record
	seq    uint64 // of the last record
	oldest uint64 // the first record that is still kept
	first  uint64 // the first record of the current segment
	size   int64  // of the current segment
}

const (
	keySize   = 32
	headMagic = "zunokey1"
	headSize  = len(headMagic) + keySize + len(digest{}) + 4*8
)

func newHead() (head, error) {
	h := head{oldest: 1, first: 1}
	hex.Encode(h.mac[:], make([]byte, sha256.Size))
	if err := fillRandom(h.key[:]); err != nil {
		return h, fmt.Errorf("making a key: %w", err)
	}
	return h, nil
}

func readHead(file *os.File) (h head, err error) {
	var data [headSize]byte
	n, err := file.ReadAt(data[:], 0)
	rest, ours := bytes.CutPrefix(data[:], []byte(headMagic))
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return h, err
	case n == 0:
		return h, errNoKey
	case n < headSize || !ours:
		return h, errDamagedKey
	}
	rest = rest[copy(h.key[:], rest):]
	rest = rest[copy(h.mac[:], rest):]
	number := func(i int) uint64 { return binary.LittleEndian.Uint64(rest[8*i:]) }
	h.seq, h.oldest, h.first, h.size = number(0), number(1), number(2), int64(number(3))
	return h, nil
}

func (h *head) write(file *os.File) error {
	data := append(make([]byte, 0, headSize), headMagic...)
	data = append(append(data, h.key[:]...), h.mac[:]...)
	for _, number := range [...]uint64{h.seq, h.oldest, h.first, uint64(h.size)} {
		data = binary.LittleEndian.AppendUint64(data, number)
	}
	_, err := file.WriteAt(data, 0)
	return err
}

func (h *head) writeDurably(file *os.File) error {
	if err := h.write(file); err != nil {
		return err
	}
	return file.Sync()
}
