//go:build unix

package lookup

import (
	"syscall"
	"testing"
)

func TestOnlyOrdinaryFilesAreRead(t *testing.T) {
	dir := scratch(t)
	must(t, syscall.Mkfifo(dir+"/fifo", 0o600))
	for _, path := range []string{dir, dir + "/fifo", "/dev/zero", "/proc/self/status"} {
		if text := ReadSmall(path); text != "" {
			t.Errorf("%s: read %.40q", path, text)
		}
	}
}
