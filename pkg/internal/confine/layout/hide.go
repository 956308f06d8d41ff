package layout

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/credentials"
	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/policy"
)

func (b *builder) hideAll() error {
	if err := b.hideConfigured(); err != nil {
		return err
	}
	b.hideOwnFiles()
	if os.Geteuid() == 0 {
		for _, path := range credentials.System() {
			// Each mask costs a mount, and most machines have no password at all.
			if !strings.Contains(path, "shadow") || strings.Contains(lookup.ReadSmall(path), "$") {
				b.hide(b.follow(path))
			}
		}
	}
	for _, path := range credentials.Paths(b.policy, b.homes) {
		// One that holds the workspace was misnamed, as by DOCKER_CONFIG=$PWD.
		if found := b.follow(path); !paths.Within(b.Workspace.Path, found.Path) || b.inHome(path) {
			b.hideCredential(found)
		}
	}
	for _, dir := range b.homes {
		if b.policy.Credentials == policy.CredentialsStrict {
			ssh := b.follow(lookup.Join(dir, ".ssh"))
			b.showKnownHosts(ssh.Path, ssh.Links)
		}
	}
	return nil
}

// hideMissingHome is for an account whose home is such as /nonexistent, and whose $HOME
// is elsewhere. One claim then stands for those on each place of credentials there.
func (b *builder) hideMissingHome() {
	if len(b.homes) < 2 {
		return
	}
	home := b.follow(b.homes[1])
	if errors.Is(home.Err, fs.ErrNotExist) && !b.inRoot(home.Path) && b.tree.nearest(home.Path).path != home.Path && !paths.Within(b.homes[0], home.Path) {
		b.hide(home)
		b.homes = b.homes[:1]
	}
}

func (b *builder) hideOwnFiles() {
	own := append([]string{paths.ConfigDir(), paths.ManagedDir(), paths.StateDir(), home.Store()}, b.policy.TrustedFiles...)
	for _, dir := range b.homes { // XDG_CACHE_HOME may name another store than the usual one
		own = append(own, lookup.Join(dir, paths.CacheHome+"/zuno"))
	}
	for _, path := range own {
		b.hide(b.follow(path))
	}
	b.stateDir, b.Guards.Store = b.follow(paths.StateDir()).Path, b.follow(home.Store()).Path
}

func (b *builder) inHome(path string) bool {
	return slices.ContainsFunc(b.homes, func(home string) bool { return path != home && paths.Within(path, home) })
}

// hideCredential also follows the links directly inside a directory, which is
// how dotfile managers install keys.
func (b *builder) hideCredential(found lookup.Found) {
	if b.hide(found); !found.IsDir() {
		return
	}
	for _, entry := range b.List(found.Path) {
		if entry.Type() != fs.ModeSymlink || entry.Name() == "known_hosts" {
			continue
		}
		// Links to programs and directories lead to shared things, not to keys.
		if target := b.follow(lookup.Join(found.Path, entry.Name())); target.Info != nil &&
			target.Info.Mode().IsRegular() && target.Info.Mode()&0o111 == 0 && !paths.Within(target.Path, "/etc") {
			b.hide(lookup.Found{File: target.File})
		}
	}
}

// hide covers a path that Zuno chose itself, whether or not it exists.
func (b *builder) hide(found lookup.Found) {
	b.keepLinks(found.Links)
	// A history file is often a link to /dev/null.
	if found.Info != nil && !found.IsDir() && !found.Info.Mode().IsRegular() {
		return
	}
	// Landlock in /etc would also shut out a replaced resolv.conf.
	b.claim(Mount{Kind: mount.Hidden, Source: found.File, Lasting: !paths.Within(found.Path, "/etc")})
}

func (b *builder) showKnownHosts(sshDir string, way []lookup.Link) {
	target := lookup.Join(sshDir, "known_hosts")
	source := b.follow(target).File
	if source.Info == nil || !source.Info.Mode().IsRegular() || b.tree.isConfigured(mount.Hidden, target) ||
		(source.Path != target && b.tree.claimOver(mount.Hidden, source.Path) != nil) {
		return
	}
	b.showLinks(way)
	b.claim(Mount{Kind: mount.Readable, Target: target, Source: source, Exempt: true})
}
