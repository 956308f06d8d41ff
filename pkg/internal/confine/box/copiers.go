package box

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// feeder copies a reader to the command. Nobody waits for it, since a reader
// may block for ever.
type feeder struct {
	source *watchedReader
	pipe   *os.File
}

func (f *feeder) run() {
	_, _ = io.Copy(f.pipe, f.source) // a command need not read all its input
	f.discard()
}

func (f *feeder) finish() error {
	f.discard()
	return f.source.err()
}

func (f *feeder) discard() { closeFiles(f.pipe) }

// fileFeeder stands in for a file that the command must not be able to reopen.
// It leaves the file's offset after the last byte that the command took, so a
// `while read` loop around Zuno loses no lines.
type fileFeeder struct {
	file, readEnd, writeEnd *os.File
	start, written          int64
	err                     error
	done                    chan struct{}
}

func (f *fileFeeder) run() {
	defer close(f.done)
	defer closeFiles(f.writeEnd)
	if f.start, f.err = f.file.Seek(0, io.SeekCurrent); f.err == nil {
		f.written, f.err = io.Copy(f.writeEnd, io.NewSectionReader(f.file, f.start, 1<<62))
	}
}

func (f *fileFeeder) finish() error {
	defer f.discard()
	closeFiles(f.writeEnd)
	<-f.done
	if f.err != nil && !errors.Is(f.err, os.ErrClosed) {
		return f.err
	}
	// The command can also write to the pipe, through /dev/stdin.
	_, err := f.file.Seek(f.start+max(0, f.written-unread(f.readEnd)), io.SeekStart)
	return err
}

func (f *fileFeeder) discard() { closeFiles(f.readEnd, f.writeEnd) }

type copyBuffer [64 << 10]byte

var buffers sync.Pool

func takeBuffer() *copyBuffer {
	if buffer, ok := buffers.Get().(*copyBuffer); ok {
		return buffer
	}
	return new(copyBuffer)
}

// drainer copies the command's output to a writer.
type drainer struct {
	pipe *os.File
	sink io.Writer
	done chan error
	// late, if set, gets what comes after the command has ended.
	late *os.File
}

func (d *drainer) run() {
	defer d.discard()
	// The writer may have a deadline of its own, so only the pipe's counts.
	source := &watchedReader{source: d.pipe}
	buffer := takeBuffer()
	_, err := io.CopyBuffer(struct{ io.Writer }{d.sink}, source, buffer[:]) // a file would make a buffer of its own
	buffers.Put(buffer)
	if !errors.Is(source.err(), os.ErrDeadlineExceeded) || d.pipe.SetReadDeadline(time.Time{}) != nil {
		d.done <- err
		return
	}
	// The command has ended, but something that it started may hold the pipe.
	// What is there now counts; what comes later must not break that process.
	_, err = io.CopyN(d.sink, source, unread(d.pipe))
	d.done <- err
	if d.late != nil {
		_, _ = io.Copy(d.late, source) // nobody is left to tell
	}
	_, _ = io.Copy(io.Discard, source)
}

func (d *drainer) finish() error {
	_ = d.pipe.SetReadDeadline(time.Unix(1, 0)) // fails if the copy is already over
	return <-d.done
}

func (d *drainer) discard() { closeFiles(d.pipe, d.late) }

// watchedReader tells a copy's read errors from its write errors. It also keeps
// io.Copy from splicing, which would hide a deadline.
type watchedReader struct {
	source  io.Reader
	failure atomic.Pointer[error]
}

func (r *watchedReader) Read(buffer []byte) (int, error) {
	n, err := r.source.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		r.failure.Store(&err)
	}
	return n, err
}

func (r *watchedReader) err() error {
	if err := r.failure.Load(); err != nil {
		return *err
	}
	return nil
}
