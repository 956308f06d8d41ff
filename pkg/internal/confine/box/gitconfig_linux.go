package box

import (
	"bytes"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// watchGitConfig notices an attempt to write the config of a granted repository
// that has no private copy: git first creates config.lock, and then cannot rename it.
// If the watch cannot be set, only the explanation is lost.
func watchGitConfig(p policy.Policy, grant *layout.GitGrant) func() []string {
	none := func() []string { return nil }
	if !p.Confined() || grant == nil || grant.HasPrivateConfig {
		return none
	}
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return none
	}
	_, _ = unix.InotifyAddWatch(events, grant.Repository.Path, unix.IN_CREATE)
	return func() []string {
		defer func() { go wire.CloseAll(events) }() // the kernel takes milliseconds over it
		names := make([]byte, 64<<10)
		for {
			n, _ := unix.Read(events, names)
			if n <= 0 {
				return nil
			}
			if bytes.Contains(names[:n], []byte("\x00config.lock\x00")) {
				return []string{grant.Repository.Path + "/config could not be given a private copy here, so no upstream, remote or other setting was saved. " +
					"Set it outside Zuno"}
			}
		}
	}
}
