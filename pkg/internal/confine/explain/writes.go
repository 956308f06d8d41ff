package explain

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/confine/gitfiles"
	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// maxTrace is how much of a traceback is read, from its end.
const maxTrace = 120

// complaint is an error message in lower case, and the indented lines before it.
type complaint struct {
	text, trace string
	// isLikeliest means that the path in hand is the one most likely meant.
	isLikeliest bool
}

func (c complaint) isReadOnly() bool {
	return mentions(c.text, "read-only file system", "erofs") ||
		(runtime.GOOS == "darwin" && mentions(c.text, "operation not permitted", "eperm")) // Seatbelt's one answer
}

func (c complaint) makesDirectory() bool {
	return mentions(c.text, "mkdir", "create director", "leading director", "work tree dir") || mentions(c.trace, "mkdir", "makedirs")
}

// needsParent spots an operation on a name, for which a grant on the path itself is no use.
func (f *Failure) needsParent(c complaint) bool {
	// Without -p, mkdir fails on the directory that the grant would make.
	plainMkdir := strings.HasPrefix(c.text, "mkdir:") && !slices.ContainsFunc(wordsOf(f.Start.Args...), func(word string) bool { return among(word, "-p --parents -pv") })
	return plainMkdir || mentions(c.text, "remove", "unlink", "rename", "cannot move", "template", "mkdtemp", "symbolic link", "symlink")
}

// creates reports whether a missing file was about to be made. bash does not say.
func (f *Failure) creates(c complaint) bool {
	return c.makesDirectory() || mentions(c.text, "create", "touch", "writ") || mentions(c.text, "sh: ") && mentions(strings.Join(f.Start.Args, " "), ">")
}

func (f *Failure) writeRemedy(path string, message complaint) remedy {
	l := f.Layout
	inGit := strings.Contains(existing(path)+"/", "/.git/")
	_, filtered := l.MadeContent(path)
	switch {
	case f.Policy.Mode == policy.ReadOnly && paths.Within(path, l.Workspace.Path):
		return allowWith("--sandbox", "workspace-write").after("this run is read-only; for an agent that may write, ")
	case (filtered && !inGit) || slices.Contains(f.FilteredLate, path):
		return allowWith("--read", path).after("its credentials are filtered out, so it cannot be changed; to use it as it is, ")
	case l.InGrantedRepository(path):
		return advise("Git's hooks and config stay read-only; change them outside Zuno")
	case inGit && !f.Policy.GitWrite && f.isOwnGit(path):
		return remedy{policy.GitRemedy, policy.Allowance{Flag: "--allow-git-write"}}
	case inGit:
		top, _, _ := strings.Cut(path+"/", "/.git/")
		return advise("that is another repository; work in it with --workspace " + shellparse.Quote(top) + " --allow-git-write")
	case l.Liftable(path) != "":
		return allowWith("--write", l.Liftable(path)).after("the host may run what is written there; if you accept that, ")
	case l.IsWritable(path):
		return advise("it is protected, and no flag lifts that")
	}
	return f.outsideRemedy(path, message)
}

// isOwnGit reports whether path is metadata of the workspace's repository.
func (f *Failure) isOwnGit(path string) bool {
	common := gitfiles.Enclosing(f.Layout.Workspace.Path).CommonDir
	return common != "" && paths.Within(path, lookup.Follow(common).Path) || paths.Within(path, lookup.Join(f.Layout.Workspace.Path, ".git"))
}

// outsideRemedy finds the least that must be writable. --write makes a missing
// path as a directory.
func (f *Failure) outsideRemedy(path string, message complaint) remedy {
	root, parent := existing(path), filepath.Dir(path)
	grant, isFile := parent, !message.makesDirectory()
	switch {
	case root != path && root != parent:
		below, _, _ := strings.Cut(strings.TrimPrefix(path[len(root):], "/"), "/")
		for grant = filepath.Join(root, below); f.isBroad(grant) && grant != parent; grant = filepath.Join(grant, below) {
			below, _, _ = strings.Cut(path[len(grant)+1:], "/")
		}
	case !f.needsParent(message) && (root == path || !isFile), root == parent && !isFile && f.isBroad(parent):
		grant = path
	}
	allow := policy.Allowance{Flag: "--write", Value: grant}
	lead := "allow it"
	if f.Policy.Mode == policy.ReadOnly {
		lead, allow.Sandbox = "this run is read-only; allow it", "workspace-write"
	}
	switch tooMuch := grant + " is too much to make writable; "; {
	case !f.isBroad(grant):
		return offer(lead, allow)
	case root == parent && !f.needsParent(message):
		allow.Value = path
		return advise(tooMuch + "create the file first, then " + offer(lead, allow).text)
	default:
		return advise(tooMuch + "do that outside Zuno, or in a directory of its own")
	}
}

// isBroad reports whether dir holds the files of many programs or projects.
func (f *Failure) isBroad(dir string) bool {
	if file := lookup.Follow(dir); file.Info != nil && !file.IsDir() {
		return false
	}
	return f.Layout.IsBroad(dir) || paths.Within(paths.ConfigDir(), dir) || paths.Within(paths.StateDir(), dir) ||
		lookup.Exists(dir) && among(filepath.Dir(strings.TrimPrefix(dir, "/private")), "/ /usr /usr/local /var")
}

// worktreeDenials needs no output: Git is told where the new worktree goes.
func (f *Failure) worktreeDenials() []policy.Denial {
	words := f.Start.Args
	if !slices.Contains(words, "worktree") {
		words = wordsOf(words...)
	}
	at := slices.Index(words, "worktree")
	if at < 1 || at+2 >= len(words) || words[at+1] != "add" || slices.Contains(words[:at], "cd") || slices.Contains(words[:at], "-C") {
		return nil
	}
	for i := at + 2; i < len(words); i++ {
		if strings.HasPrefix(words[i], "-") || among(words[i-1], "-b -B --reason") {
			continue
		}
		path := f.Layout.Locate(f.Start.Dir, words[i]).Path
		if mentions(words[i], "$", "~") || f.Layout.IsWritable(path) || f.Layout.IsHidden(path) || !writable(existing(path)) {
			break
		}
		return []policy.Denial{likely(f.outsideRemedy(path, complaint{text: "mkdir"}).deny("write to", path))}
	}
	return nil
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
