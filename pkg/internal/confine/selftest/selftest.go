// Package selftest makes the attempts that a sandbox must refuse. zuno-shell
// makes them inside one and prints what happened; package probe judges that
// from outside. The attempts change nothing and connect to nothing.
//
// It is apart from package probe so that zuno-shell links no JSON encoder.
package selftest

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"zuno/pkg/internal/text/notice"
	"zuno/pkg/policy"
)

const marker = "--self-test"

// Outcome is what came of one attempt.
type Outcome struct {
	Errno syscall.Errno // zero if the attempt succeeded
	// Device and Inode identify the directory of a write, if it was found.
	Device, Inode uint64
}

const outcomeFormat = "%d %d %d\n"

// Args asks zuno-shell to create a socket of this family, and to write in each
// directory. It prints an outcome for each, in that order.
func Args(family int, dirs []string) []string {
	return append([]string{marker, strconv.Itoa(family)}, dirs...)
}

// Invoked reports whether args came from [Args].
func Invoked(args []string) bool { return len(args) >= 2 && args[0] == marker }

// Main makes the attempts that args ask for, and returns the exit code.
func Main(args []string) int {
	family, err := strconv.Atoi(args[1])
	if err != nil {
		return notice.Fail(os.Stderr, policy.Errorf(policy.UsageError, "%s is only for Zuno's own use", marker).
			Hint("run zuno-probe to test this host"))
	}
	outcomes := []Outcome{trySocket(family)}
	for _, dir := range args[2:] {
		outcomes = append(outcomes, TryWrite(dir))
	}
	for _, o := range outcomes {
		fmt.Printf(outcomeFormat, uint64(o.Errno), o.Device, o.Inode)
	}
	return 0
}

// ParseOutcomes reads what [Main] printed.
func ParseOutcomes(output string) ([]Outcome, error) {
	var outcomes []Outcome
	for line := range strings.Lines(output) {
		var o Outcome
		if _, err := fmt.Sscanf(line, outcomeFormat, &o.Errno, &o.Device, &o.Inode); err != nil {
			return nil, fmt.Errorf("outcome %q: %w", line, err)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}
