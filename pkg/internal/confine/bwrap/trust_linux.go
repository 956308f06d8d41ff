package bwrap

import (
	"errors"
	"io/fs"
	"path/filepath"
	"runtime"

	"zuno/pkg/internal/confine/trust"
	"zuno/pkg/internal/sys/seccomp"
	"zuno/pkg/policy"
)

// Inspect finds the system's bwrap and checks that only root could have put it
// there. It returns what it saw even of one that fails.
func Inspect() (*trust.Launcher, error) {
	if !seccomp.Supported() {
		return nil, policy.Errorf(policy.UnsupportedArchitecture, "Zuno has no system call filter for linux/%s", runtime.GOARCH).
			Hint("use an amd64 or arm64 machine")
	}
	for _, candidate := range [...]string{"/usr/bin/bwrap", "/bin/bwrap"} {
		path, err := filepath.EvalSymlinks(candidate)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var launcher *trust.Launcher
		if err == nil {
			launcher, err = trust.Describe(path)
		}
		if err != nil {
			return nil, policy.Errorf(policy.UntrustedLauncher, "cannot examine %s: %v", candidate, err).Hint("reinstall the bubblewrap package")
		}
		return launcher, launcher.Verdict("bubblewrap")
	}
	if err := CheckKernel(KernelRelease()); err != nil {
		return nil, err
	}
	return nil, policy.Errorf(policy.BubblewrapNotFound, "there is no /usr/bin/bwrap or /bin/bwrap").
		Hint("install your distribution's bubblewrap package, as with `sudo apt install bubblewrap`")
}
