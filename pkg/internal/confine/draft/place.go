package draft

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"

	"zuno/pkg/internal/sys/digest"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

const (
	draftSuffix = ".draft"
	maxName     = 64
)

// The overlay's directories, in [Place.Dir].
const (
	UpperDir = "upper"
	WorkDir  = "work"
)

// ErrInUse is in the error for a draft that a sandbox has open.
var ErrInUse = errors.New("is in use")

// Unsupported is the answer of every system but Linux.
func Unsupported() error {
	return policy.Errorf(policy.UnsupportedPolicy, "drafts need Linux's overlay file system").Hint("work in a `git worktree` instead")
}

// CheckName refuses what cannot name a draft.
func CheckName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "" || len(name) > maxName || strings.Trim(name, allowed) != "" || strings.ContainsAny(name[:1], ".-") {
		return policy.Errorf(policy.UsageError, "%.80q cannot name a draft", name).
			Hint("use up to %d letters, digits, dots, dashes and underscores, with no dot or dash first", maxName)
	}
	return nil
}

// Place is where a draft is kept, or would be.
type Place struct{ Workspace, Name, Dir string }

// PlaceOf takes a workspace's real path, and reads nothing.
func PlaceOf(workspace, name string) (Place, error) {
	dir, err := storeDir(workspace)
	return Place{workspace, name, filepath.Join(dir, name+draftSuffix)}, err
}

// Upper is the directory of what the draft has changed.
func (p Place) Upper() string { return filepath.Join(p.Dir, UpperDir) }

func storeDir(workspace string) (string, error) {
	if paths.StateDir() == "" {
		return "", policy.Errorf(policy.UnsupportedPolicy, "there is no state directory to keep drafts in").Hint("set HOME or ZUNO_STATE_DIR")
	}
	return filepath.Join(paths.StateDir(), "drafts", strconv.FormatUint(digest.Of(workspace), 16)), nil
}
