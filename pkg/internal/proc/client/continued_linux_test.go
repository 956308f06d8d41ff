package client

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
)

// answering is a supervisor that answers each question about a stop with the next of its turns.
type answering struct {
	Supervisor
	events chan wire.Message
	turns  []func(question *wire.Stopped) []wire.Message
}

func (a *answering) Send(m wire.Message) {
	for _, event := range a.turns[0](m.(*wire.Stopped)) {
		a.events <- event
	}
	a.turns = a.turns[1:]
}

func TestOnlyAFreshAnswerStopsTheJob(t *testing.T) {
	type turn = func(*wire.Stopped) []wire.Message
	end := new(wire.Exited)
	var (
		stopped   = func(q *wire.Stopped) []wire.Message { return []wire.Message{q, end} }
		running   = func(*wire.Stopped) []wire.Message { return []wire.Message{end} }
		overtaken = func(q *wire.Stopped) []wire.Message { return []wire.Message{new(wire.Stopped), q} }
		refused   = func(q *wire.Stopped) []wire.Message { return []wire.Message{new(wire.Refused), q} }
		continued = func(q *wire.Stopped) []wire.Message {
			if err := unix.Kill(os.Getpid(), unix.SIGCONT); err != nil {
				t.Error(err)
			}
			return []wire.Message{q}
		}
	)
	for name, c := range map[string]struct {
		turns []turn
		stops int
	}{
		"still stopped":                {[]turn{stopped}, 1},
		"continued meanwhile":          {[]turn{continued, running}, 0},
		"continued, and stopped again": {[]turn{continued, stopped}, 1},
		"an earlier question's answer": {[]turn{overtaken, running}, 0},
		"other news first":             {[]turn{refused, stopped}, 1},
	} {
		supervisor, stops := &answering{events: make(chan wire.Message, 8), turns: c.turns}, 0
		supervisor.events <- new(wire.Stopped)
		_, err := (&Process{supervisor: supervisor, events: supervisor.events}).Wait(func() { stops++ })
		if err != nil || stops != c.stops || len(supervisor.turns) > 0 {
			t.Errorf("%s: %d stops, want %d; %d questions too few; %v", name, stops, c.stops, len(supervisor.turns), err)
		}
	}
}
