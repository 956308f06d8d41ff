package box

import (
	"cmp"
	"errors"
	"io"
	"os"
	"reflect"
	"slices"
	"sync/atomic"

	"zuno/pkg/internal/sys/poller"
	"zuno/pkg/policy"
)

// streams connects a command's three descriptors to its reader and writers.
type streams struct {
	child     [3]*os.File
	lent      []*os.File // opened for the command, and closed once it has them
	copiers   []copier
	needsPipe func(file *os.File, isInput bool) bool
	// lasting has a file go on getting what background processes write.
	lasting bool
}

// copier moves bytes through one pipe.
type copier interface {
	run()
	// finish is called when the command has ended.
	finish() error
	discard()
}

// needsPipe reports whether a command must not be handed file as it is. A warm
// sandbox's rules are fixed, so it could not reopen every regular file that came later.
func (in *instance) needsPipe(file *os.File, isInput bool) bool {
	if !in.policy.Confined() {
		return false
	}
	l := cmp.Or(in.latest.Load(), in.layout)
	if in.options.Warm && !slices.Contains(in.reopenable[:], file) {
		if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
			return false
		}
		if !canReopen(file, isInput, l) {
			return true
		}
	}
	return isInput && exposedAsInput(file, l)
}

func openStreams(o *Options, in *instance) (*streams, error) {
	s := &streams{needsPipe: in.needsPipe, lasting: o.Caller != nil}
	err := errors.Join(s.input(o.Stdin), s.output(1, o.Stdout))
	if o.mergesOutput() {
		s.child[2] = s.child[1]
	} else {
		err = errors.Join(err, s.output(2, o.Stderr))
	}
	given := o.files()
	for slot, name := range [...]string{"stdin", "stdout", "stderr"} {
		if err != nil {
			break
		}
		if s.child[slot] != given[slot] {
			continue
		}
		var info os.FileInfo
		if info, err = s.child[slot].Stat(); err == nil && info.IsDir() && in.policy.Confined() {
			err = policy.Errorf(policy.InvalidCommand, "%s is a directory, through which the command could reach the whole host", name).
				Hint("redirect a file, a pipe or /dev/null")
		}
	}
	if err != nil {
		s.discard()
		return nil, err
	}
	return s, nil
}

func (o *Options) mergesOutput() bool {
	return o.Stderr != nil && reflect.ValueOf(o.Stderr).Comparable() && o.Stderr == o.Stdout
}

func (s *streams) lend(slot int, file *os.File) {
	s.child[slot], s.lent = file, append(s.lent, file)
}

func (s *streams) null(slot int) (err error) {
	s.child[slot], err = nullDevice()
	return err
}

var openedNull atomic.Pointer[os.File]

// nullDevice is opened once, for every command of this process.
func nullDevice() (*os.File, error) {
	if null := openedNull.Load(); null != nil {
		return null, nil
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err == nil && !openedNull.CompareAndSwap(nil, null) {
		closeFiles(null)
	}
	return openedNull.Load(), err
}

func (s *streams) input(source io.Reader) error {
	file, isFile := source.(*os.File)
	switch {
	case source == nil:
		return s.null(0)
	case isFile && !s.needsPipe(file, true):
		s.child[0] = file
		return nil
	}
	readEnd, writeEnd, err := poller.Pipe()
	if err != nil {
		return err
	}
	if isFile {
		s.child[0] = readEnd
		s.copiers = append(s.copiers, &fileFeeder{file: file, readEnd: readEnd, writeEnd: writeEnd, done: make(chan struct{})})
	} else {
		s.lend(0, readEnd)
		s.copiers = append(s.copiers, &feeder{source: &watchedReader{source: source}, pipe: writeEnd})
	}
	return nil
}

func (s *streams) output(slot int, sink io.Writer) error {
	if sink == nil {
		return s.null(slot)
	}
	file, isFile := sink.(*os.File)
	if isFile && !s.needsPipe(file, false) {
		s.child[slot] = file
		return nil
	}
	readEnd, writeEnd, err := outputPipe()
	if err != nil {
		return err
	}
	s.lend(slot, writeEnd)
	d := &drainer{pipe: readEnd, sink: sink, done: make(chan error, 1)}
	if s.copiers = append(s.copiers, d); isFile && s.lasting {
		d.late, err = duplicate(int(file.Fd()))
	}
	return err
}

func (s *streams) start() {
	closeFiles(s.lent...)
	for _, c := range s.copiers {
		go c.run()
	}
}

func (s *streams) finish() (err error) {
	for _, c := range s.copiers {
		err = errors.Join(err, c.finish())
	}
	return err
}

func (s *streams) discard() {
	closeFiles(s.lent...)
	for _, c := range s.copiers {
		c.discard()
	}
}

// closeFiles is for pipes and the null device, where closing loses nothing.
func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
