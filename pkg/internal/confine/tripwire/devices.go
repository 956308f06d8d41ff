package tripwire

import (
	"os"

	"zuno/pkg/internal/confine/layout"
)

// deviceModes reads the modes of the host's devices that every sandbox shares.
// Root owns them, so it can change a mode without any capability.
func deviceModes() (devices []entry) {
	if os.Geteuid() != 0 {
		return nil
	}
	for _, path := range layout.StandardDevices() {
		if info, err := os.Stat(path); err == nil {
			devices = append(devices, entry{path: path, number: uint64(info.Mode())})
		}
	}
	return devices
}

func (in *inspection) restoreModes() {
	for _, device := range in.devices {
		if info, err := os.Stat(device.path); err == nil && uint64(info.Mode()) != device.number {
			outcome := "was put back"
			if err := os.Chmod(device.path, os.FileMode(device.number)); err != nil {
				outcome = "could not be put back: " + err.Error()
			}
			in.report(device.path, "the mode of "+device.path+" changed during the command and "+outcome)
		}
	}
}
