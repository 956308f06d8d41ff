package cgroup

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	root = "/sys/fs/cgroup"
	// A cgroup that holds processes cannot pass controllers on, so those of
	// Zuno's own move into a leaf of this name.
	callersLeaf = "zuno-callers"
	// attempts bounds each step that another process can undo.
	attempts = 5
)

// Controller is a resource that a cgroup can bound.
type Controller string

// The controllers that Zuno uses.
const (
	Memory Controller = "memory"
	PIDs   Controller = "pids"
)

// dir is the path of a cgroup.
type dir string

func (d dir) child(name string) dir { return dir(filepath.Join(string(d), name)) }

// words returns the fields of a control file, or none if it is missing.
func (d dir) words(file string) []string {
	content, _ := os.ReadFile(string(d.child(file)))
	return strings.Fields(string(content))
}

func (d dir) has(file string) bool { return unix.Access(string(d.child(file)), unix.F_OK) == nil }

func (d dir) write(file, value string) error {
	control, err := os.OpenFile(string(d.child(file)), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = control.WriteString(value)
	return errors.Join(err, control.Close())
}

// Check says why this process cannot use these controllers, even after
// [Delegate], or returns nil. It changes nothing.
func Check(controllers ...Controller) error {
	_, err := loginToLeave(controllers)
	return err
}

// Has reports whether [Create] could use a controller now.
func Has(controller Controller) bool {
	_, err := findParent(controller)
	return err == nil
}

// findParent returns the cgroup under which trees get theirs.
func findParent(controllers ...Controller) (dir, error) {
	var volume unix.Statfs_t
	if unix.Statfs(root, &volume) != nil || volume.Type != unix.CGROUP2_SUPER_MAGIC {
		return "", errors.New(root + " is not cgroup v2")
	}
	parent, err := ownCgroup()
	if err != nil {
		return "", err
	}
	if filepath.Base(string(parent)) == callersLeaf && !parent.isLimited() {
		parent = parent.child("..")
	}
	for _, name := range [...]string{".", "cgroup.procs", "cgroup.subtree_control"} {
		if err := unix.Access(string(parent.child(name)), unix.W_OK); err != nil {
			return "", fmt.Errorf("the cgroup %s is not delegated to this user: %w", parent, err)
		}
	}
	if err := parent.offers(controllers); err != nil {
		return "", err
	}
	if parent.belongsToSystemd() {
		return "", fmt.Errorf("systemd has not delegated the cgroup %s", parent)
	}
	return parent, nil
}

func (d dir) offers(controllers []Controller) error {
	for _, controller := range controllers {
		if !slices.Contains(d.words("cgroup.controllers"), string(controller)) {
			return fmt.Errorf("the cgroup %s has no %s controller", d, controller)
		}
	}
	return nil
}

// ownCgroup returns this process's cgroup. In a container, the path that the kernel
// gives may lead to another, hence the look at its members.
func ownCgroup() (dir, error) {
	for range attempts { // another Zuno may just be moving this process
		membership, _ := os.ReadFile("/proc/self/cgroup")
		_, path, _ := strings.Cut("\n"+string(membership), "\n0::")
		d := dir(root).child(strings.TrimSuffix(path, "\n"))
		if slices.Contains(d.words("cgroup.procs"), strconv.Itoa(os.Getpid())) {
			return d, nil
		}
	}
	return "", errors.New("this process's cgroup is not visible in " + root)
}

// isLimited reports whether a sibling of d would escape a limit.
func (d dir) isLimited() bool {
	for _, limit := range inheritedLimits {
		if d.limit(limit.file) != math.MaxUint64 {
			return true
		}
	}
	return false
}

// enableForChildren makes controllers available to d's children.
func (d dir) enableForChildren(controllers []Controller) (err error) {
	var change string
	for _, controller := range controllers {
		if !slices.Contains(d.words("cgroup.subtree_control"), string(controller)) {
			change += " +" + string(controller)
		}
	}
	if change == "" {
		return nil
	}
	for range attempts { // a process may fork while the others move
		if err = d.moveProcessesToLeaf(); err == nil {
			err = d.write("cgroup.subtree_control", change)
		}
		if !errors.Is(err, unix.EBUSY) {
			break
		}
	}
	return err
}

// moveProcessesToLeaf moves d's processes into its leaf, where d's limits still bind them.
func (d dir) moveProcessesToLeaf() error {
	if !d.has("cgroup.type") {
		return nil // the machine's root cgroup may keep them
	}
	leaf := d.child(callersLeaf)
	if err := os.MkdirAll(string(leaf), 0o755); err != nil {
		return err
	}
	for _, pid := range d.words("cgroup.procs") {
		if err := leaf.write("cgroup.procs", pid); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	if len(d.words("cgroup.procs")) > 0 {
		return fmt.Errorf("move the processes of %s: %w", d, unix.EBUSY)
	}
	return nil
}

// Mounts lists the places where cgroup v2 can be reached.
func Mounts() ([]string, error) {
	table, err := os.ReadFile("/proc/self/mounts")
	var mounts []string
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(line, " "); len(fields) > 2 && fields[2] == "cgroup2" {
			path := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(fields[1])
			if dir(path).has("cgroup.procs") {
				mounts = append(mounts, path)
			}
		}
	}
	return mounts, err
}
