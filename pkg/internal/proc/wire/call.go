package wire

import (
	"syscall"
	"time"
)

// Call asks the holder of a named sandbox to run a command. It carries the caller's
// mount namespace, its stdio, its Pipes, and a terminal if it has one.
//
// The caller follows it with [Ready], once it can pass signals on, and then with any
// [Signal]. It gets [Stopped] for each stop, and [Report]s. A holder that cannot read
// a Call, or has another version, hangs up.
type Call struct {
	Version string
	// Args are the argv. If Shell is set, they are a script and its parameters.
	Args           []string
	Shell          string
	Login, Errexit bool

	Dir      string
	Env      []string
	Heritage Heritage
	Timeout  time.Duration

	GitWrite, Redact, Explain bool

	// Pipes holds the rising numbers at which the command gets those descriptors.
	Pipes []int
	// Terminal means that the last descriptor is a new pseudo-terminal. Bit N of
	// OnTerminal has it take the place of descriptor N.
	Terminal   bool
	OnTerminal uint8
}

// Heritage is what a child of the caller would inherit.
type Heritage struct {
	IsSet bool
	Umask int
	// OpenFiles is the soft limit.
	OpenFiles  uint64
	Ignored    []syscall.Signal
	Scheduling Scheduling
}

// Scheduling is what nice, chrt, ionice and taskset set, in the kernel's numbers.
type Scheduling struct {
	Nice, Policy, IO int
	// CPUs is a mask.
	CPUs string
}

// Report has lines for the caller's stderr. The last one says how the command ended.
type Report struct {
	Text   string
	Last   bool
	Code   int
	Signal syscall.Signal
}

func (*Call) kind() kind   { return kindCall }
func (*Report) kind() kind { return kindReport }

func (m *Call) code(c *codec) {
	text(c, &m.Version)
	list(c, &m.Args, text)
	text(c, &m.Shell)
	text(c, &m.Dir)
	list(c, &m.Env, text)
	m.Heritage.code(c)
	number(c, &m.Timeout)
	list(c, &m.Pipes, number)
	number(c, &m.OnTerminal)
	for _, set := range [...]*bool{&m.Login, &m.Errexit, &m.GitWrite, &m.Redact, &m.Explain, &m.Terminal} {
		flag(c, set)
	}
}

func (m *Report) code(c *codec) {
	text(c, &m.Text)
	flag(c, &m.Last)
	number(c, &m.Code)
	number(c, &m.Signal)
}

func (h *Heritage) code(c *codec) {
	flag(c, &h.IsSet)
	number(c, &h.Umask)
	number(c, &h.OpenFiles)
	list(c, &h.Ignored, number)
	number(c, &h.Scheduling.Nice)
	number(c, &h.Scheduling.Policy)
	number(c, &h.Scheduling.IO)
	text(c, &h.Scheduling.CPUs)
}
