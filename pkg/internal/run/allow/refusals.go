package allow

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"zuno/pkg/internal/sys/atomicfile"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

// mostKept is as many refusals as a person can be expected to read.
const mostKept = 20

// Refusals gathers what one zuno process was refused, in the state directory, which no
// command can reach. Its zero value is ready for concurrent use.
type Refusals struct {
	mu    sync.Mutex
	begun bool
	kept  []policy.Allowance
}

// Keep adds denials. Even with none, the first call replaces what an earlier process kept.
// A failure is not reported: all that is lost is an offer.
func (r *Refusals) Keep(workspace string, denials []policy.Denial) {
	r.mu.Lock()
	defer r.mu.Unlock()
	first, changed := !r.begun, false
	r.begun = true
	for _, denial := range denials[:min(len(denials), mostKept)] {
		if denial.Allow.Flag != "" && !slices.Contains(r.kept, denial.Allow) {
			r.kept, changed = append(r.kept[max(0, len(r.kept)+1-mostKept):], denial.Allow), true
		}
	}
	if !changed && !first {
		return
	}
	switch path := refusalsFile(workspace); {
	case path == "":
	case changed:
		text, _ := json.Marshal(r.kept)
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		_ = atomicfile.Write(path, string(text))
	default:
		_ = os.Remove(path)
	}
}

func refusalsFile(workspace string) string {
	dir := paths.StateDir()
	if dir == "" {
		return ""
	}
	digest := sha256.Sum256([]byte(lookup.Follow(workspace).Path))
	return filepath.Join(dir, "refused", hex.EncodeToString(digest[:16]))
}

// Last returns what would lift the refusals of the last run in a workspace. The command
// chose them, so they go through [Offer].
func Last(workspace string) (wanted []policy.Allowance, err error) {
	path := refusalsFile(workspace)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &wanted)
	}
	if err != nil {
		return nil, policy.Errorf(policy.IOError, "cannot read what the last run was refused, in %s: %v", path, err).Hint("run the command again")
	}
	return wanted, nil
}
