package layout

import (
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/settings"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/sys/safefile"
	"zuno/pkg/internal/text/filter"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/policy"
)

// maxScreens bounds the files that settings can name.
const maxScreens = 2000

// screen asks that a file go through the filter, if the sandbox shows it at all.
type screen struct {
	File
	options filter.Options
	text    string
	// unread means that the file could not be read, or is too large. It then reads as empty.
	unread bool
	// asItIs means that the policy names the file as readable.
	asItIs bool
	// isClean marks a program that has no credential.
	isClean bool
}

func (s *screen) read(file File, resolver *lookup.Resolver) {
	s.File, s.text, s.unread = file, "", false
	if file.Info == nil || file.Info.Size() == 0 {
		return
	}
	read := func() error {
		text, whole := resolver.Read(file.Path)
		if s.unread = !whole || len(resolver.Follow(file.Path).Links) > 0; !s.unread {
			s.text = text
		}
		return nil
	}
	// A link in a project must not have root copy what a command could not read.
	if file.Info.Mode()&0o004 == 0 && paths.Foreign(file.Path, file.Info) {
		resolver, s.unread = new(lookup.Resolver), true
		_ = safefile.WithoutCapabilities(read) // then it stays unread
	} else {
		_ = read()
	}
}

// copy is the file as a command may see it. It is needed if that differs from the host's.
func (s *screen) copy() (m Mount, needed bool) {
	m = Mount{Kind: mount.Made, Target: s.Path, Source: s.File, Content: filter.Apply(s.text, s.options)}
	return m, s.unread || m.Content != s.text
}

// screen returns the file's text the first time that it is asked for it.
func (b *builder) screen(file File, options filter.Options) string {
	s := b.newScreen(file, options)
	if s == nil {
		return ""
	}
	s.read(file, &b.resolver)
	return s.text
}

// newScreen returns nil if the file has one, or needs none.
func (b *builder) newScreen(file File, options filter.Options) *screen {
	if file.Path == "" || (file.Info != nil && !file.Info.Mode().IsRegular()) || paths.Within(file.Path, "/proc") || paths.Within(file.Path, "/sys") {
		return nil
	}
	n := b.tree.insert(file.Path)
	if n.screen != nil {
		return nil
	}
	options.Keep = b.keep
	asItIs := slices.ContainsFunc(b.policy.ReadableRoots, func(path string) bool { return b.follow(lookup.Join(b.Workspace.Path, path)).Path == file.Path })
	n.screen = &screen{File: file, options: options, asItIs: asItIs}
	b.screens++
	return n.screen
}

// keeper returns [filter.Options.Keep] for p.
func keeper(p policy.Policy) func(name string) bool {
	if len(p.PassEnv) == 0 {
		return nil
	}
	return func(name string) bool { return secret.Passed(name, p) && !secret.Withheld(name, "", p) }
}

// applyScreen gives the mount that n needs in place of winner, which may be nil.
func (l *Layout) applyScreen(n *node, a *access, winner *Mount) *Mount {
	if n.screen == nil || n.screen.asItIs || n.screen.isClean || a.hidden || a.replaced || a.lockedAway || (winner != nil && winner.IsPresent() && !winner.Kind.IsHosts()) {
		return winner
	}
	made, needed := n.screen.copy()
	// Git would take a filtered copy for an edit, and it has the file's content anyway.
	if needed && paths.Within(n.path, l.Workspace.Path) && l.files.Enclosing(l.Workspace.Path).Tracks(n.path) {
		return winner
	}
	if needed || !a.writable() {
		l.screened = append(l.screened, n.screen)
	}
	if !needed {
		return winner
	}
	a.protected = true
	return &made
}

// screenAll shows the user's settings, and screens them and the project's.
func (b *builder) screenAll(c Command) {
	p := b.policy
	if p.Mode == policy.DangerFullAccess {
		return
	}
	for _, dir := range b.homes {
		// The account's own home is no use to a command whose $HOME is elsewhere.
		if own := dir == b.follow(paths.Home()).Path; own || len(p.ReadableRoots) > 0 || !b.IsPrivate(dir) {
			for _, place := range settings.Places(dir) {
				b.screenSettings(place, dir, own && p.Confined())
			}
		}
	}
	if checkout := b.files.Enclosing(b.Workspace.Path); checkout.Top != "" {
		b.gitDirs = append(b.gitDirs, checkout.CommonDir)
	}
	if len(b.roots) == 0 && b.workspaceIsShown { // otherwise they were found to be guarded
		for _, dir := range b.lookAtTop().Suspects() {
			if gitDir := filepath.Join(dir, ".git"); b.follow(gitDir).IsDir() {
				b.gitDirs = append(b.gitDirs, gitDir)
			}
		}
	}
	seen := map[string]bool{}
	for _, gitDir := range b.gitDirs {
		b.screenRepository(b.follow(gitDir).Path, seen)
	}
	if c.Dir == "" {
		if current, err := paths.CurrentDir(); err == nil && paths.Within(current, b.Workspace.Path) {
			c.Dir = current
		}
	}
	for _, dir := range append([]string{b.Workspace.Path, c.Dir}, c.EarlierDirs...) {
		b.screenProject(b.follow(dir).File)
	}
	b.screenScripts()
}

func (b *builder) screenSettings(place settings.Place, home string, show bool) {
	if !filepath.IsAbs(place.Path) {
		return
	}
	found := b.follow(place.Path)
	if found.Info == nil {
		// It may yet appear where it would be seen.
		if place.Kind != settings.Framework && b.tree.claimOver(mount.Readable, found.Path) != nil {
			b.screen(found.File, filter.Options{Shell: place.Kind == settings.Shell})
		}
		return
	}
	if show {
		b.show(place.Path)
	}
	if found.IsDir() && place.Kind == settings.Framework {
		b.hideHistory(found.File)
	} else if found.IsDir() && place.Kind != settings.Git && !b.IsBroad(found.Path) {
		b.screenDirectory(place, home, show)
	}
	text := b.screen(found.File, filter.Options{Shell: place.Kind == settings.Shell})
	for _, named := range b.matching(settings.Named(place, text, home)) {
		if !filepath.IsAbs(named.Path) || b.screens > maxScreens {
			continue
		}
		// What a command could have written has no say in what is shown.
		file, shows := b.follow(named.Path).File, show && !b.IsUntrusted(found.Path)
		if shows && named.Kind == settings.Shell && file.Info != nil {
			b.toolchains.Sourced(file.Path)
		}
		if named.Kind == settings.Shell && b.isToolchainsProgram(file) {
			b.FilterScript(file)
		} else if !file.IsDir() && (named.Kind != settings.Shell || b.isUsersScript(file)) {
			b.screenSettings(named, home, shows)
		}
	}
}

// matching puts the files that it matches in the place of each script's name with a star.
func (b *builder) matching(places []settings.Place) (all []settings.Place) {
	for _, place := range places {
		dir, pattern := filepath.Split(place.Path)
		if place.Kind != settings.Shell || !strings.Contains(pattern, "*") || !filepath.IsAbs(dir) {
			all = append(all, place)
		} else if found := b.follow(dir); found.IsDir() && b.isUsersScript(found.File) && len(all) < maxScreens {
			for _, entry := range b.List(found.Path) {
				if matches, _ := filepath.Match(pattern, entry.Name()); matches && (entry.Name()[0] != '.' || pattern[0] == '.') {
					all = append(all, settings.Place{Path: dir + entry.Name(), Kind: place.Kind})
				}
			}
		}
	}
	return all
}

// screenDirectory takes the files in a directory of settings, and a shell's plugins there.
func (b *builder) screenDirectory(place settings.Place, home string, show bool) {
	for _, entry := range b.List(b.follow(place.Path).Path) {
		path := lookup.Join(place.Path, entry.Name())
		found := b.follow(path)
		switch isPlugin := entry.IsDir() && place.Kind == settings.Shell && b.screens <= maxScreens; {
		case isPlugin && entry.Name() == ".git":
			b.hideHistory(b.follow(place.Path).File)
		case isPlugin && b.hideHistory(found.File):
			b.screenPlugin(found.Path)
		case isPlugin || !found.IsDir():
			b.screenSettings(settings.Place{Path: path, Kind: place.Kind}, home, show)
		}
	}
}

// isUsersScript leaves out the system's scripts.
func (b *builder) isUsersScript(file File) bool {
	return b.IsPrivate(file.Path) || b.inHome(file.Path) || paths.Within(file.Path, "/nix")
}

// screenRepository covers a repository's config, and its worktrees' and submodules'.
func (b *builder) screenRepository(gitDir string, seen map[string]bool) {
	if seen[gitDir] {
		return
	}
	seen[gitDir] = true
	configs := []string{lookup.Join(gitDir, "config"), lookup.Join(gitDir, "config.worktree")}
	if worktrees := b.follow(lookup.Join(gitDir, "worktrees")); worktrees.IsDir() {
		for _, worktree := range b.files.Subdirectories(worktrees.Path) {
			configs = append(configs, lookup.Join(worktree, "config.worktree"))
		}
	}
	for _, config := range configs {
		b.screenSettings(settings.Place{Path: config, Kind: settings.Git}, paths.Home(), false)
	}
	if modules := b.follow(lookup.Join(gitDir, "modules")); modules.IsDir() && len(modules.Links) == 0 {
		for _, module := range b.files.ModuleDirs(modules.Path) {
			b.screenRepository(module, seen)
		}
	}
}

func (b *builder) screenProject(dir File) {
	if !dir.IsDir() || slices.Contains(b.projectDirs, dir.Path) {
		return
	}
	b.projectDirs = append(b.projectDirs, dir.Path)
	b.noteSearch(dir.Path, isProjectFile)
	for _, name := range b.projectFiles(dir.Path) {
		b.screen(b.follow(lookup.Join(dir.Path, name)).File, projectOptions(name))
	}
}

// projectFiles does not list the workspace's top a second time.
func (b *builder) projectFiles(dir string) (names []string) {
	if dir != b.Workspace.Path || b.top == nil || !b.top.IsListed() {
		return ProjectFiles(dir)
	}
	for name, isDir := range b.top.Entries() {
		if isProjectFile(name, isDir) {
			names = append(names, name)
		}
	}
	return names
}

func projectOptions(name string) filter.Options {
	return filter.Options{Project: name != ".npmrc", Shell: name == ".envrc"}
}

func isProjectFile(name string, isDir bool) bool { return !isDir && settings.InProject(name) }

// ProjectFiles names the files in dir that are screened if a command starts there.
func ProjectFiles(dir string) (names []string) {
	var buffer [4 << 10]byte
	err := lookup.Scan(dir, buffer[:], func(name string, isDir bool) {
		if isProjectFile(name, isDir) {
			names = append(names, strings.Clone(name))
		}
	})
	if err != nil { // a command may have made it so
		return []string{".env", ".env.local", ".env.development", ".env.production", ".envrc", ".npmrc"}
	}
	return names
}
