package box

import (
	"os"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/bwrap"
	"zuno/pkg/internal/confine/host"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/client"
	"zuno/pkg/internal/sys/landlock"
	"zuno/pkg/internal/sys/paths"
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
	path, err := os.Readlink(procPath(file))
	return err != nil || l.IsGuarded(path) || (!writesHosts(l, path) && landlock.Current() < landlock.Truncate)
}

// canReopen reports whether a sandbox's standing rules let /dev/stdout and its kin
// open a regular file as its descriptor has it.
func canReopen(file *os.File, isInput bool, l *layout.Layout) bool {
	path, err := os.Readlink(procPath(file))
	if err != nil || !paths.SameFile(path, procPath(file)) || l.IsGuarded(path) || l.IsHiddenAt(path) {
		return false
	}
	return isInput || writesHosts(l, path)
}

func procPath(file *os.File) string { return paths.OfDescriptor(int(file.Fd())) }

// writesHosts reports whether commands write the host's own file at path, and not a draft's.
func writesHosts(l *layout.Layout, path string) bool { return l.Draft == nil && l.IsWritable(path) }

const ioctlUnread = unix.TIOCINQ
