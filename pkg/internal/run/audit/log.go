// Package audit keeps the log of what ran, under which authority, and what was
// refused: one JSON object a line, chained by HMAC-SHA256.
//
// A writer locks the key file, appends a line, and notes the log's new end in the
// key file. If it dies half-way, the next writer adopts a whole line and drops a
// torn one. Any other difference from the noted end is left for [Log.Verify].
package audit

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"zuno/pkg/policy"
)

const (
	logName = "audit.jsonl"
	keyName = "audit.key"
)

// Log is the audit log in one directory. Any number of goroutines and processes
// may use it at once. Its errors have the code [policy.AuditUnavailable].
type Log struct {
	Dir string
	// SegmentSize is the size at which the current file is set aside. Zero means 32 MiB.
	SegmentSize int64
	// Keep is how many files are kept besides the current one. Zero means 7.
	Keep int
	// Patience bounds the wait for another process's lock. Zero means 2 seconds.
	Patience time.Duration

	mu        sync.Mutex
	key, file *os.File
	identity  fs.FileInfo // of file
	dirSynced bool
	signer    *signer
	signerKey [keySize]byte
}

// Open does the slow part of the first append, so that it can overlap other work.
// Calling it is optional, and an append tries again if it failed.
func (l *Log) Open() error {
	return l.locked(func(head, int64) error { return nil }, nil)
}

// Append adds a record. It survives the death of this process, but not a power cut.
func (l *Log) Append(r Record) error {
	line := r.encode()
	return l.locked(func(h head, size int64) error { return l.append(line, h, size) }, nil)
}

// AppendDurably adds a record, and returns once it is on the disk.
func (l *Log) AppendDurably(r Record) error {
	line := r.encode()
	return l.locked(func(h head, size int64) error { return l.append(line, h, size) }, l.sync)
}

// Close releases the descriptors. A later append opens them again.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.close()
}

func (l *Log) close() {
	_, _ = l.key.Close(), l.file.Close() // either may be nil, and neither buffers
	l.key, l.file, l.dirSynced = nil, nil, false
}

// locked calls change under the lock, with the head and the current segment's
// real size. Then, with other processes free to go on, it calls after, if any.
func (l *Log) locked(change func(h head, size int64) error, after func() error) error {
	deadline := l.deadline()
	l.mu.Lock()
	defer l.mu.Unlock()
	size, err := l.acquire(deadline)
	if err != nil {
		return l.failure(err)
	}
	h, err := l.loadHead()
	if err == nil {
		err = change(h, size)
	}
	unlock(l.key)
	if err == nil && after != nil {
		err = after()
	}
	if err != nil {
		l.close()
	}
	return l.failure(err)
}

// acquire takes the lock with the current files open, and returns the segment's size.
func (l *Log) acquire(deadline time.Time) (int64, error) {
	if l.file != nil {
		if err := lock(l.key, exclusive, deadline); err != nil {
			return 0, err
		}
		if now, err := os.Lstat(l.path(logName)); err == nil && os.SameFile(now, l.identity) {
			return now.Size(), nil
		}
		unlock(l.key)
		l.close() // it was rotated, or the directory was removed
	}
	if err := l.open(deadline); err != nil {
		l.close()
		return 0, err
	}
	return l.identity.Size(), nil
}

func (l *Log) open(deadline time.Time) (err error) {
	if l.Dir == "" {
		return errNoDir
	}
	if l.key, err = openFile(l.path(keyName), exclusive); errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(l.Dir, 0o700); err == nil {
			l.key, err = openFile(l.path(keyName), exclusive)
		}
	}
	if err != nil {
		return err
	}
	if err := lock(l.key, exclusive, deadline); err != nil {
		return err
	}
	if err = l.openSegment(); err != nil {
		unlock(l.key)
	}
	return err
}

func (l *Log) openSegment() (err error) {
	if l.file, err = openFile(l.path(logName), exclusive); err == nil {
		l.identity, err = l.file.Stat()
	}
	l.dirSynced = false
	return err
}

func (l *Log) loadHead() (head, error) {
	h, err := readHead(l.key)
	if errors.Is(err, errNoKey) {
		h, err = l.createKey()
	}
	if err == nil && (l.signer == nil || l.signerKey != h.key) {
		l.signer, l.signerKey = newSigner(h.key), h.key
	}
	return h, err
}

// createKey waits for the disk, since records that outlived their key would look forged.
func (l *Log) createKey() (head, error) {
	h, err := newHead()
	if err != nil {
		return h, err
	}
	if err := h.writeDurably(l.key); err != nil {
		return h, errors.Join(err, l.key.Truncate(0))
	}
	for dir := l.Dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		_ = syncDir(dir) // one that cannot be opened is not one that was just made
	}
	return h, nil
}

func (l *Log) append(line []byte, h head, size int64) error {
	if size != h.size {
		if err := l.catchUp(&h, size); err != nil {
			return err
		}
	}
	if h.size >= cmp.Or(l.SegmentSize, 32<<20) && h.seq >= h.first {
		if err := l.rotate(&h); err != nil {
			return err
		}
	}
	end := h.size
	_, err := l.file.WriteAt(l.signer.seal(line, &h), end)
	if err == nil {
		err = h.write(l.key)
	}
	if err != nil {
		_ = l.file.Truncate(end) // failing that, the next writer tidies up
	}
	return err
}

// sync leaves out the key file: a head that is behind the log catches up.
func (l *Log) sync() error {
	err := l.file.Sync()
	if err == nil && !l.dirSynced {
		err = syncDir(l.Dir)
		l.dirSynced = err == nil
	}
	return err
}

func (l *Log) path(name string) string { return filepath.Join(l.Dir, name) }

func (l *Log) deadline() time.Time { return time.Now().Add(cmp.Or(l.Patience, 2*time.Second)) }

// access is how a file is opened and locked.
type access bool

const (
	shared    access = false // to read
	exclusive access = true  // to write, creating it if need be
)

// lock polls, because a blocking lock cannot be given up on.
func lock(file *os.File, how access, deadline time.Time) error {
	for pause := 50 * time.Microsecond; ; pause = min(2*pause, 2*time.Millisecond) {
		if taken, err := tryLock(file, how); taken || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return errLocked
		}
		time.Sleep(pause)
	}
}

// problem is a failure with a remedy of its own.
type problem string

func (p problem) Error() string { return string(p) }

const (
	errNoDir      problem = "there is no home directory to keep it in"
	errLocked     problem = "another process keeps " + keyName + " locked"
	errNoKey      problem = keyName + " is missing or empty"
	errDamagedKey problem = keyName + " is damaged"
)

// StartAfresh is the remedy for a log that can never verify again.
const StartAfresh = "to start a new log, move the audit.* files to another directory, and keep them as evidence"

func (l *Log) failure(err error) error {
	if err == nil {
		return nil
	}
	failure := policy.Errorf(policy.AuditUnavailable, "cannot use the audit log in %q: %v", l.Dir, err)
	switch {
	case errors.Is(err, errLocked):
		return failure.Hint("resume or end the zuno process that is stopped (state T in `ps`)")
	case errors.Is(err, errNoDir):
		return failure.Hint("set HOME, or ZUNO_STATE_DIR, to the absolute path of a writable directory")
	case errors.Is(err, errDamagedKey):
		return failure.Hint(StartAfresh)
	}
	return failure.Hint("make that directory writable, with free space, or set ZUNO_STATE_DIR to one that is")
}
