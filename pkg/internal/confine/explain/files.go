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
		return hiddenRemedy(path).deny("use", path), file.Info != nil || readOnly
	case kind == fs.ModeSocket:
		return allowWith("--allow-socket", path).deny("connect to", path), !l.HasSocket(path) && writable(path)
	case kind&fs.ModeDevice != 0:
		return allowWith("--device", path).deny("open", path), !l.HasDevice(path)
	case l.IsPrivate(path) && !l.IsVisible(path) && !readOnly:
		if file.Info == nil { // it may have been about to be made
			dir := filepath.Dir(path)
			_, outOfSight := f.readDenial(lookup.Follow(dir))
			return allowWith("--read", dir).after("it is in a private place; use --write to change it, or ").deny("find", dir), outOfSight
		}
		return f.readDenial(lookup.Found{File: file})
	case file.Info != nil && !l.IsPrivate(path) && !l.IsVisible(path) && !paths.Within(l.Workspace.Path, path):
		return allowWith("--write", path).after("its /tmp is private; ").deny("find", path), true
	case !readOnly || paths.Within(path, "/proc") || paths.Within(path, "/sys") || (l.IsWritable(path) && !l.IsGuarded(path)):
		return policy.Denial{}, false
	}
	root := existing(path)
	return f.writeRemedy(path, root).deny("write to", path), writable(root)
}

func (f *Failure) writeRemedy(path, root string) remedy {
	l := f.Layout
	below, _, _ := strings.Cut(strings.TrimPrefix(path[len(root):], "/"), "/")
	_, filtered := l.MadeContent(path)
	filtered = filtered && !strings.Contains(path, "/.git/")
	inWorkspace := paths.Within(path, l.Workspace.Path)
	switch {
	case f.Policy.Mode == policy.ReadOnly && inWorkspace:
		return allowWith("--sandbox", "workspace-write").after("this run is read-only; for an agent that may write, ")
	case f.Policy.Mode == policy.ReadOnly:
		return offer("this run is read-only; allow it", policy.Allowance{Sandbox: "workspace-write", Flag: "--write", Value: root})
	case filtered:
		return allowWith("--read", path).after("its credentials are filtered out, so it cannot be changed; to use it as it is, ")
	case l.InGrantedRepository(path):
		return advise("Git's hooks and config stay read-only; change them outside Zuno")
	case strings.Contains(path+"/", "/.git/"):
		return remedy{policy.GitRemedy, policy.Allowance{Flag: "--allow-git-write"}}
	case l.Liftable(path) != "":
		return allowWith("--write", l.Liftable(path)).after("the host may run what is written there; if you accept that, ")
	case l.IsWritable(path):
		return advise("it is protected, and no flag lifts that")
	case paths.Within(paths.ConfigDir(), root) || paths.Within(paths.StateDir(), root) || below != "" && root == filepath.Dir(home.Store()):
		return allowWith("--write", filepath.Join(root, below))
	}
	return allowWith("--write", root)
}

func hiddenRemedy(path string) remedy {
	if credentials.ShownByStandard(path) {
		return allowWith("--credentials", "standard").after("it is a hidden credential; ")
	}
	return advise("it is hidden, and no flag lifts that")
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
