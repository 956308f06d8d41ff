package wire

import (
	"encoding/binary"
	"io"
)

// On Windows the wire is the supervisor's stdin and stdout, and it serves one
// command: a [Job], then [Start], answered by [Exited] or [Failed].

// Job is what a command gets besides its [Start].
type Job struct {
	// Stdio are handles that have been duplicated into the supervisor.
	Stdio        [3]uint64
	Memory, PIDs int64
	// Warm lets what the command leaves behind run on, until the wire closes.
	Warm bool
}

// WriteStart sends a command.
func WriteStart(pipe io.Writer, job Job, start *Start) error {
	if err := binary.Write(pipe, binary.LittleEndian, job); err != nil {
		return err
	}
	return Write(pipe, start)
}

// ReadStart receives what [WriteStart] sent.
func ReadStart(pipe io.Reader) (job Job, start *Start, err error) {
	if err := binary.Read(pipe, binary.LittleEndian, &job); err != nil {
		return job, nil, err
	}
	message, err := Read(pipe)
	start, ok := message.(*Start)
	if err == nil && !ok {
		err = errMalformed
	}
	return job, start, err
}

// Write sends one message.
func Write(pipe io.Writer, m Message) error {
	_, err := pipe.Write(encode(m))
	return err
}

// Read receives one message.
func Read(pipe io.Reader) (Message, error) {
	var size uint32
	if err := binary.Read(pipe, binary.LittleEndian, &size); err != nil {
		return nil, err
	}
	if size > maxFrame {
		return nil, errMalformed
	}
	body := make([]byte, size)
	if _, err := io.ReadFull(pipe, body); err != nil {
		return nil, err
	}
	return decode(body)
}
