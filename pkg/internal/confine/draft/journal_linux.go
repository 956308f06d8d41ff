package draft

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// An apply first builds every new file in a stage, on the workspace's mount. It
// then exchanges each with the workspace's, by one rename, which leaves the old
// one in the stage. The same exchanges in reverse undo it. What the stage holds
// tells how far either has come, so the journal is written only once. Of many
// new files, the draft lends its own, which wait where they are and not in the stage,
// and have a backup.
//
// Against a power cut, each of these is on the disk before the next begins: the
// stage, backup and journal; the mark that exchanges have begun; the exchanges; and
// the mark that they have ended. Only then is anything thrown away.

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
	// redated is as [TakeSource] says.
	redated bool
	// lent means that the draft's own goes straight to the workspace, and must go back if it does not stay.
	lent bool
	// inode is of the side that waits at the start, if that is known. It is stored apart.
	inode uint64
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
	swapFormat = "swap %x %x %t %t %t %q\n"
	modeFormat = "mode %o %o %q\n"
)

func (j *journal) write(path string) error {
	var text strings.Builder
	fmt.Fprintf(&text, headFormat, j.draft, j.whole)
	for _, s := range j.swaps {
		fmt.Fprintf(&text, swapFormat, s.fingerprints[before], s.fingerprints[after], s.prunable, s.redated, s.lent, s.path)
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
			_, err = fmt.Sscanf(line, swapFormat, &s.fingerprints[before], &s.fingerprints[after], &s.prunable, &s.redated, &s.lent, &s.path)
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
