package box

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/bwrap"
	"zuno/pkg/internal/confine/host"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/policy"
)

func startLauncher(p policy.Policy, options client.Options) (launcher, error) {
	options.Limits, options.Ptrace = p.Limits, p.Ptrace
	if p.Confined() {
		if err := host.Nested(); err != nil {
			return nil, err
		}
	}
	if err := client.ReadyLimits(p.Limits, p.Confined()); err != nil {
		return nil, err
	}
	if !p.Confined() {
		return startGuard(options)
	}
	return bwrap.Begin(p.EffectiveNetwork(), options)
}

func hasLandlock() bool { return landlock.Current() > 0 }

// exposedAsInput reports whether a command could change a read-only file
// through /dev/stdin, which leads to the host's own mount of it.
func exposedAsInput(file *os.File, l *layout.Layout) bool {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return false
	}
	path, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(file.Fd())))
	return err != nil || l.IsGuarded(path) || (!l.IsWritable(path) && landlock.Current() < landlock.Truncate)
}

const ioctlUnread = unix.TIOCINQ
