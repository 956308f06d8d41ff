package bwrap

import (
	"os"
)

// WatchDevices returns a tripwire for the host's device files that a sandbox
// shares. Root owns them, so it can change their mode without any capability,
// and bwrap cannot mount a device read-only.
func WatchDevices() func() []string {
	if os.Geteuid() != 0 {
		return func() []string { return nil }
	}
	modes := map[string]os.FileMode{}
	for _, path := range [...]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"} {
		if info, err := os.Stat(path); err == nil {
			modes[path] = info.Mode()
		}
	}
	return func() (reports []string) {
		for path, mode := range modes {
			if info, err := os.Stat(path); err == nil && info.Mode() != mode {
				outcome := "was put back"
				if err := os.Chmod(path, mode); err != nil {
					outcome = "could not be put back: " + err.Error()
				}
				reports = append(reports, "the mode of "+path+" changed during the command and "+outcome)
			}
		}
		return reports
	}
}
