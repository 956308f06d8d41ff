package draft

import (
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/sys/tree"
)

// Find says what the draft has at an absolute path in the workspace, following no
// link: nil for nothing. If own, the draft has made, changed or removed it.
// Commands may be changing the draft, so the answer is no ground for trust.
func (p Place) Find(path string) (info fs.FileInfo, own bool) {
	upper, lower, opaque := p.Upper(), p.Workspace, false
	for name := range strings.FieldsFuncSeq(path[len(p.Workspace):], func(r rune) bool { return r == '/' }) {
		if info != nil && !info.IsDir() {
			return nil, own
		}
		upper, lower = upper+"/"+name, lower+"/"+name
		if info, _ = os.Lstat(upper); info == nil && !opaque {
			if info, _ = os.Lstat(lower); info == nil {
				return nil, false
			}
			own = false
			continue
		}
		if info == nil || info.Mode()&fs.ModeCharDevice != 0 {
			return nil, true
		}
		var value [1]byte
		_, _ = unix.Lgetxattr(upper, tree.OverlayPrefix+"opaque", value[:]) // most directories have none
		host, _ := os.Lstat(lower)
		opaque = opaque || value[0] == 'y' || host == nil || !host.IsDir()
		own = opaque || !info.IsDir()
	}
	return info, own
}
