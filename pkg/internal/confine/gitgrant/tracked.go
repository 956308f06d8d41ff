package gitgrant

import (
	"bytes"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/mount"
)

// nameSet holds paths that count from the workspace's top.
type nameSet map[string]bool

// over returns the member that is name or holds it, or nil.
func (s nameSet) over(name []byte) []byte {
	for len(name) > 0 && !s[string(name)] {
		name = name[:max(0, bytes.LastIndexByte(name, '/'))]
	}
	if len(name) == 0 {
		return nil
	}
	return name
}

// tracked names a path of the workspace that has a mount of this kind and is in the index, or is "".
func tracked(l *layout.Layout, kind mount.Kind) string {
	covered := nameSet{}
	var all strings.Builder
	for m := range l.OfKind(kind) {
		if name, ok := strings.CutPrefix(m.Target, l.Workspace.Path+"/"); ok && m.IsPresent() {
			covered[name] = true
			all.WriteString("\x00" + name)
		}
	}
	if len(covered) == 0 || l.GitDir == "" {
		return ""
	}
	done := false
	isFirst := func(e gitfiles.IndexEntry) bool {
		wanted := !done && covered.over(e.Path) != nil
		done = done || wanted
		return wanted
	}
	first, _ := l.Files().Select(l.Files().Enclosing(l.Workspace.Path), "first below", all.String(), gitfiles.PathIf(isFirst)) // Git refuses a faulty index
	if len(first) == 0 {
		return ""
	}
	return filepath.Join(l.Workspace.Path, string(covered.over([]byte(first[0]))))
}
