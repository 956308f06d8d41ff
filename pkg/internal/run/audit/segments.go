package audit

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// archiveName is the name of a full segment, by the number of its first record.
func archiveName(first uint64) string { return fmt.Sprintf("audit.%012d.jsonl", first) }

// archives lists the first record of each full segment, in order.
func (l *Log) archives() ([]uint64, error) {
	entries, err := os.ReadDir(l.Dir)
	var firsts []uint64
	for _, entry := range entries {
		number := strings.TrimSuffix(strings.TrimPrefix(entry.Name(), "audit."), ".jsonl")
		if first, err := strconv.ParseUint(number, 10, 64); err == nil && entry.Name() == archiveName(first) {
			firsts = append(firsts, first)
		}
	}
	slices.Sort(firsts)
	return firsts, err
}

// rotate sets the current segment aside, and removes the oldest. The order of
// the steps leaves a log that verifies, wherever they stop.
func (l *Log) rotate(h *head) error {
	if err := errors.Join(l.file.Sync(), h.writeDurably(l.key)); err != nil {
		return err
	}
	if _, err := os.Lstat(l.path(archiveName(h.first))); err == nil {
		return nil // it is from a log whose key was lost, and must not be overwritten
	}
	if err := os.Rename(l.path(logName), l.path(archiveName(h.first))); err != nil {
		return err
	}
	_ = l.file.Close() // it was synced
	if err := errors.Join(l.openSegment(), syncDir(l.Dir)); err != nil {
		return err
	}
	firsts, err := l.archives()
	if err != nil {
		return err
	}
	firsts = slices.DeleteFunc(firsts, func(first uint64) bool { return first > h.first })
	h.first, h.size = h.seq+1, 0
	expired := max(0, len(firsts)-max(1, cmp.Or(l.Keep, 7)))
	if expired > 0 {
		h.oldest = max(h.oldest, firsts[expired])
	}
	if err := h.writeDurably(l.key); err != nil {
		return err
	}
	for _, first := range firsts[:expired] {
		_ = os.Remove(l.path(archiveName(first))) // the next rotation tries again
	}
	return nil
}

// catchUp moves h to the real end of the current segment. It repairs what a
// crash can leave, and keeps all else as evidence.
func (l *Log) catchUp(h *head, size int64) error {
	if _, err := os.Lstat(l.path(archiveName(h.first))); err == nil && size < h.size {
		h.first, h.size = h.seq+1, 0 // a rotation stopped after its rename
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lines := bufio.NewReaderSize(io.NewSectionReader(l.file, h.size, max(0, size-h.size)), maxLine)
	for h.size < size {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return l.file.Truncate(h.size) // a torn line, whose append never returned
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		next, ok := l.signer.check(line)
		if !ok || next.prev != h.mac {
			break
		}
		h.seq, h.mac, h.size = next.seq, next.mac, h.size+int64(len(line))
	}
	h.size = size
	return l.endLine(h)
}

// endLine makes sure that the next record starts a line.
func (l *Log) endLine(h *head) error {
	if h.size == 0 {
		return nil
	}
	var last [1]byte
	if _, err := l.file.ReadAt(last[:], h.size-1); err != nil || last[0] == '\n' {
		return err
	}
	_, err := l.file.WriteAt([]byte{'\n'}, h.size)
	h.size++
	return err
}
