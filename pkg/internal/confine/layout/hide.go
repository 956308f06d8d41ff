package layout

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// homes is $HOME and the account's own home: setting the first must not expose
// the second.
func (b *builder) homes() (homes []string) {
	for _, home := range [...]string{paths.Home(), paths.AccountHome()} {
		if path := b.resolve(home).Path; path != "" && !slices.Contains(homes, path) {
			homes = append(homes, path)
		}
	}
	return homes
}

func (b *builder) hideAll() error {
	for _, path := range b.policy.HiddenPaths {
		file, err := b.configured("hidden path", path)
		if err != nil {
			return err
		}
		b.Hidden = append(b.Hidden, Hidden{File: file})
		b.Unreadable, b.withheld = append(b.Unreadable, file.Path), append(b.withheld, file)
	}
	explicit := slices.Clone(b.Hidden)
	for _, path := range append([]string{paths.ConfigDir()}, b.policy.TrustedFiles...) {
		if found := b.resolve(path); paths.Within(found.Path, "/etc") {
			b.mask(found) // as for the managed directory, below
		} else {
			b.hide(path)
		}
	}
	for i := len(explicit); i < len(b.Hidden); i++ {
		b.Hidden[i].Quiet = true
	}
	b.stateDir = b.hide(paths.StateDir()).Path
	for _, home := range b.homeDirs {
		if config := b.resolve(from(home, ".gitconfig")); config.Info != nil {
			b.needed = append(b.needed, config.File)
		}
	}
	b.hideCaches()
	// A Landlock rule in /etc would also shut out a replaced resolv.conf.
	b.mask(b.resolve(paths.ManagedDir()))
	if os.Geteuid() == 0 {
		for _, path := range systemCredentials {
			// Each mask costs a mount, and most machines have no password at all.
			if !strings.Contains(path, "shadow") || strings.Contains(readSmall(path), "$") {
				b.mask(b.resolve(path))
			}
		}
	}
	for _, path := range b.credentials() {
		// One that holds the workspace was misnamed, as by DOCKER_CONFIG=$PWD.
		if found := b.resolve(path); !paths.Within(b.Workspace.Path, found.Path) || b.inHome(path) {
			b.hideCredential(path)
		}
	}
	if b.policy.Credentials == policy.CredentialsStrict {
		for _, home := range b.homeDirs {
			b.revealKnownHosts(b.resolve(from(home, ".ssh")).Path, explicit)
		}
	}
	return nil
}

func (b *builder) inHome(path string) bool {
	return slices.ContainsFunc(b.homeDirs, func(home string) bool { return path != home && paths.Within(path, home) })
}

func (b *builder) credentials() []string {
	strict := b.policy.Credentials == policy.CredentialsStrict
	paths := append(make([]string, 0, 200), containerCredentials[:]...)
	add := func(dir string, names []string) {
		if filepath.IsAbs(dir) {
			for _, name := range names {
				paths = append(paths, from(dir, name))
			}
		}
	}
	for _, home := range b.homeDirs {
		if strict {
			add(home, toolCredentials[:])
		}
		add(home, homeCredentials[:])
		if onMac {
			add(from(home, "Library"), libraryCredentials[:])
			add(from(home, "Library/Application Support"), applicationCredentials[:])
			add(home, []string{".zsh_sessions", ".bash_sessions"})
		}
		add(from(home, ".config"), configCredentials[:])
		add(from(home, ".local/share"), dataCredentials[:])
	}
	addWindowsCredentials(add)
	if onMac {
		paths = append(paths, macCredentials[:]...)
	}
	add(os.Getenv("XDG_CONFIG_HOME"), configCredentials[:])
	add(os.Getenv("XDG_DATA_HOME"), dataCredentials[:])
	for _, moved := range movedCredentials {
		if (strict || !moved.tool) && (moved.name != "" || !secret.Passed(moved.variable, b.policy)) {
			for _, path := range filepath.SplitList(os.Getenv(moved.variable)) {
				add(path, []string{moved.name})
			}
		}
	}
	return paths
}

// inOtherHome spots the account's home when $HOME is elsewhere, where no tool looks.
func (b *builder) inOtherHome(path string) bool {
	return len(b.homeDirs) > 1 && paths.Within(path, b.homeDirs[1]) && !paths.Within(path, b.homeDirs[0])
}

// hideCredential also follows the links directly inside a directory, which is
// how dotfile managers install keys.
func (b *builder) hideCredential(path string) {
	dir := b.hide(path)
	if !dir.IsDir() {
		return
	}
	entries, _ := os.ReadDir(dir.Path)
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink || entry.Name() == "known_hosts" {
			continue
		}
		// Links to programs and directories lead to shared things, not to keys.
		if target := b.resolve(from(dir.Path, entry.Name())); target.Info != nil &&
			target.Info.Mode().IsRegular() && target.Info.Mode()&0o111 == 0 && !paths.Within(target.Path, "/etc") {
			b.hide(target.Path)
		}
	}
}

func (b *builder) hide(path string) File {
	found := b.resolve(path)
	if b.mask(found) || (found.Info == nil && found.Path != "" && !paths.Within(found.Path, "/etc")) {
		b.Unreadable = append(b.Unreadable, found.Path)
	}
	return found.File
}

// mask leaves devices alone: a history file is often a link to /dev/null.
func (b *builder) mask(found resolved) bool {
	b.Links = append(b.Links, found.links...)
	if found.Info == nil || (!found.IsDir() && !found.Info.Mode().IsRegular()) {
		return false
	}
	b.Hidden = append(b.Hidden, Hidden{
		File: found.File, Blank: !holds(b.roots, found.Path),
		Quiet: !found.IsDir() && (slices.Contains(quietCredentials[:], filepath.Base(found.Path)) || b.inOtherHome(found.Path)),
	})
	return true
}

func (b *builder) revealKnownHosts(sshDir string, explicit []Hidden) {
	at := from(sshDir, "known_hosts")
	source := b.resolve(at).File
	if source.Info == nil || !source.Info.Mode().IsRegular() || holds(explicit, at) ||
		(source.Path != at && holds(b.Hidden, source.Path)) {
		return
	}
	if !slices.ContainsFunc(b.Revealed, func(r Revealed) bool { return r.At == at }) {
		b.Revealed = append(b.Revealed, Revealed{Source: source, At: at})
	}
}

// IsHidden reports whether an absolute path is, or leads to, something hidden.
func (l *Layout) IsHidden(path string) bool {
	found := new(resolver).resolve(path)
	return holds(l.secret, found.Path) && !slices.Contains(l.knownHosts, found.Path)
}

// Secrets returns every hidden path, whether or not it exists.
func (l *Layout) Secrets() (paths []string) {
	for _, file := range slices.Concat(l.secret, l.withheld) {
		paths = append(paths, file.Path)
	}
	for _, hidden := range l.Hidden {
		paths = append(paths, hidden.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}
