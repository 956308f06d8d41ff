package layout

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"zuno/pkg/internal/confine/credentials"
	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/confine/toolchain"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/mount"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/filter"
	"zuno/pkg/policy"
)

// Command is what a sandbox is built for. It can add toolchains to the view, and files to filter.
type Command struct {
	Dir string
	Env []string
	// EarlierDirs are where other commands of the same sandbox start.
	EarlierDirs []string
	// Files are the contents of files to make, by their paths in the sandbox's own /dev.
	Files map[string]string
	// SelfTest means that the command is Zuno's own, so nothing on the host is made or changed for it.
	SelfTest bool
}

// systemLinks are the system's own paths that may lead into a private place.
var systemLinks = [...]string{"/etc/resolv.conf", "/etc/hosts", "/etc/localtime", "/etc/ssl", "/usr/local", "/opt", "/nix"}

// certificateVariables name the roots that TLS clients trust.
var certificateVariables = [...]string{
	"SSL_CERT_DIR", "SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "PIP_CERT",
	"AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "DENO_CERT", "npm_config_cafile", "CODEX_CA_CERTIFICATE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
}

// BundleVariables are those that name a file of roots: all but the first. Do not change them.
func BundleVariables() []string { return certificateVariables[1:] }

// showAll shows what commands need of the private places.
func (b *builder) showAll(c Command) {
	if !b.policy.Confined() {
		return
	}
	for _, path := range systemLinks {
		b.show(path)
	}
	for path, content := range c.Files {
		b.claim(Mount{Kind: mount.Made, Target: path, Content: content})
	}
	for _, name := range certificateVariables {
		b.show(os.Getenv(name))
	}
	b.host = home.NewHost(paths.Home(), os.Getenv, b.readOwn)
	for _, dir := range b.host.Downloads() {
		b.show(dir)
	}
	b.replacePNPMStores()
	if b.policy.Credentials == policy.CredentialsStandard {
		for _, path := range credentials.Standard(b.homes) {
			b.showWithLinkedFiles(path)
		}
	}
	b.showRepositoryAbove()
	finder := toolchain.Find(b, paths.Home())
	b.toolchains = finder
	finder.Command(c.Env)
	finder.Project(b.Workspace.Path)
	if c.Dir != "" && c.Dir != b.Workspace.Path {
		finder.Project(c.Dir)
	}
	for _, path := range slices.Concat(b.policy.ReadableRoots, b.policy.WritableRoots, b.policy.AllowedSockets) {
		b.showLinks(b.follow(lookup.Join(b.Workspace.Path, path)).Links)
	}
	// The way by which the user came, as when ~/code is a link to another disk.
	for _, path := range [...]string{b.policy.Workspace, os.Getenv("PWD")} {
		if filepath.IsAbs(path) {
			if found := b.follow(path); paths.Within(found.Path, b.Workspace.Path) {
				b.showLinks(found.Links)
			}
		}
	}
}

// showRepositoryAbove is for a workspace that is one directory of a checkout. A
// repository of the home's own holds much else.
func (b *builder) showRepositoryAbove() {
	top := b.files.Enclosing(b.Workspace.Path).Top
	if top == "" || top == b.Workspace.Path || b.holdsHome(top) || b.isStateDir(top) {
		return
	}
	repository, _ := b.repositoryAt(top)
	if !repository.IsDir() || !b.IsPrivate(top) {
		return
	}
	b.Show(lookup.Found{File: repository})
	b.Show(b.follow(lookup.Join(top, ".git")))
	for dir := b.Workspace.Path; dir != top; {
		dir = filepath.Dir(dir)
		b.dirsAbove = append(b.dirsAbove, dir)
		for _, name := range [...]string{".gitignore", ".gitattributes"} {
			if found := b.follow(lookup.Join(dir, name)); len(found.Links) == 0 && !found.IsDir() {
				b.Show(found)
			}
		}
	}
	b.GitIsAbove = true
}

// show makes a path of Zuno's own choice readable, with the links on the way to it,
// and reports whether it did. It refuses what is missing or broad, and a way through
// a link that a repository or a command could have made. Hidden still beats it.
func (b *builder) show(path string) (File, bool) {
	if !filepath.IsAbs(path) {
		return File{}, false
	}
	found := b.follow(path)
	if found.Info == nil || (found.IsDir() && b.IsBroad(found.Path)) || found.AnyLink(b.IsUntrusted) {
		return File{}, false
	}
	b.Show(found)
	return found.File, true
}

// replacePNPMStores gives pnpm an empty store where the private home does not. It
// must write to one at the very path that it used on the host.
func (b *builder) replacePNPMStores() {
	if onMac || b.policy.Mode != policy.WorkspaceWrite || b.policy.Caches == policy.CachesNone {
		return
	}
	for _, path := range b.host.PNPMStores(b.Workspace.Path) {
		if !filepath.IsAbs(path) || b.tree.claimOver(mount.Home, path) != nil {
			continue
		}
		if found := b.follow(path); len(found.Links) == 0 && b.canReplace(found.File) && !paths.Within(b.Workspace.Path, found.Path) {
			b.claim(Mount{Kind: mount.Temporary, Source: found.File})
		}
	}
}

// readOwn reads a settings file, unless a repository or a command could have written it.
func (b *builder) readOwn(path string) string {
	found := b.follow(path)
	if found.Info == nil || b.IsUntrusted(found.Path) || found.AnyLink(b.IsUntrusted) {
		return ""
	}
	return b.files.Text(found.Path)
}

// showWithLinkedFiles also follows the links directly inside a directory, which
// is how dotfile managers install keys.
func (b *builder) showWithLinkedFiles(path string) {
	if dir, ok := b.show(path); ok && dir.IsDir() {
		for _, entry := range b.List(dir.Path) {
			if link := lookup.Join(dir.Path, entry.Name()); entry.Type() == fs.ModeSymlink && !b.follow(link).IsDir() {
				b.show(link)
			}
		}
	}
}

// showLinks makes each link again if the sandbox would lack it. That grants nothing.
func (b *builder) showLinks(links []lookup.Link) {
	for _, link := range links {
		if b.IsPrivate(link.Path) {
			b.claim(Mount{Kind: mount.Link, Target: link.Path, Link: link.Target})
		}
	}
}

// Show implements [toolchain.View].
func (b *builder) Show(found lookup.Found) {
	b.showLinks(found.Links)
	if found.Info != nil && (found.IsDir() || found.Info.Mode().IsRegular()) && b.IsPrivate(found.Path) && !b.isLockedAway(found.Path) {
		b.claim(Mount{Kind: mount.Readable, Source: found.File})
	}
}

// IsShown implements [toolchain.View].
func (b *builder) IsShown(dir string) bool {
	return b.IsPrivate(dir) && b.tree.claimOver(mount.Readable, dir) != nil
}

// Hide implements [toolchain.View].
func (b *builder) Hide(found lookup.Found) { b.claim(Mount{Kind: mount.Hidden, Source: found.File}) }

// Filter implements [toolchain.View].
func (b *builder) Filter(found lookup.Found) { b.screen(found.File, filter.Options{}) }

// Follow implements [toolchain.View].
func (b *builder) Follow(path string) lookup.Found { return b.follow(path) }

// Watch implements [toolchain.View].
func (b *builder) Watch(dir string) { b.listed = append(b.listed, dir) }

// List also watches dir.
func (b *builder) List(dir string) []fs.DirEntry {
	b.Watch(dir)
	return lookup.List(dir)
}

// IsUntrusted implements [toolchain.View]. A read-only workspace may have been writable before.
func (b *builder) IsUntrusted(path string) bool {
	return b.inRoot(path) || (paths.Within(path, b.Workspace.Path) && !b.holdsHome(b.Workspace.Path))
}

// personalDirs count from a home directory.
var personalDirs = [...]string{"Desktop", "Documents", "Downloads"}

// IsBroad implements [toolchain.View].
func (l *Layout) IsBroad(dir string) bool {
	n := l.tree.nearest(dir)
	return l.holdsHome(dir) || l.isStateDir(dir) || l.isInHomeAs(dir, personalDirs[:]) || dir == l.runtimeDir ||
		slices.Contains(peoplesDirs[:], filepath.Dir(dir)) || (n.path == dir && n.claimOf(mount.Private) != nil) ||
		(dir != l.Workspace.Path && paths.Within(l.Workspace.Path, dir))
}
