package draft

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/safefile"
	"zuno/pkg/internal/sys/tree"
)

// A file that the host removes leaves only a new time on its directory. Until its path
// has a base, two things can show that it was there: Git's index, and the overlay's mark on a copy.

// wasRemoved reports whether the host had a file, when the command started, at a path that is now the draft's alone.
// dirTimes remembers when directories changed.
func (b *bases) wasRemoved(layers Layers, file string, dirTimes map[string]int64) bool {
	dir := path.Dir(file)
	if _, known := dirTimes[dir]; !known {
		info, _ := infoAt(layers.Workspace, dir) // then the scan would have failed
		dirTimes[dir] = info.Changed
	}
	if dirTimes[dir] <= b.since {
		return false
	}
	// The mark goes with a file that the draft renames, so it counts only for the last moments.
	isRecent := b.scanned > 0 && dirTimes[dir] > max(b.scanned, time.Now().Add(-time.Second).UnixNano())
	return b.index.has(file) || (isRecent && isCopy(layers.Upper, file))
}

func isCopy(upper *tree.Dir, file string) bool {
	return upper.At(file, func(parent *tree.Dir, name string) error {
		_, err := unix.Lgetxattr(parent.PathOf(name), tree.OverlayPrefix+"origin", nil)
		return err
	}) == nil
}

// index is Git's, as it was when it was opened: Git replaces that file, and never edits it.
// A nil one has nothing.
type index struct {
	file *os.File
	// config is the repository's, and prefix the workspace's place in it.
	config, prefix string
	// paths are its files and their directories. They are read when first needed.
	paths map[string]bool
}

func openIndex(workspace string) *index {
	checkout := gitfiles.Enclosing(workspace)
	if checkout.Top == "" {
		return nil
	}
	file, _, err := safefile.Open(filepath.Join(checkout.GitDir, "index"))
	if err != nil {
		return nil
	}
	return &index{file: file, config: filepath.Join(checkout.CommonDir, "config"), prefix: strings.TrimPrefix(workspace[len(checkout.Top):]+"/", "/")}
}

func (x *index) has(file string) bool {
	if x == nil {
		return false
	}
	if x.paths == nil {
		x.paths = map[string]bool{}
		content, _ := io.ReadAll(io.LimitReader(x.file, gitfiles.MaxIndex)) // a faulty one shows less
		_, _ = gitfiles.WalkIndex(content, gitfiles.HashSize(lookup.ReadSmall(x.config)), func(e gitfiles.IndexEntry) {
			for name := string(e.Path); !x.paths[name]; name = path.Dir(name) {
				x.paths[name] = true
			}
		})
	}
	return x.paths[x.prefix+file]
}

func (x *index) close() {
	if x != nil {
		_ = x.file.Close() // it was only read
	}
}
