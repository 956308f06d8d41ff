package allow

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/domain"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/secret"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// Offer splits what a command wanted into the flags that may be offered, and a line
// for each of the rest that says why not. A hostile command chooses what it is refused,
// so what is not known to be modest is left for a person to name.
func Offer(p policy.Policy, wanted []policy.Allowance) (offered []flags.Given, leftOut []string, err error) {
	l, err := withoutGrants(p)
	if err != nil {
		return nil, nil, err
	}
	for _, a := range wanted {
		if why := objection(l, a); why != "" {
			leftOut = append(leftOut, notice.Plain(shellparse.Join(a.Args()))+": "+why)
		} else {
			offered = append(offered, flags.Given{Name: a.Flag, Value: a.Value})
		}
	}
	return offered, leftOut, nil
}

// withoutGrants lays out only p's workspace and what it hides.
func withoutGrants(p policy.Policy) (*layout.Layout, error) {
	return layout.Resolve(policy.Policy{Workspace: p.Workspace, WorkspaceImplied: p.WorkspaceImplied, HiddenPaths: p.HiddenPaths, OptionalPaths: p.OptionalPaths, TrustedFiles: p.TrustedFiles})
}

func objection(l *layout.Layout, a policy.Allowance) string {
	switch {
	case a.Sandbox != "" || a.Flag == "--sandbox":
		return "that run was read-only"
	case a.Flag == "--allow-git-write":
		return "it is for one command"
	case a.Flag == "--read" || a.Flag == "--write":
		return pathObjection(l, a.Value, a.Flag == "--write")
	case a.Flag == "--allow-domain":
		entry, err := domain.ParseEntry(a.Value)
		if err != nil || entry.Wildcard || entry.IsLocalhost() || entry.Name == "" {
			return "an address may be this host's, or a service that hands out credentials"
		}
		return ""
	case a.Flag == "--host-port" || a.Flag == "--ptrace" || a.Flag == "--network" && a.Value == policy.NetworkLoopback.String():
		return ""
	}
	return "it may give a credential, or control of the host"
}

// dataRoots are where, outside the home, a directory holds no part of the system.
var dataRoots = [...]string{"/srv", "/data"}

func pathObjection(l *layout.Layout, path string, write bool) string {
	found := lookup.Follow(path)
	home := lookup.Follow(paths.Home()).Path
	isInHome := paths.Within(path, home)
	below := func(dir string) bool { return path != dir && paths.Within(path, dir) }
	// Beside the workspace, as in a directory of checkouts.
	beside := filepath.Dir(l.Workspace.Path)
	isBeside := below(beside) && !paths.Within(home, beside) && !slices.Contains(systemRoots[:], beside)
	switch {
	case !filepath.IsAbs(path) || found.Path != path:
		return "it leads somewhere else"
	case l.IsBroad(path):
		return "it holds too much"
	case paths.Within(path, l.Workspace.Path) || write && holdsPrograms(path):
		return "it holds a credential, or what the host runs"
	case !isInHome && !isBeside && !slices.ContainsFunc(dataRoots[:], below):
		return "it is the system's, or another user's"
	case l.IsHidden(path) || hasDotName(strings.TrimPrefix(path, commonDir(path, l.Workspace.Path))) || mayBeCredential(found.File),
		paths.Within(path, filepath.Join(home, "Library")) || paths.Within(path, filepath.Join(home, "snap")):
		return "it may hold a credential, or settings that the host runs"
	}
	return ""
}

// systemRoots may hold a workspace, and much else beside it.
var systemRoots = [...]string{"/etc", "/opt", "/usr", "/usr/local", "/var", "/var/lib", "/var/tmp", "/run", "/tmp", "/private/tmp", "/mnt", "/media", "/Volumes"}

// commonDir is the deepest directory that holds both paths.
func commonDir(path, other string) string {
	for !paths.Within(other, path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

func hasDotName(path string) bool { return strings.Contains("/"+path, "/.") }

func holdsPrograms(path string) bool {
	return slices.ContainsFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		return filepath.IsAbs(dir) && (paths.Within(lookup.Follow(dir).Path, path) || paths.Within(path, lookup.Follow(dir).Path))
	})
}

// mayBeCredential looks at a file, or at those directly in a directory.
func mayBeCredential(file lookup.File) bool {
	const mostFiles, mostBytes = 200, 64 << 10
	isSecret := func(path string) bool {
		return slices.Contains([]string{".pem", ".key", ".p12", ".pfx", ".kdbx"}, filepath.Ext(path)) || secret.In(lookup.ReadStart(path, mostBytes))
	}
	if !file.IsDir() {
		return file.Info != nil && (!file.Info.Mode().IsRegular() || isSecret(file.Path))
	}
	entries := lookup.List(file.Path)
	return slices.ContainsFunc(entries[:min(len(entries), mostFiles)], func(entry os.DirEntry) bool {
		// Another home has its .ssh.
		return entry.Name() == ".ssh" || entry.Type().IsRegular() && isSecret(filepath.Join(file.Path, entry.Name()))
	})
}
