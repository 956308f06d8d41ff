package explain

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/credentials"
	"zuno/pkg/internal/confine/home"
	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// maxSuspects bounds the paths looked at for one command.
const maxSuspects = 200

// fileDenials reads error messages. A path in one counts only if the sandbox
// would indeed have refused it, and the host would not.
func (f *Failure) fileDenials() (denials []policy.Denial) {
	budget := maxSuspects
	for line := range strings.Lines(f.Output) {
		lower := strings.ToLower(line)
		readOnly := mentions(lower, "read-only file system", "erofs") ||
			(runtime.GOOS == "darwin" && mentions(lower, "operation not permitted", "eperm")) // Seatbelt's one answer
		if !readOnly && !mentions(lower, "permission denied", "eacces", "no such file", "enoent", "resource busy", "not found", "nonexistent") {
			continue
		}
		for _, written := range suspects(line, readOnly) {
			if budget--; budget < 0 {
				return denials
			}
			if denial, ok := f.fileDenial(f.Layout.Locate(f.Start.Dir, written), readOnly); ok {
				denial.Likely = true
				denials = append(denials, denial)
				break
			}
		}
	}
	return denials
}

// suspects are the paths that a message may be about, the likeliest first.
// Programs put the one that failed last.
func suspects(line string, bareNames bool) (paths []string) {
	line = strings.NewReplacer("‘", "'", "’", "'", "`", "'", `"`, "'").Replace(strings.TrimSpace(line))
	for rest := line; ; {
		end := strings.LastIndexByte(rest, '\'')
		start := strings.LastIndexByte(rest[:max(end, 0)], '\'')
		if start < 0 {
			break
		}
		paths, rest = append(paths, rest[start+1:end]), rest[:start]
	}
	// Otherwise it is "PROGRAM: VERB PATH: REASON".
	clauses := strings.Split(line, ": ")
	for _, clause := range slices.Backward(clauses) {
		if at := strings.Index(" "+clause, " /"); at >= 0 {
			paths = append(paths, clause[at:])
		}
	}
	if len(clauses) > 1 && bareNames {
		if words := strings.Fields(clauses[len(clauses)-2]); len(words) > 0 {
			paths = append(paths, words[len(words)-1])
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" || len(path) > 4096 || strings.ContainsRune(path, 0) })
}

func (f *Failure) fileDenial(file layout.File, readOnly bool) (policy.Denial, bool) {
	l, path := f.Layout, file.Path
	var kind fs.FileMode
	if file.Info != nil {
		kind = file.Info.Mode().Type()
	}
	switch {
	case l.IsHidden(path):
		return policy.Denial{Operation: "use", Target: path, Remedy: hiddenRemedy(path)}, file.Info != nil || readOnly
	case kind == fs.ModeSocket:
		return policy.Denial{Operation: "connect to", Target: path, Remedy: allowWith("--allow-socket", path)}, !l.HasSocket(path) && writable(path)
	case kind&fs.ModeDevice != 0:
		return policy.Denial{Operation: "open", Target: path, Remedy: allowWith("--device", path)}, !l.HasDevice(path)
	case l.IsPrivate(path) && !l.IsVisible(path) && !readOnly:
		if file.Info == nil { // it may have been about to be made
			dir := filepath.Dir(path)
			_, outOfSight := f.readDenial(lookup.Follow(dir))
			return policy.Denial{Operation: "find", Target: dir, Remedy: "it is in a private place; " + allowWith("--read", dir) + ", or --write to change it"}, outOfSight
		}
		return f.readDenial(lookup.Found{File: file})
	case file.Info != nil && !l.IsPrivate(path) && !l.IsVisible(path) && !paths.Within(l.Workspace.Path, path):
		return policy.Denial{Operation: "find", Target: path, Remedy: "its /tmp is private; " + allowWith("--write", path)}, true
	case !readOnly || paths.Within(path, "/proc") || paths.Within(path, "/sys") || (l.IsWritable(path) && !l.IsGuarded(path)):
		return policy.Denial{}, false
	}
	root := existing(path)
	return policy.Denial{Operation: "write to", Target: path, Remedy: f.writeRemedy(path, root)}, writable(root)
}

func (f *Failure) writeRemedy(path, root string) string {
	l := f.Layout
	below, _, _ := strings.Cut(strings.TrimPrefix(path[len(root):], "/"), "/")
	_, filtered := l.MadeContent(path)
	filtered = filtered && !strings.Contains(path, "/.git/")
	inWorkspace := paths.Within(path, l.Workspace.Path)
	switch {
	case f.Policy.Mode == policy.ReadOnly && inWorkspace:
		return "this run is read-only; allow it with --sandbox workspace-write, and an agent that may write"
	case f.Policy.Mode == policy.ReadOnly:
		return "this run is read-only; " + allowWith("--sandbox workspace-write --write", root)
	case filtered:
		return "its credentials are filtered out, so it cannot be changed; to use it as it is, " + allowWith("--read", path)
	case l.InGrantedRepository(path):
		return "Git's hooks and config stay read-only; change them outside Zuno"
	case strings.Contains(path+"/", "/.git/"):
		return policy.GitRemedy
	case l.Liftable(path) != "":
		return "the host may run what is written there; if you accept that, " + allowWith("--write", l.Liftable(path))
	case l.IsWritable(path):
		return "it is protected, and no flag lifts that"
	case paths.Within(paths.ConfigDir(), root) || paths.Within(paths.StateDir(), root):
		return root + " is too much to make writable; create what it needs first, then " + allowWith("--write", filepath.Join(root, below))
	case below != "" && root == filepath.Dir(home.Store()):
		return "create " + filepath.Join(root, below) + " and grant only that, or open all the host's caches to it with --write " + shellparse.Quote(root)
	}
	return allowWith("--write", root)
}

func hiddenRemedy(path string) string {
	if credentials.ShownByStandard(path) {
		return "it is a hidden credential; allow it with --credentials standard"
	}
	return "it is hidden, and no flag lifts that"
}

func allowWith(flag, path string) string {
	return "allow it with " + flag + " " + shellparse.Quote(path)
}

// existing is path, or its nearest ancestor that exists.
func existing(path string) string {
	for {
		if _, err := os.Lstat(path); err == nil || path == filepath.Dir(path) {
			return path
		}
		path = filepath.Dir(path)
	}
}
