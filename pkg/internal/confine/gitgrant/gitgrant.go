// Package gitgrant readies a sandbox for Git, and takes over what Git may keep.
//
// A repository's config can run programs, so no command may write it. Yet daily Git
// does, to save an upstream or a remote. Under the grant, a symbolic link is mounted
// over each config file. Git follows it, and locks and rewrites a private copy. Once
// the command has ended, the changes that cannot run a program go into the real file.
package gitgrant

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/safefile"
	"zuno/pkg/policy"
)

const (
	// inside is where the command finds the copies.
	inside    = "/dev/.zuno-git/config"
	maxConfig = 1 << 20
	// abandonedAfter is when the copies of a Zuno that was killed with its sentinel are removed.
	abandonedAfter = 30 * 24 * time.Hour
)

// Session is what one sandbox needs for Git. A nil one needs nothing.
type Session struct {
	// layout is nil after [Resume].
	layout    *layout.Layout
	workspace string
	isInReach func(path string) bool

	mu sync.Mutex
	// dir holds a directory of copies, and one of links to them.
	dir     string
	configs []config
	// masks are the sizes of the workspace's paths that the sandbox shows otherwise, and staged the index's entries for them.
	masks  map[string]int
	staged []string
}

type config struct {
	// layout is the first that had it.
	layout *layout.Layout
	// path is the real file, and private the copy on the host.
	path, private string
	// original is what the real file held, and shown what the copy did, with stand-ins for credentials.
	original, shown string
}

// Begin adds the private configs to l. It refuses a grant under which Git would
// commit a hidden path as deleted. The caller must call End.
func Begin(p policy.Policy, l *layout.Layout) (*Session, error) {
	if !p.Confined() {
		return nil, nil
	}
	s := &Session{layout: l, workspace: l.Workspace.Path, isInReach: l.IsInReach}
	if name := tracked(l, mount.Hidden); name != "" {
		if l.Git != nil && !l.StandsInForGit {
			return nil, policy.Errorf(policy.UnsupportedPolicy, "Git tracks the hidden path %s, and here it would record that as emptied or deleted", name).
				Hint("run Git outside Zuno, or without hiding that path")
		}
		l.Warnings = append(l.Warnings, name+" is hidden, but Git tracks it, so its history is still readable, as by `git show`")
	}
	if l.Git != nil && !l.StandsInForGit {
		if name := tracked(l, mount.Protected); name != "" {
			l.Warnings = append(l.Warnings, "Git tracks the protected path "+name+", and here a checkout that changes it stops half way. If one did, finish it outside Zuno")
		}
	}
	if dotGit := filepath.Join(l.Workspace.Path, ".git"); p.GitWrite && l.GitDir == "" && lookup.Exists(dotGit) {
		l.Warnings = append(l.Warnings, "Git's metadata was not made writable, since nothing in the directory that "+dotGit+" names leads back here. "+
			`If it is this project's, run this outside Zuno: git config core.worktree "$(git rev-parse --show-toplevel)"`)
	} else if p.GitWrite && l.GitDir == "" {
		if top := gitfiles.Enclosing(l.Workspace.Path).Top; top != "" {
			l.Warnings = append(l.Warnings, "Git's metadata was not made writable, since the workspace is not the top of its repository, "+top)
		}
	}
	// If the copies cannot be made, the files stay read-only, and a write to one is explained.
	if l.Git != nil && runtime.GOOS == "linux" && s.makeCopies() != nil {
		s.discard()
	}
	return s, nil
}

func (s *Session) makeCopies() (err error) {
	parent := filepath.Join(paths.StateDir(), "git") // which no other sandbox can see
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return err
	}
	removeAbandoned(parent)
	if s.dir, err = os.MkdirTemp(lookup.Follow(parent).Path, ""); err != nil {
		return err
	}
	copies, links := filepath.Join(s.dir, "copies"), filepath.Join(s.dir, "links")
	if err := errors.Join(os.Mkdir(copies, 0o700), os.Mkdir(links, 0o700)); err != nil {
		return err
	}
	if err := s.linkConfigs(s.layout); err != nil {
		return err
	}
	s.layout.Mounts = append(s.layout.Mounts,
		layout.Mount{Kind: mount.Writable, Target: inside, Source: lookup.Follow(copies).File},
		layout.Mount{Kind: mount.Readable, Target: layout.StandInLinks, Source: lookup.Follow(links).File})
	s.layout.Git.HasPrivateConfig = true
	return nil
}

// linkConfigs has each of l's config files lead to its copy, which it makes if need be.
// After an error, l is as it was.
func (s *Session) linkConfigs(l *layout.Layout) (err error) {
	mounts := slices.Clone(l.Mounts)
	for i, m := range mounts {
		if !isConfig(l, m) {
			continue
		}
		at := slices.IndexFunc(s.configs, func(c config) bool { return c.path == m.Target })
		isNew := at < 0
		if isNew {
			at = len(s.configs)
		}
		name, link := strconv.Itoa(at), &mounts[i].StandIn
		path := filepath.Join(s.dir, "links", name)
		if isNew {
			original, err := read(m.Target)
			if err != nil {
				continue
			}
			c := config{layout: l, path: m.Target, private: s.copyOf(at), original: string(original)}
			c.shown = l.Filtered(c.path, c.original)
			// A running command may have put a link in the copy's place, so it is written elsewhere.
			staged := filepath.Join(s.dir, name)
			if err := errors.Join(os.WriteFile(staged, []byte(c.shown), 0o600), os.Rename(staged, c.private), os.Symlink(inside+"/"+name, path)); err != nil {
				return err
			}
			s.configs = append(s.configs, c)
		}
		link.Path = path
		if link.Info, err = os.Lstat(path); err != nil {
			return err
		}
	}
	if masks := l.Masks(); !maps.Equal(masks, s.masks) {
		s.masks = masks
		s.staged, _ = s.readStaged()
	}
	if err := s.save(); err != nil {
		return err
	}
	l.Mounts = mounts
	return nil
}

func (s *Session) copyOf(config int) string {
	return filepath.Join(s.dir, "copies", strconv.Itoa(config))
}

func isConfig(l *layout.Layout, m layout.Mount) bool {
	name := filepath.Base(m.Target)
	return (m.Kind == mount.Protected || m.Kind == mount.Made) && (name == "config" || name == "config.worktree") &&
		slices.Contains(l.Git.Controls, m.Target) && !l.IsProtectedByPolicy(m.Target)
}

func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}

func (s *Session) discard() {
	if s.dir != "" {
		safefile.Unlock(filepath.Join(s.dir, "copies"))
		_ = os.RemoveAll(s.dir)
	}
	s.dir, s.configs, s.masks = "", nil, nil
}

// End merges the copies, and reports what it left out. No command may still be running.
func (s *Session) End() (reports []string) {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == "" {
		return nil
	}
	defer s.discard()
	safefile.Unlock(filepath.Join(s.dir, "copies"))
	reports, _ = s.checkStaged()
	for _, c := range s.configs {
		reports = append(reports, s.keep(c, rename)...)
	}
	return reports
}
