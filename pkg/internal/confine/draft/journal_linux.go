package draft

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/tree"
)

// An apply first builds every new file in a stage, on the workspace's mount. It
// then exchanges each with the workspace's, by one rename, which leaves the old
// one in the stage. The same exchanges in reverse undo it. What the stage holds
// tells how far either has come, so the journal is written only once.

// side is the state of the workspace before or after an apply.
type side uint8

const (
	before side = iota
	after
)

func (s side) other() side { return 1 - s }

// swap is one path to exchange. Its slot in the stage is named by its index.
type swap struct {
	path string
	// fingerprints are of what the path holds on each side, or zero for nothing.
	fingerprints [2]uint64
	// prunable means that the draft need not keep its own once this is applied.
	prunable bool
}

// dirMode is a directory that must be writable meanwhile, or whose mode changes.
type dirMode struct {
	path string
	// modes are zero on a side where the path is not a directory.
	modes [2]uint32
}

type journal struct {
	draft string
	// whole means that nothing of the draft is left out.
	whole bool
	swaps []swap
	modes []dirMode // each before those inside it
}

const (
	headFormat = "%q %t\n"
	swapFormat = "swap %x %x %t %q\n"
	modeFormat = "mode %o %o %q\n"
)

func (j *journal) write(path string) error {
	var text strings.Builder
	fmt.Fprintf(&text, headFormat, j.draft, j.whole)
	for _, s := range j.swaps {
		fmt.Fprintf(&text, swapFormat, s.fingerprints[before], s.fingerprints[after], s.prunable, s.path)
	}
	for _, m := range j.modes {
		fmt.Fprintf(&text, modeFormat, m.modes[before], m.modes[after], m.path)
	}
	return replaceFile(path, text.String(), true)
}

func readJournal(path string) (*journal, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	j := new(journal)
	head, rest, _ := strings.Cut(string(text), "\n")
	_, err = fmt.Sscanf(head+"\n", headFormat, &j.draft, &j.whole)
	for line := range strings.Lines(rest) {
		if err != nil {
			break
		}
		if strings.HasPrefix(line, "swap") {
			var s swap
			_, err = fmt.Sscanf(line, swapFormat, &s.fingerprints[before], &s.fingerprints[after], &s.prunable, &s.path)
			j.swaps = append(j.swaps, s)
		} else {
			var m dirMode
			_, err = fmt.Sscanf(line, modeFormat, &m.modes[before], &m.modes[after], &m.path)
			j.modes = append(j.modes, m)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	return j, nil
}

// slot is where the stage keeps a swap's other side.
func slot(index int) string { return strconv.Itoa(index) }

// transaction moves the workspace between a journal's two sides.
type transaction struct {
	*journal
	workspace, stage *tree.Dir
}

// edited lists the paths at which the workspace is not as it should be on one side.
func (t transaction) edited(on side) (paths []string, err error) {
	for _, s := range t.swaps {
		now, _, err := fingerprintAt(t.workspace, s.path)
		if err != nil {
			return nil, err
		}
		if now != s.fingerprints[on] {
			paths = append(paths, s.path)
		}
	}
	for _, m := range t.modes {
		if now, err := infoAt(t.workspace, m.path); err != nil {
			return nil, err
		} else if m.modes[on] != 0 && now.Mode != m.modes[on] && !slices.Contains(paths, m.path) {
			paths = append(paths, m.path)
		}
	}
	return paths, nil
}

// moveTo takes the workspace to one side from the other. If what comes out of it
// was edited since it was checked, or anything fails, it puts all back.
func (t transaction) moveTo(to side) (edited []string, err error) {
	done := 0
	err = t.unlockDirs()
	for ; err == nil && edited == nil && done < len(t.swaps); done++ {
		s := t.swaps[done]
		if err = t.exchange(done, to); tree.IsMissing(err) || errors.Is(err, unix.EEXIST) {
			edited, err = []string{s.path}, nil
			break
		} else if err != nil {
			break
		}
		var out uint64
		if out, _, err = t.stage.Fingerprint(slot(done)); err == nil && out != s.fingerprints[to.other()] {
			edited = []string{s.path}
		}
	}
	if err == nil && edited == nil {
		return nil, t.setModes(to)
	}
	for done--; done >= 0; done-- {
		if undoErr := t.exchange(done, to.other()); undoErr != nil {
			return nil, errors.Join(errUnsettled, err, undoErr)
		}
	}
	if modeErr := t.setModes(to.other()); modeErr != nil {
		return nil, errors.Join(errUnsettled, err, modeErr)
	}
	return edited, err
}

// errUnsettled means that the journal must stay, for the next command to finish with.
var errUnsettled = errors.New("the workspace is partly changed, until a `zuno draft` command succeeds")

// exchange puts one side of a swap in the workspace. It never overwrites anything.
func (t transaction) exchange(index int, to side) error {
	s := t.swaps[index]
	return t.workspace.At(s.path, func(parent *tree.Dir, name string) error {
		switch {
		case s.fingerprints[to] == 0:
			return parent.Fail("remove", name, unix.Renameat2(parent.FD, name, t.stage.FD, slot(index), unix.RENAME_NOREPLACE))
		case s.fingerprints[to.other()] == 0:
			return parent.Fail("create", name, unix.Renameat2(t.stage.FD, slot(index), parent.FD, name, unix.RENAME_NOREPLACE))
		}
		return parent.Fail("replace", name, unix.Renameat2(t.stage.FD, slot(index), parent.FD, name, unix.RENAME_EXCHANGE))
	})
}

// returnTo goes back to the side that a transaction started from, wherever it was
// cut short. It returns the swaps whose later edits are now in the stage.
func (t transaction) returnTo(start side, inodes []uint64) (edited []int, err error) {
	if err := t.unlockDirs(); err != nil {
		return nil, err
	}
	for index, s := range slices.Backward(t.swaps) {
		staged, err := t.stage.Stat(slot(index))
		if err != nil {
			return nil, err
		}
		if staged.Inode == inodes[index] {
			continue // it was not reached
		}
		// The user may have made or removed the path since.
		now, _, err := fingerprintAt(t.workspace, s.path)
		if err != nil {
			return nil, err
		}
		if t.swaps[index].fingerprints[start.other()] = now; now == 0 && !staged.Exists() {
			continue
		}
		err = t.exchange(index, start)
		if err != nil && !tree.IsMissing(err) {
			return nil, err
		}
		if err != nil || (now != 0 && now != s.fingerprints[start.other()]) {
			edited = append(edited, index)
		}
	}
	return edited, t.setModes(start)
}

func (t transaction) unlockDirs() error {
	for _, m := range t.modes {
		if err := t.chmodDir(m.path, func(now uint32) uint32 { return now | 0o700 }); err != nil {
			return err
		}
	}
	return nil
}

func (t transaction) setModes(on side) error {
	for _, m := range slices.Backward(t.modes) {
		if m.modes[on] == 0 {
			continue
		}
		if err := t.chmodDir(m.path, func(uint32) uint32 { return m.modes[on] &^ unix.S_IFMT }); err != nil {
			return err
		}
	}
	return nil
}

func (t transaction) chmodDir(path string, wanted func(now uint32) uint32) error {
	err := t.workspace.At(path, func(parent *tree.Dir, name string) error {
		info, err := parent.Stat(name)
		if err != nil || !info.IsDir() || wanted(info.Permissions()) == info.Permissions() {
			return err
		}
		return parent.Chmod(name, wanted(info.Permissions()))
	})
	if tree.IsMissing(err) {
		return nil
	}
	return err
}
