package layout

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/text/shellparse"
)

// maxSSHDepth is how deep ssh lets Include nest.
const maxSSHDepth = 16

// fitSSH adapts the system's ssh config. ssh rejects an included file unless it
// is root's or the user's, and here root's files seem to be nobody's. It also
// knows no proxy variable.
func (b *builder) fitSSH() {
	foreign := os.Geteuid() != 0
	if !b.policy.Confined() || !foreign && !b.policy.Proxied() {
		return
	}
	config := b.follow("/etc/ssh/ssh_config").File
	if config.Info == nil {
		config = b.follow("/usr/etc/ssh/ssh_config").File
	}
	text, ok := b.readSystemFile(config)
	if !ok {
		return
	}
	if foreign {
		b.copySSHIncludes(text, 1)
	}
	if !b.policy.Proxied() {
		return
	}
	dir, _ := HelperDir(b.policy) // without one no sandbox starts
	if helper, ok := b.show(lookup.Join(dir, "zuno-shell")); ok && !strings.Contains(helper.Path, "\n") {
		b.claim(Mount{Kind: mount.Readable, Source: helper}) // it may lie in /tmp
		// It comes last, since the first value that ssh finds wins.
		text += "\nHost * !localhost !127.0.0.1 !::1\n  ProxyCommand " + strings.ReplaceAll(shellparse.Quote(helper.Path), "%", "%%") + " " + wire.TunnelFlag + " '%h' %p\n"
		b.claim(Mount{Kind: mount.Made, Source: config, Content: text})
	}
}

// copySSHIncludes replaces the files that text includes with copies that the user owns.
func (b *builder) copySSHIncludes(text string, depth int) {
	for line := range strings.Lines(text) {
		const keyword = "include"
		if line = strings.TrimSpace(line); len(line) <= len(keyword) || !strings.EqualFold(line[:len(keyword)], keyword) {
			continue
		}
		for pattern := range strings.FieldsSeq(strings.TrimLeft(line[len(keyword):], " \t=")) {
			for _, path := range b.matches(lookup.Join("/etc/ssh", strings.Trim(pattern, `"`))) {
				file := b.follow(path).File
				if included, ok := b.readSystemFile(file); ok && depth < maxSSHDepth && passesSSHCheck(file) {
					b.claim(Mount{Kind: mount.Made, Source: file, Content: included})
					b.copySSHIncludes(included, depth+1)
				}
			}
		}
	}
}

// matches expands a pattern's last name.
func (b *builder) matches(pattern string) (found []string) {
	dir, name := filepath.Split(pattern)
	if !strings.ContainsAny(name, "*?[") {
		return []string{pattern}
	}
	if listed := b.follow(dir); listed.IsDir() {
		for _, entry := range b.List(listed.Path) {
			if matched, _ := filepath.Match(name, entry.Name()); matched {
				found = append(found, lookup.Join(listed.Path, entry.Name()))
			}
		}
	}
	slices.Sort(found)
	return found
}

// passesSSHCheck keeps a file that ssh rejects on the host from passing as a copy.
func passesSSHCheck(file File) bool {
	stat, ok := file.Info.Sys().(*syscall.Stat_t)
	return ok && stat.Uid == 0 && file.Info.Mode()&0o022 == 0
}

// readSystemFile reads a file that commands see just as it is, and cannot change.
func (b *builder) readSystemFile(file File) (string, bool) {
	if file.Info == nil || !file.Info.Mode().IsRegular() || b.IsPrivate(file.Path) || b.IsUntrusted(file.Path) || b.tree.nearest(file.Path).screen != nil ||
		b.tree.claimOver(mount.Temporary, file.Path) != nil || b.tree.claimOver(mount.Made, file.Path) != nil {
		return "", false
	}
	var read screen
	read.read(file, &b.resolver)
	return read.text, !read.unread
}
