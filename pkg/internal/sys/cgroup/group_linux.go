package cgroup

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	namePrefix = "zuno-run-"
	// removeTimeout bounds the wait for killed processes to leave.
	removeTimeout = 2 * time.Second
)

// Group is the cgroup of one tree.
type Group struct {
	// Dir is the open cgroup, to start processes in. The lock on it tells a
	// group in use from one whose owner was killed.
	Dir *os.File
}

// Create makes a group that holds at most so many bytes and processes. Zero is
// no limit.
func Create(memory, pids int64) (*Group, error) {
	var controllers []Controller
	if memory > 0 {
		controllers = append(controllers, Memory)
	}
	if pids > 0 {
		controllers = append(controllers, PIDs)
	}
	parent, err := findParent(controllers...)
	if err == nil {
		err = parent.enableForChildren(controllers)
	}
	if err != nil {
		return nil, err
	}
	parent.removeStale()
	var group *Group
	for range attempts { // until it is locked, another Zuno may remove it as stale
		path := parent.child(namePrefix + strconv.FormatUint(rand.Uint64(), 36))
		if err := os.Mkdir(string(path), 0o755); err != nil {
			return nil, err
		}
		if group, err = claim(path); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if err := errors.Join(group.limitMemory(memory), group.limitPIDs(pids), group.tryEntering()); err != nil {
		group.Remove()
		return nil, err
	}
	return group, nil
}

func claim(path dir) (*Group, error) {
	file, err := os.Open(string(path))
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		_, err = os.Stat(string(path))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Group{file}, nil
}

func (g *Group) path() dir { return dir(g.Dir.Name()) }

func (g *Group) limitMemory(bytes int64) error {
	if bytes == 0 {
		return nil
	}
	noSwap := g.path().write("memory.swap.max", "0")
	var system unix.Sysinfo_t
	if errors.Is(noSwap, os.ErrNotExist) && unix.Sysinfo(&system) == nil && system.Totalswap == 0 {
		noSwap = nil
	}
	// The whole tree goes at once: a build with one process missing is no use.
	return errors.Join(noSwap, g.path().write("memory.max", strconv.FormatInt(bytes, 10)), g.path().write("memory.oom.group", "1"))
}

func (g *Group) limitPIDs(count int64) error {
	if count == 0 {
		return nil
	}
	return g.path().write("pids.max", strconv.FormatInt(count, 10))
}

// tryEntering forks into the group, and executes nothing. That takes clone3,
// which old kernels lack and some containers filter.
func (g *Group) tryEntering() error {
	_, err := syscall.ForkExec("/dev/null/none", nil, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{UseCgroupFD: true, CgroupFD: int(g.Dir.Fd())}})
	if errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return fmt.Errorf("start a process in a cgroup with clone3: %w", err)
}

// Breaches counts the times that a controller's limit has stopped the tree.
func (g *Group) Breaches(controller Controller) int {
	event := "max"
	if controller == Memory {
		event = "oom" // "max" also counts each time that cache was dropped
	}
	words := g.path().words(string(controller) + ".events")
	at := slices.Index(words, event)
	if at < 0 {
		return 0
	}
	count, _ := strconv.Atoi(words[at+1])
	return count
}

// Remove kills what is left in the group, and removes it. If that fails, a
// later [Create] tries again.
func (g *Group) Remove() {
	for deadline := time.Now().Add(removeTimeout); errors.Is(g.path().remove(), unix.EBUSY) && time.Now().Before(deadline); {
		_ = g.path().write("cgroup.kill", "1") // Linux 5.14 and later
		time.Sleep(time.Millisecond)
	}
	_ = g.Dir.Close()
}

// remove also removes the cgroups that an unconfined command made below d.
func (d dir) remove() error {
	for _, name := range d.children() {
		_ = d.child(name).remove() // d is then busy too
	}
	return unix.Rmdir(string(d))
}

func (d dir) children() (names []string) {
	entries, _ := os.ReadDir(string(d))
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

// removeStale removes the empty groups whose owners were killed.
func (d dir) removeStale() {
	for _, name := range d.children() {
		if !strings.HasPrefix(name, namePrefix) {
			continue
		}
		if stale, err := claim(d.child(name)); err == nil {
			_ = stale.path().remove() // its supervisor may still be ending the tree
			_ = stale.Dir.Close()
		}
	}
}
