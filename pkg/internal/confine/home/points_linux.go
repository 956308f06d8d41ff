package home

import (
	"errors"
	"hash/fnv"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Point is something that a sandbox needs in its private home: a place to mount
// on, or a link.
type Point struct {
	// Name counts from the home.
	Name  string
	IsDir bool
	// Link is the text of a link, or "".
	Link string
}

// The bytes of the list of points that sandboxes lock. A lock ends with its file.
const (
	// gateByte is held, alone, while the home is prepared.
	gateByte = iota
	// openByte is shared by all that use the home. Nothing is cleared away meanwhile.
	openByte
	// looseByte is shared by sandboxes whose commands can move a directory on the
	// way to a point. Each byte after it stands for one set of points that cannot be moved.
	looseByte
)

// patience bounds the wait for another Zuno, which may have been stopped.
const patience = 20 * time.Second

// Prepare makes the points in the private home, and clears away those that no
// sandbox needs any more, so that an empty file does not pass for settings.
//
// Commands write here, perhaps at this moment. So no link is followed, and what
// is in the way is renamed.
func (c *Cache) Prepare(points []Point) error {
	if err := c.enterGate(); err != nil {
		return err
	}
	defer c.LeaveGate()
	_, err := c.prepare(points)
	return err
}

// RunLoose must be called before a command runs in a sandbox that was built after
// [Cache.Prepare].
func (c *Cache) RunLoose() error { return c.await(unix.F_RDLCK, looseByte, 1) }

// PrepareFixed is [Cache.Prepare] for a launcher that follows links as it makes
// mount points. That is safe only if no command can move a point or a directory on
// the way, which holds if every running sandbox has mounts on these very files. If
// not, the error is [ErrInUse].
//
// The caller must mount on each directory that it returns, and call [Cache.LeaveGate]
// when the launcher has finished.
func (c *Cache) PrepareFixed(points []Point) (ways []string, err error) {
	if err := c.enterGate(); err != nil {
		return nil, err
	}
	made, err := c.prepare(points)
	if err != nil {
		return nil, err
	}
	own := looseByte + 1 + int64(made.identity.Sum64()>>2)
	if c.lock(unix.F_WRLCK, looseByte, own-looseByte) != nil || c.lock(unix.F_WRLCK, own+1, 0) != nil {
		return nil, ErrInUse
	}
	// A sandbox that has ended since may have moved something.
	again, err := c.prepare(points)
	if err != nil || again.identity.Sum64() != made.identity.Sum64() {
		return nil, errors.Join(ErrInUse, err)
	}
	c.fixed = own
	return made.ways, c.lock(unix.F_RDLCK, own, 1)
}

// LeaveGate lets other sandboxes be built.
func (c *Cache) LeaveGate() {
	if c.fixed != 0 {
		_, _ = c.lock(unix.F_UNLCK, looseByte, c.fixed-looseByte), c.lock(unix.F_UNLCK, c.fixed+1, 0)
	}
	_ = c.lock(unix.F_UNLCK, gateByte, 1)
}

// LeaveHome gives up every lock on the private home.
func (c *Cache) LeaveHome() { _ = c.lock(unix.F_UNLCK, 0, 0) }

func (c *Cache) enterGate() (err error) {
	if c.points == nil {
		if c.points, err = os.OpenFile(filepath.Join(filepath.Dir(c.Home), pointsName), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600); err != nil {
			return err
		}
	}
	return c.await(unix.F_WRLCK, gateByte, 1)
}

// lock does not wait. A length of 0 has no end.
func (c *Cache) lock(kind int16, start, length int64) error {
	return unix.FcntlFlock(c.points.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Start: start, Len: length})
}

func (c *Cache) await(kind int16, start, length int64) error {
	for begun := time.Now(); time.Since(begun) < patience; time.Sleep(200*time.Microsecond + time.Since(begun)/20) {
		if err := c.lock(kind, start, length); !errors.Is(err, unix.EAGAIN) {
			return err
		}
	}
	return ErrInUse
}

func (c *Cache) prepare(points []Point) (*maker, error) {
	m := &maker{dirs: map[string]int{}, identity: fnv.New64a()}
	defer m.close()
	top, err := unix.Open(c.Home, directoryOnly, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: c.Home, Err: err}
	}
	m.dirs["."] = top
	if err := c.list(m, points); err != nil {
		return nil, err
	}
	for _, point := range points {
		if err := m.make(point); err != nil {
			return nil, &os.PathError{Op: "prepare", Path: filepath.Join(c.Home, point.Name), Err: err}
		}
	}
	return m, nil
}

// list adds to the list of points before they are made. If no other sandbox has
// the home open, it first clears away the others.
func (c *Cache) list(m *maker, points []Point) error {
	text, err := io.ReadAll(io.NewSectionReader(c.points, 0, maxText))
	if err != nil {
		return err
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
	var names []string
	for _, point := range points {
		names = append(names, point.Name)
	}
	slices.Sort(names)
	if !slices.Equal(listed, names) {
		stale := slices.DeleteFunc(listed, func(name string) bool { _, needed := slices.BinarySearch(names, name); return needed })
		if c.lock(unix.F_WRLCK, openByte, 1) == nil {
			for _, name := range stale {
				m.clear(name)
			}
		} else {
			names = slices.Sorted(slices.Values(append(names, stale...)))
		}
		updated := strings.Join(append(names, ""), "\x00")
		if _, err := c.points.WriteAt([]byte(updated), 0); err != nil {
			return err
		}
		if err := c.points.Truncate(int64(len(updated))); err != nil {
			return err
		}
	}
	return c.lock(unix.F_RDLCK, openByte, 1)
}
