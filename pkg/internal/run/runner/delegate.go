package runner

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/plan"
	"zuno/pkg/internal/confine/view"
	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/run/gate"
	"zuno/pkg/policy"
)

// offerDelegate tells the resolution if the command is a call of a listed
// delegate. It comes before any attempt to confine, so no failure leads here.
func (r *Runner) offerDelegate(c *command) {
	if len(r.Config.Delegates) == 0 || !c.asked.MayDelegate(r.goos) {
		return
	}
	unconfined := r.Config.Policy
	unconfined.Backend = policy.BackendNative
	var err error
	if unconfined.Workspace, err = r.workspace(); err != nil {
		return // the ordinary run reports it
	}
	// A request's variables, such as PATH or DYLD_INSERT_LIBRARIES, must neither
	// pick the program nor reach it.
	planned, err := r.planner.Plan(unconfined, plan.Command{Args: c.program.args, Dir: r.dir(c), Env: r.environment(new(Request))})
	if err != nil {
		return
	}
	args := gate.PlainCall(r.gateCommand(planned, c.program.script, nil))
	if len(args) == 0 {
		return
	}
	path, hashes := listedProgram(r.Config.Delegates, args[0], planned.Dir())
	if len(hashes) == 0 {
		return
	}
	if err := verifyDelegate(path, hashes, planned.Policy()); err != nil {
		c.notDelegated = fmt.Sprintf("%q is in %s, but is treated as any other command: %v", path, config.KeyDelegates, err)
		return
	}
	c.request.Env = nil
	c.asked.Delegate, c.delegate = path, slices.Concat([]string{path}, args[1:])
}

// listedProgram finds the file that name stands for in dir, with links
// followed, and the hashes that are listed for that path.
func listedProgram(listed []config.Delegate, name, dir string) (path string, hashes []string) {
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		name = dir + string(filepath.Separator) + name
	}
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return "", nil
	}
	for _, delegate := range listed {
		if target, err := filepath.EvalSymlinks(delegate.Path); err == nil && target == path {
			hashes = append(hashes, delegate.SHA256)
		}
	}
	return path, hashes
}

func verifyDelegate(path string, hashes []string, p policy.Policy) error {
	files, err := view.Look(p)
	if err != nil {
		return err
	}
	// Another command could swap such a file between the hash and the start.
	if files.InWritableRoot(path) {
		return errors.New("it is in a writable root")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if sum := hex.EncodeToString(hash.Sum(nil)); !slices.Contains(hashes, sum) {
		return fmt.Errorf("its SHA-256 is now %s", sum)
	}
	return nil
}
