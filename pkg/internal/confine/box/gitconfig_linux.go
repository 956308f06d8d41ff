package box

import (
	"bytes"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// watchGitConfig notices an attempt to write the config of a granted repository:
// git first creates config.lock, and then cannot rename it. If the watch cannot
// be set, only the explanation is lost.
func watchGitConfig(grant *layout.GitGrant) func() []policy.Denial {
	none := func() []policy.Denial { return nil }
	if grant == nil {
		return none
	}
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return none
	}
	_, _ = unix.InotifyAddWatch(events, grant.Repository.Path, unix.IN_CREATE)
	return func() []policy.Denial {
		defer func() { go wire.CloseAll(events) }() // the kernel takes milliseconds over it
		names := make([]byte, 64<<10)
		for {
			n, _ := unix.Read(events, names)
			if n <= 0 {
				return nil
			}
			if bytes.Contains(names[:n], []byte("\x00config.lock\x00")) {
				return []policy.Denial{{
					Operation: "write to", Target: grant.Repository.Path + "/config",
					Remedy: "Git's config can run programs, so it stays read-only; change it outside Zuno, or use git -c or --no-track",
				}}
			}
		}
	}
}
