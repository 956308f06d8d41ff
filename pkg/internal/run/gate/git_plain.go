package gate

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/run/gate/trace"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/shellparse"
)

// gitVariables do what -c or --git-dir does, or put other code in Git's place.
const gitVariables = "GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_EXEC_PATH GIT_CONFIG_COUNT GIT_CONFIG_PARAMETERS " +
	"GIT_EXTERNAL_DIFF LD_PRELOAD LD_AUDIT DYLD_INSERT_LIBRARIES BASH_ENV BASH_FUNC_git%% BASH_FUNC_cd%% BASH_FUNC_cat%%"

// qualifiesForGit reports whether the command is nothing but listed calls of the
// system's git, with at most a cd before them and a here-document for a message.
func (j *judgement) qualifiesForGit() bool {
	if !j.Plain || j.Incomplete != "" {
		return false
	}
	for name := range strings.SplitSeq(gitVariables, " ") {
		if value, _ := trace.Getenv(j.command.Env, name); value != "" {
			return false
		}
	}
	checked := map[[2]string]bool{}
	isSystem := func(program, name, dir string) bool {
		key := [2]string{name, dir}
		checked[key] = checked[key] || j.inWorkspace(dir) && j.isSystemProgram(program, name, dir)
		return checked[key]
	}
	for _, c := range j.Calls {
		switch name := c.Args[0].Text; {
		case name == "cd" && j.isPlainChdir(c):
		case c.PrintsMessage && isSystem("cat", name, c.Dir):
		case c.Program == "git" && j.isPlainGit(c) && isSystem("git", name, c.Dir):
		default:
			return false
		}
	}
	return true
}

// isPlainChdir accepts a cd that stays in the workspace's own repository, whether
// it succeeds or not. Another's hooks would run under the grant.
func (j *judgement) isPlainChdir(c trace.Call) bool {
	if len(c.Args) != 2 || c.Syntax != Sh || !j.inWorkspace(c.Dir) {
		return false
	}
	dir := c.Args[1].Text
	if c.Args[1].Pattern != "" || dir == "" || dir[0] == '-' || dir[0] == '+' || slices.Contains(strings.Split(dir, "/"), "..") {
		return false
	}
	if !filepath.IsAbs(dir) {
		if search, _ := trace.Getenv(j.command.Env, "CDPATH"); search != "" {
			return false
		}
		dir = filepath.Join(c.Dir, dir)
	}
	dir, err := filepath.EvalSymlinks(dir)
	for ; err == nil && j.inWorkspace(dir); dir = filepath.Dir(dir) {
		if paths.SameFile(dir, j.Workspace) {
			return true
		}
		if anyExists(dir, ".git", "HEAD") {
			break
		}
	}
	return false
}

func anyExists(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

func (j *judgement) isPlainGit(c trace.Call) bool {
	g := parseGit(c.Args[1:])
	if g.escapes() || !g.reads() && !argv.OneOf(g.subcommand, gitWriters) {
		return false
	}
	// A glob can match a file that is named like an option.
	takesPaths := argv.OneOf(g.subcommand, "add rm mv restore checkout reset commit")
	if mayHideOption(c.Args[:len(c.Args)-len(g.rest)]) || !takesPaths && mayHideOption(g.rest) {
		return false
	}
	dir := c.Dir
	for _, o := range g.global.Options {
		if o.Name != "-C" {
			continue
		}
		if dir += "/" + o.Value.Text; filepath.IsAbs(o.Value.Text) { // not cleaned: link/.. is not "."
			dir = o.Value.Text
		}
		if !j.inWorkspace(dir) {
			return false
		}
	}
	switch g.subcommand {
	case "lfs":
		return argv.OneOf(g.Operand(0), "track untrack fetch pull checkout status ls-files") && j.isSystemProgram("git-lfs", "git-lfs", dir)
	case "push":
		return !g.Has("--repo --recurse-submodules -o --push-option") && (len(g.Operands) == 0 || j.isOthersRepository(g.Operands[0], dir))
	case "remote":
		return !argv.OneOf(g.Operand(0), "add set-url") || !slices.ContainsFunc(g.Operands[min(2, len(g.Operands)):], func(f argv.Field) bool {
			return !strings.ContainsAny(f.Text, ":/") || !j.isOthersRepository(f, dir)
		})
	}
	return true
}

// isOthersRepository reports whether a remote's name or address cannot lead to a
// repository that a command wrote, whose hooks a push would run.
func (j *judgement) isOthersRepository(remote argv.Field, dir string) bool {
	scheme, rest, hasColon := strings.Cut(remote.Text, ":")
	switch {
	case remote.Pattern != "" || strings.HasPrefix(remote.Text, "~"):
		return false
	case filepath.IsAbs(remote.Text):
		target, err := filepath.EvalSymlinks(remote.Text)
		home, _ := trace.Getenv(j.command.Env, "HOME")
		return err == nil && target == remote.Text && !j.inWorkspace(target) && (home == "" || !paths.Within(target, home))
	case strings.Contains(scheme, "/") || strings.HasPrefix(rest, ":"):
		return false
	case hasColon:
		return !strings.HasPrefix(rest, "//") || argv.OneOf(scheme, "https http ssh git")
	}
	// If no remote has the name, Git takes it for a path from the top.
	return !anyExists(dir, scheme, scheme+".git") && !anyExists(j.Workspace, scheme, scheme+".git")
}

// isMessage reports whether word i of a call of git is "$(cat <<'EOF' ... EOF)" after
// -m, as agents write a message. Its text is known, and is one argument.
func isMessage(words []shellparse.Word, i int) bool {
	if i < 2 {
		return false
	}
	program, _ := words[0].Literal()
	option, _ := words[i-1].Literal()
	parts := slices.DeleteFunc(slices.Clone(words[i]), func(p shellparse.Part) bool { return p.Kind == shellparse.Literal && p.Text == "" })
	if filepath.Base(program) != "git" || !argv.OneOf(option, "-m -am -qm -sm -qam --message") ||
		len(parts) != 1 || parts[0].Kind != shellparse.CommandSubst || !parts[0].Quoted {
		return false
	}
	body := parts[0].Body
	if len(body) != 1 || body[0].Negated || body[0].Next != shellparse.Then || len(body[0].Commands) != 1 {
		return false
	}
	cat := body[0].Commands[0]
	if cat.Kind != shellparse.Simple || len(cat.Assigns) > 0 || len(cat.Words) != 1 || len(cat.Redirects) != 1 {
		return false
	}
	name, _ := cat.Words[0].Literal()
	input := cat.Redirects[0]
	text, isLiteral := input.Target.Literal()
	// The bash of macOS ends the substitution at a parenthesis in the text.
	return name == "cat" && input.Op == shellparse.HereDoc && input.Descriptor == "" && isLiteral &&
		(runtime.GOOS != "darwin" || !strings.Contains(text, ")"))
}

// expandCall is [reader.expand] for a simple command's words. It notes whether they are plain.
func (r *reader) expandCall(words []shellparse.Word) (args []argv.Field, plain bool) {
	plain, start := true, 0
	for i, word := range words {
		if _, literal := word.Literal(); literal {
			continue
		}
		if !plain || !isMessage(words, i) {
			plain = false
			continue
		}
		args = append(args, r.expand(words[start:i]...)...)
		wasPlain, cat := r.Plain, len(r.Calls)
		args, start = append(args, r.expand(word)...), i+1
		if len(r.Calls) == cat+1 {
			r.Plain, r.Calls[cat].PrintsMessage = wasPlain, true
		}
	}
	if start == 0 {
		return r.expand(words...), plain
	}
	return append(args, r.expand(words[start:]...)...), plain
}
