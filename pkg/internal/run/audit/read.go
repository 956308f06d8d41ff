package audit

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
)

// Line is one line of the log, which need not be a sound record.
type Line struct {
	File   string
	Number int
	// Text ends with its newline, if it has one. The next line overwrites it.
	Text []byte
}

// Lines yields the log as it was when the loop began, oldest first. It checks nothing.
func (l *Log) Lines() iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		s, err := l.snapshot()
		defer s.close()
		if err == nil {
			err = s.each(func(line Line) bool { return yield(line, nil) })
		}
		if err != nil {
			yield(Line{}, l.failure(err))
		}
	}
}

// snapshot is the log at one instant. Reading it keeps no writer waiting.
type snapshot struct {
	head     head
	keyFault error // why there is no head
	segments []segment
}

type segment struct {
	file *os.File
	size int64
}

func (l *Log) snapshot() (s snapshot, err error) {
	if l.Dir == "" {
		return s, errNoDir
	}
	key, err := openFile(l.path(keyName), shared)
	if errors.Is(err, fs.ErrNotExist) {
		s.keyFault = errNoKey
	} else {
		if err != nil {
			return s, err
		}
		defer key.Close()
		if err := lock(key, shared, l.deadline()); err != nil {
			return s, err
		}
		defer unlock(key)
		s.head, s.keyFault = readHead(key)
	}
	firsts, err := l.archives()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	for _, first := range firsts {
		if first < s.head.oldest {
			continue // expired, and about to be removed
		}
		if err := s.add(l.path(archiveName(first))); err != nil {
			return s, err
		}
	}
	if err := s.add(l.path(logName)); errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	err = s.segments[len(s.segments)-1].dropTornLine()
	return s, err
}

func (s *snapshot) add(path string) error {
	file, err := openFile(path, shared)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	s.segments = append(s.segments, segment{file, size})
	return err
}

// dropTornLine leaves out what a killed writer left, which the next will overwrite.
func (s *segment) dropTornLine() error {
	tail := make([]byte, min(s.size, maxLine))
	if _, err := s.file.ReadAt(tail, s.size-int64(len(tail))); err != nil {
		return err
	}
	if torn := len(tail) - 1 - bytes.LastIndexByte(tail, '\n'); torn < maxLine {
		s.size -= int64(torn)
	}
	return nil
}

// each visits lines until visit returns false. An overlong line comes in pieces.
func (s *snapshot) each(visit func(Line) bool) error {
	reader := bufio.NewReaderSize(nil, maxLine)
	for _, segment := range s.segments {
		reader.Reset(io.NewSectionReader(segment.file, 0, segment.size))
		for number := 1; ; number++ {
			text, err := reader.ReadSlice('\n')
			if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
				return err
			}
			if len(text) == 0 {
				break
			}
			if !visit(Line{segment.file.Name(), number, text}) {
				return nil
			}
		}
	}
	return nil
}

func (s *snapshot) close() {
	for _, segment := range s.segments {
		_ = segment.file.Close() // it was only read
	}
}
