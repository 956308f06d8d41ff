package gitview

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

// repository is the one that a call is about. Names count from its top.
type repository struct {
	program string
	// global are the call's own options, which lead to this repository.
	global []string
	// dir is where the call's pathspecs count from.
	top, gitDir, dir string
	// writable means that its metadata is.
	writable          bool
	masked, protected nameSet
}

type nameSet map[string]bool

// over returns the member that is name or holds it, or "".
func (s nameSet) over(name string) string {
	for name = strings.TrimSuffix(name, "/"); len(name) > 0 && name != "." && name != "/"; name = path.Dir(name) {
		if s[name] {
			return name
		}
	}
	return ""
}

func openRepository(c call, view wire.GitView) (*repository, bool) {
	out, err := output(c.program, slices.Concat(c.global, []string{"rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix"}), "", "")
	lines := strings.Split(out, "\n")
	if err != nil || len(lines) < 3 {
		return nil, false
	}
	r := &repository{program: c.program, global: c.global, top: lines[0], gitDir: lines[1], dir: filepath.Join(lines[0], lines[2])}
	r.writable = unix.Access(r.gitDir, unix.W_OK) == nil
	r.masked, r.protected = r.namesOf(view.Masked), r.namesOf(view.Protected)
	return r, true
}

func (r *repository) namesOf(paths []string) nameSet {
	names := nameSet{}
	for _, file := range paths {
		if name, ok := strings.CutPrefix(file, r.top+"/"); ok && !strings.HasPrefix(name+"/", ".git/") {
			names[name] = true
		}
	}
	return names
}

// output runs git on an index, or on the call's own if that is "".
func output(program string, args []string, index, input string) (string, error) {
	var out, problem bytes.Buffer
	git := &exec.Cmd{Path: program, Args: append([]string{"git"}, args...), Stdin: strings.NewReader(input), Stdout: &out, Stderr: &problem}
	if index != "" {
		git.Env = append(os.Environ(), "GIT_INDEX_FILE="+index)
	}
	if err := git.Run(); err != nil {
		return out.String(), policy.Errorf(policy.IOError, "cannot keep hidden paths from Git: %s", cmp.Or(strings.TrimSpace(problem.String()), err.Error())).
			Hint("see whether `git status` works outside Zuno")
	}
	return out.String(), nil
}

// git asks Git something in dir, with nothing that would change the form of the answer.
func (r *repository) git(dir, index, input string, args ...string) (string, error) {
	own := []string{
		"-C", dir, "--git-dir=" + r.gitDir, "--work-tree=" + r.top,
		"-c", "core.hooksPath=/dev/null", "-c", "diff.relative=false", "-c", "diff.renames=false", "-c", "log.showSignature=false",
	}
	if index != "" { // its shared half would be left in the Git directory
		own = append(own, "-c", "core.splitIndex=false")
	}
	return output(r.program, slices.Concat(r.global, own, args), index, input)
}

// line is Git's answer, or "" if it fails.
func (r *repository) line(args ...string) string {
	out, err := r.git(r.dir, "", "", args...)
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(out, "\n")
}

// list is an answer whose items end in NUL. If the question fails, so will the call itself.
func (r *repository) list(args ...string) []string { return items(r.line(args...)) }

func items(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == 0 })
}

// ignoreMasked keeps untracked masked paths from being added or stashed.
func (r *repository) ignoreMasked(c call, scratch string) (call, error) {
	usual := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")), "git/ignore")
	own := cmp.Or(r.line("config", "--path", "core.excludesFile"), usual)
	if !filepath.IsAbs(own) {
		own = filepath.Join(r.top, own)
	}
	patterns, _ := os.ReadFile(own) // most people have none
	for name := range r.masked {
		patterns = append(patterns, "\n"+patternOf(name)...)
	}
	file := filepath.Join(scratch, "ignore")
	return c.withSetting("core.excludesFile", file), os.WriteFile(file, patterns, 0o600)
}

// spareFromCleaning has `git clean` pass over what it cannot remove.
func (r *repository) spareFromCleaning(c call) call {
	option := "--exclude="
	if c.has("-X") { // then it is the ignored files that go
		option += "!"
	}
	var spared []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(r.masked)), slices.Collect(maps.Keys(r.protected))) {
		spared = append(spared, option+patternOf(name))
	}
	c.rest = append(spared, c.rest...)
	return c
}

// patternOf matches one name, in the syntax of .gitignore, which cannot spell a line break.
func patternOf(name string) string {
	return "/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?").Replace(name)
}
