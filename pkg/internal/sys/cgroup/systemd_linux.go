package cgroup

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// These are never looked up in PATH, where a command may have left its own.
const (
	busctl    = "/usr/bin/busctl"
	systemctl = "/usr/bin/systemctl"
)

// scopeTimeout bounds the wait for systemd to move this process.
const scopeTimeout = 10 * time.Second

// A manager is an instance of systemd, named by the option that selects it.
type manager string

const (
	systemManager manager = "--system"
	userManager   manager = "--user"
)

func runtimeDir() string { return "/run/user/" + strconv.Itoa(os.Getuid()) }

// run returns the output of one of systemd's programs. It does without os/exec,
// which would slow the start of the supervisor, where this package is linked too.
func (m manager) run(program string, args ...string) (string, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer reader.Close()
	process, err := os.StartProcess(program, append([]string{program, string(m)}, args...),
		&os.ProcAttr{Env: []string{"XDG_RUNTIME_DIR=" + runtimeDir()}, Files: []*os.File{reader, writer, writer}})
	if _ = writer.Close(); err != nil {
		return "", err
	}
	output, _ := io.ReadAll(reader) // the status says whether it is whole
	text := strings.TrimSpace(string(output))
	state, err := process.Wait()
	if err == nil && !state.Success() {
		err = fmt.Errorf("%s: %s", filepath.Base(program), text)
	}
	return text, err
}

func hasSystemd() bool { return unix.Access("/run/systemd/system", unix.F_OK) == nil }

// levels are the names from the root down to d.
func (d dir) levels() []string { return strings.Split(strings.TrimPrefix(string(d), root+"/"), "/") }

// unit names the innermost scope or service that d is part of, or is "".
func (d dir) unit() (string, manager) {
	name, owner := "", systemManager
	for _, level := range d.levels() {
		if strings.HasSuffix(level, ".scope") || strings.HasSuffix(level, ".service") {
			if strings.HasPrefix(name, "user@") {
				owner = userManager
			}
			name = level
		}
	}
	return name, owner
}

// belongsToSystemd is true of a unit that can be written to but was not handed
// over, such as a terminal's scope. systemd may take its controllers away at
// any time, and the limits with them.
func (d dir) belongsToSystemd() bool {
	if !hasSystemd() {
		return false
	}
	for _, mark := range [...]string{"user.delegate", "trusted.delegate"} {
		if _, err := unix.Getxattr(string(d), mark, nil); err == nil {
			return false
		}
	}
	// A user's manager leaves no mark, and nor does the system's before version 251.
	unit, owner := d.unit()
	if unit == "" {
		return true
	}
	delegated, _ := owner.run(systemctl, "show", "--value", "--property=Delegate", "--", unit)
	return delegated != "yes"
}

// entering lets one goroutine at a time ask for a scope.
var entering sync.Mutex

// A login is a cgroup of a person's session, or of a program that they started there.
type login struct {
	dir
	// slice is that person's, such as user-1000.slice.
	slice   string
	manager manager
}

// findLogin returns this process's login, if a manager would give it a scope with
// these controllers. Outside a login there is neither that nor an error: a
// service's cgroup may carry restrictions that a scope would not.
func findLogin(controllers []Controller) (*login, error) {
	own, _ := ownCgroup() // without one there are no levels
	levels, uid := own.levels(), strconv.Itoa(os.Getuid())
	if len(levels) < 3 || levels[0] != "user.slice" || !hasSystemd() {
		return nil, nil
	}
	found, top, bus := &login{own, levels[1], systemManager}, dir(root), "/run/dbus/system_bus_socket"
	if uid != "0" {
		if found.slice != "user-"+uid+".slice" {
			return nil, errors.New("this session is another user's, as after su or sudo")
		}
		found.manager, top, bus = userManager, top.child("user.slice/"+found.slice+"/user@"+uid+".service"), runtimeDir()+"/bus"
	}
	if err := errors.Join(unix.Access(busctl, unix.X_OK), unix.Access(bus, unix.W_OK)); err != nil {
		return nil, fmt.Errorf("asking systemd for a cgroup takes %s and the bus %s (Debian's package dbus-user-session)", busctl, bus)
	}
	return found, top.offers(controllers)
}

// Delegate moves this process to a cgroup that [Create] can use, if it has none
// and is part of a systemd login. Call it before starting the process that will
// fork into the group: the kernel lets only root do that from a login session.
func Delegate(controllers ...Controller) error {
	entering.Lock()
	defer entering.Unlock()
	from, err := loginToLeave(controllers)
	if from == nil || err != nil {
		return err
	}
	name := "zuno-" + strconv.FormatUint(rand.Uint64(), 36) + ".scope"
	properties := from.scopeProperties()
	call := []string{
		"call", "--", "org.freedesktop.systemd1", "/org/freedesktop/systemd1", "org.freedesktop.systemd1.Manager",
		"StartTransientUnit", "ssa(sv)a(sa(sv))", name, "fail", strconv.Itoa(len(properties)),
	}
	if _, err := from.manager.run(busctl, slices.Concat(call, slices.Concat(properties...), []string{"0"})...); err != nil {
		return fmt.Errorf("systemd made no scope: %w", err)
	}
	for deadline := time.Now().Add(scopeTimeout); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if own, _ := ownCgroup(); filepath.Base(string(own)) == name {
			// The mark spares each later look a call of systemctl.
			_ = unix.Setxattr(string(own), "user.delegate", []byte("1"), 0)
			return nil
		}
	}
	return fmt.Errorf("systemd did not start %s within %v; its journal may say why", name, scopeTimeout)
}

// loginToLeave is nil, with no error, if this process's cgroup will do as it is.
func loginToLeave(controllers []Controller) (*login, error) {
	_, unusable := findParent(controllers...)
	if unusable == nil {
		return nil, nil
	}
	found, err := findLogin(controllers)
	if found == nil && err == nil {
		return nil, unusable
	}
	return found, err
}

// scopeProperties describe a scope for this process, each as busctl spells it.
func (l *login) scopeProperties() [][]string {
	properties := [][]string{
		{"PIDs", "au", "1", strconv.Itoa(os.Getpid())},
		{"Delegate", "b", "true"},
		{"CollectMode", "s", "inactive-or-failed"},
	}
	if l.manager == systemManager {
		properties = append(properties, []string{"Slice", "s", l.slice})
	}
	if unit, owner := l.unit(); owner == l.manager { // to stop that unit still stops Zuno
		properties = append(properties, []string{"PartOf", "as", "1", unit})
	}
	for _, limit := range inheritedLimits {
		if least := l.tightest(limit.file); least != math.MaxUint64 {
			properties = append(properties, []string{limit.property, "t", strconv.FormatUint(least, 10)})
		}
	}
	return properties
}

// inheritedLimits go on binding Zuno when it changes cgroup.
var inheritedLimits = [...]struct{ file, property string }{
	{"memory.max", "MemoryMax"},
	{"memory.high", "MemoryHigh"},
	{"memory.swap.max", "MemorySwapMax"},
	{"pids.max", "TasksMax"},
	{"cpu.max", "CPUQuotaPerSecUSec"},
}

// tightest is the least limit of one kind on d and the cgroups above it.
func (d dir) tightest(file string) uint64 {
	least := uint64(math.MaxUint64)
	for ; len(d) > len(root); d = d.child("..") {
		least = min(least, d.limit(file))
	}
	return least
}

// limit is the greatest uint64 if there is none. A quota is in microseconds a second.
func (d dir) limit(file string) uint64 {
	var value, period uint64
	switch count, _ := fmt.Sscan(strings.Join(d.words(file), " "), &value, &period); count {
	case 0:
		return math.MaxUint64
	case 1:
		return value
	default:
		return value * 1e6 / period
	}
}
