package broker

import (
	"os"
	"strconv"
	"strings"
)

// holder is a process's descriptor.
type holder struct{ process, fd int }

// findListener takes the socket that listens at an abstract address, if a process
// of the sandbox has it. Each kind of socket has its own set of names.
func (b *Broker) findListener(at address, kind int) (socket, bool) {
	take := func(from holder) (socket, bool) {
		s, err := b.threads.take(from.process, from.fd)
		if err != nil {
			return s, false
		}
		if s.name() != at || s.kind() != kind || !s.isListening() {
			s.close()
			return s, false
		}
		b.lastHolder = from
		return s, true
	}
	if s, ok := take(b.lastHolder); ok {
		return s, true
	}
	if knock(kind, at) != nil {
		return socket{}, false
	}
	for _, process := range numbersIn("/proc") {
		if process == os.Getpid() {
			continue
		}
		dir := "/proc/" + strconv.Itoa(process) + "/fd/"
		for _, fd := range numbersIn(dir) {
			if target, _ := os.Readlink(dir + strconv.Itoa(fd)); !strings.HasPrefix(target, "socket:") {
				continue
			}
			if s, ok := take(holder{process, fd}); ok {
				return s, true
			}
		}
	}
	return socket{}, false
}

func numbersIn(dir string) (numbers []int) {
	entries, _ := os.ReadDir(dir) // a process may have gone
	for _, entry := range entries {
		if number, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
