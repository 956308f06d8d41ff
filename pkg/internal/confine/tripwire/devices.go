package tripwire

import (
	"os"

	"zuno/pkg/internal/confine/layout"
)

// deviceModes reads the modes of the host's devices that every sandbox shares.
// Root owns them, so it can change a mode without any capability.
func deviceModes() map[string]os.FileMode {
	if os.Geteuid() != 0 {
		return nil
	}
	modes := map[string]os.FileMode{}
	for _, path := range layout.StandardDevices() {
		if info, err := os.Stat(path); err == nil {
			modes[path] = info.Mode()
		}
	}
	return modes
}

func restoreModes(modes map[string]os.FileMode) (reports []string) {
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
