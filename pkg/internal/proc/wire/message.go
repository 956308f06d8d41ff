// Package wire is the protocol between Zuno and the supervisor that starts its
// commands: PID 1 of a sandbox, or zuno-guard.
//
// The two share a socket pair. Zuno sends [Setup] and gets [Ready]; then any
// number of [Start] messages are each answered by one [Exited] or [Failed].
// When the socket closes, the supervisor ends every process and exits.
//
// A named sandbox's callers use the same frames: see [Call].
package wire

import (
	"syscall"
	"time"

	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/policy"
)

// Protocol changes with the layout of any message.
const Protocol = "9"

// Message is one of the types that blank makes.
type Message interface {
	kind() kind
	// code reads or writes the fields, so that both directions agree.
	code(*codec)
}

type kind uint8

const (
	kindSetup kind = iota + 1
	kindReady
	kindStart
	kindSignal
	kindCancel
	kindStopped
	kindExited
	kindFailed
	kindSocket
	kindIdle
	kindRefused
	kindCall
	kindReport
)

func blank(k kind) Message {
	switch k {
	case kindSetup:
		return new(Setup)
	case kindReady:
		return new(Ready)
	case kindStart:
		return new(Start)
	case kindSignal:
		return new(Signal)
	case kindCancel:
		return new(Cancel)
	case kindStopped:
		return new(Stopped)
	case kindExited:
		return new(Exited)
	case kindFailed:
		return new(Failed)
	case kindSocket:
		return new(Socket)
	case kindIdle:
		return new(Idle)
	case kindRefused:
		return new(Refused)
	case kindCall:
		return new(Call)
	case kindReport:
		return new(Report)
	}
	return nil
}

// ID names a command. Zero stands for the supervisor itself.
type ID uint64

// Everything is for a [Cancel] of every process, also those that commands have left behind.
const Everything ID = 0

// Setup is the first message. If LandlockABI is not zero, it carries a ruleset.
type Setup struct {
	// SharedGroup means that the supervisor is in its caller's process group,
	// on a terminal.
	SharedGroup bool
	// Warm means that there may be more than one command.
	Warm        bool
	Network     policy.Network
	Ptrace      policy.Ptrace
	LandlockABI int
	// Draft means that the workspace is an overlay. The message's last descriptor is its lock.
	Draft bool
	// WritableProc means that /proc was left writable.
	WritableProc bool
	// ProcessRlimit has PID 1 hold commands to PIDs processes, or if that is
	// zero, to the default cap.
	ProcessRlimit bool
	PIDs          int64
	// Listen holds ports of the sandbox's 127.0.0.1. Ready carries a listener for
	// each, and then, if Publishes is set, a line that answers [Socket].
	Listen    []uint16
	Publishes bool
	// Mounts is what the launcher was asked for, for PID 1 to confirm.
	Mounts []Mount
	// Launcher, on macOS, is the argv that confines each command. It ends with the
	// helper that takes the [Start] message inside, and becomes the command.
	Launcher []string
	// Scratch, on macOS, is a directory to remove after the last process.
	Scratch string
}

// Mount is one entry of the sandbox's view. Device and Inode are the host's.
type Mount struct {
	Kind          mount.Kind
	Path          string
	Device, Inode uint64
	// Overlay marks a draft's own mount, and InDraft each whose file is the draft's.
	Overlay, InDraft bool
	// Size is that of a file that Zuno made.
	Size int64
}

// Ready says that the supervisor will take commands.
type Ready struct{}

// Socket asks for a TCP socket in the sandbox's network. It comes back with one.
type Socket struct{ Family int }

// Start runs a command. It carries its descriptors, from stdin on.
type Start struct {
	ID             ID
	Args, Env      []string
	Dir            string
	Timeout, Grace time.Duration
	// Foreground keeps the command in the supervisor's process group.
	Foreground bool
	// Pipes holds the rising numbers at which the command gets the last of those descriptors.
	Pipes []int
	// InCgroup means that one more descriptor follows: the cgroup to start in.
	InCgroup bool
	// TakeTerminal gives a foreground command a group of its own, in front on
	// the terminal that is its stdin.
	TakeTerminal bool
	// Watched asks for a [Refused] message.
	Watched bool
	// OwnTerminal means that one more descriptor follows the pipes: a terminal that
	// no session has, for the command to run on.
	OwnTerminal bool
	// Heritage, if it is set, takes the place of the supervisor's own.
	Heritage Heritage
}

// NotFound is the error for a program that does not exist.
func (m *Start) NotFound() error {
	return policy.Errorf(policy.CommandNotFound, "%s: command not found", m.Args[0]).
		Hint("check the name and PATH, and use -c for shell syntax; if confined, a program in your home or /tmp may need --read")
}

// Signal passes a signal on to a command.
type Signal struct {
	ID     ID
	Signal syscall.Signal
}

// Cancel ends a command's whole tree.
type Cancel struct{ ID ID }

// Stopped reports a stopped foreground command. The report may be stale by the
// time it is read, so Zuno sends it back as a Question, numbered from 1, and gets
// that again if the command is still stopped.
type Stopped struct {
	ID       ID
	Question int
}

// Idle says that a warm supervisor has no process left, and how many [Start] messages it has had.
type Idle struct{ Starts int }

// Exited reports the end of a command.
type Exited struct {
	ID       ID
	Code     int
	Signal   syscall.Signal
	TimedOut bool
	// Breaches describes the limits that it ran into. Zuno's end adds them.
	Breaches []string

	// Refusals are the latest that it met, whatever its exit code.
	Refusals []Refusal
}

// Failed says that a command, or the set-up, could not start.
type Failed struct {
	ID  ID
	Err policy.Error
}

func (*Setup) kind() kind   { return kindSetup }
func (*Ready) kind() kind   { return kindReady }
func (*Start) kind() kind   { return kindStart }
func (*Signal) kind() kind  { return kindSignal }
func (*Cancel) kind() kind  { return kindCancel }
func (*Stopped) kind() kind { return kindStopped }
func (*Exited) kind() kind  { return kindExited }
func (*Failed) kind() kind  { return kindFailed }
func (*Socket) kind() kind  { return kindSocket }
func (*Idle) kind() kind    { return kindIdle }

func (m *Setup) code(c *codec) {
	flag(c, &m.SharedGroup)
	flag(c, &m.Warm)
	number(c, &m.Network)
	number(c, &m.Ptrace)
	number(c, &m.LandlockABI)
	flag(c, &m.WritableProc)
	flag(c, &m.Draft)
	flag(c, &m.ProcessRlimit)
	number(c, &m.PIDs)
	list(c, &m.Listen, number)
	flag(c, &m.Publishes)
	list(c, &m.Launcher, text)
	text(c, &m.Scratch)
	list(c, &m.Mounts, func(c *codec, m *Mount) {
		number(c, &m.Kind)
		text(c, &m.Path)
		number(c, &m.Device)
		number(c, &m.Inode)
		number(c, &m.Size)
		flag(c, &m.Overlay)
		flag(c, &m.InDraft)
	})
}

func (*Ready) code(*codec) {}

func (m *Socket) code(c *codec) { number(c, &m.Family) }

func (m *Start) code(c *codec) {
	number(c, &m.ID)
	list(c, &m.Args, text)
	list(c, &m.Env, text)
	text(c, &m.Dir)
	number(c, &m.Timeout)
	number(c, &m.Grace)
	flag(c, &m.Foreground)
	list(c, &m.Pipes, number)
	flag(c, &m.InCgroup)
	flag(c, &m.TakeTerminal)
	flag(c, &m.Watched)
	flag(c, &m.OwnTerminal)
	m.Heritage.code(c)
}

func (m *Signal) code(c *codec) {
	number(c, &m.ID)
	number(c, &m.Signal)
}

func (m *Idle) code(c *codec) { number(c, &m.Starts) }

func (m *Cancel) code(c *codec) { number(c, &m.ID) }

func (m *Stopped) code(c *codec) {
	number(c, &m.ID)
	number(c, &m.Question)
}

func (m *Exited) code(c *codec) {
	number(c, &m.ID)
	number(c, &m.Code)
	number(c, &m.Signal)
	flag(c, &m.TimedOut)
	list(c, &m.Refusals, codeRefusal)
}

func (m *Failed) code(c *codec) {
	number(c, &m.ID)
	text(c, &m.Err.Code)
	text(c, &m.Err.Detail)
	list(c, &m.Err.Hints, text)
}
