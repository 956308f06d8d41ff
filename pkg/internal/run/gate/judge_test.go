//go:build unix

package gate

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"zuno/pkg/internal/run/decide"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/shellparse"
	"zuno/pkg/policy"
)

// layers reads "PATTERN=ACTION,..." for each layer. A leading "project:" marks an untrusted one.
func layers(specs ...string) (list []decide.RuleLayer) {
	for _, spec := range specs {
		layer := decide.RuleLayer{Name: "test"}
		spec, layer.Untrusted = strings.CutPrefix(spec, "project:")
		for rule := range strings.SplitSeq(spec, ",") {
			pattern, name, _ := strings.Cut(rule, "=")
			action, err := policy.Parse[decide.Action](name)
			if err != nil {
				panic(err)
			}
			layer.Rules = append(layer.Rules, decide.Rule{Pattern: pattern, Action: action})
		}
		list = append(list, layer)
	}
	return list
}

func shellRules(specs ...string) Situation {
	return Situation{Rules: decide.Rules{Shell: layers(specs...)}}
}

const denied = "permission_denied"

func TestADenyRuleIsNotSlippedPast(t *testing.T) {
	s := shellRules("curl *=deny,git push *=deny")
	s.Auto, s.Outcome.Permission = true, decide.AllowAll
	expect(t, s, denied,
		"curl", "curl x", "/usr/bin/curl x", "./curl x", "c'ur'l x", "ls; curl x", "echo $(curl x)", "sudo -u me env A=b curl x",
		"sh -c 'curl x'", "echo x | xargs curl", "find . -exec curl {} +", "f() { curl x; }", "trap 'curl x' EXIT", "{curl,x}",
		"c=curl; $c x", "c=curl; false && c=ls; $c x", "$(pick) x", "$UNSET", "/usr/bin/cur? x", `eval "$(pick)"`, "pick | sh",
		"alias c=curl", "hash -p /usr/bin/curl c", "echo 'unclosed", "git -C . push", "git $(pick) origin", "a=push; git $a",
		`c='curl x'; false && c=ls; sh -c "$c"`, "sh $(pick) 'curl x'", "git pus?", "a=push; false && a=log; git $a", "IFS=,; a=push,x; git $a")
	expect(t, s, "runs", "echo curl x", "curling", "git pull", `git commit -m "$(cat message)"`, "ls $HOME", "sh build.sh", "command -v curl", "[ -f x ]")
}

func TestRuleOrder(t *testing.T) {
	for want, cases := range map[string][][]string{
		"runs": {{"make *=deny,make test=allow"}, {"*=ask", "make *=allow"}, {"project:*=ask", "make *=allow"}, {"make=deny"}},
		"rule": {{"make test=allow,make *=ask"}, {"make *=allow", "project:m?ke *=ask"}, {"*=deny,make *=ask"}},
		denied: {{"make test=allow,*=deny"}, {"make *=deny", "*=allow"}, {"*=deny", "project:*=ask"}, {"project:*test=deny", "*=allow"}},
	} {
		for _, specs := range cases {
			expect(t, shellRules(specs...), want, "make test")
		}
	}
}

func TestAnAllowRuleIsNotMetByALookAlike(t *testing.T) {
	s := shellRules("*=deny,git *=allow")
	expect(t, s, "runs", "git status", "/usr/bin/git log | git stripspace")
	expect(t, s, denied, "./git status", "/tmp/git status", "/usr/bin/../../tmp/git status", "PATH=. git status", "PATH=.; git status",
		"LD_PRELOAD=x.so git status", "git status; ls", "sudo git status", "git() { ls; }; git status")
}

func TestModes(t *testing.T) {
	native := decide.Outcome{Kind: decide.TrustedNative}
	asks := shellRules("*=ask").Rules
	for _, c := range []struct {
		s                     Situation
		ordinary, destructive string
	}{
		{Situation{}, "runs", "runs"},
		{Situation{Outcome: native}, "runs", "runs"},
		{Situation{Client: true}, "runs", "destructive"},
		{Situation{Client: true, Rules: shellRules("*=allow").Rules}, "runs", "destructive"},
		{Situation{Client: true, Outcome: native, Auto: true}, "unconfined", "destructive+unconfined"},
		{Situation{Client: true, Rules: asks}, "rule", "rule+destructive"},
		{Situation{Client: true, Rules: asks, Auto: true}, "runs", "destructive"},
		{Situation{Outcome: decide.Outcome{Permission: decide.Strict}, Auto: true}, "strict", "strict"},
		{Situation{Client: true, Rules: asks, Outcome: decide.Outcome{Kind: decide.TrustedNative, Permission: decide.AllowAll}}, "runs", "runs"},
	} {
		expect(t, c.s, c.ordinary, "make", "git status", "echo x > out")
		expect(t, c.s, c.destructive, "rm -rf build", "git reset --hard", "git push -f", "find . -name x -delete", "dd of=x")
	}
	expect(t, Situation{Client: true}, "destructive", "$(pick)", "echo 'unclosed", "pick | sh", "echo > /etc/passwd")
}

func TestRemovingNamedFilesIsNotDestructive(t *testing.T) {
	named := []string{"touch junk && rm junk", "rm -f a b/c", "f=junk; rm -- $f", "unlink a", "for f in a b; do rm $f; done", "rm -- -r", "sh -c 'rm a'", `t=$(mktemp); rm -f "$t"`}
	expect(t, Situation{Client: true}, "runs", named...)
	expect(t, Situation{Client: true, Outcome: decide.Outcome{Kind: decide.TrustedNative}}, "destructive+unconfined", named...)
	expect(t, Situation{Client: true}, "destructive", "rm *", "rm a -R", "rm --rec a", "rm $(ls)", "ls | xargs rm", "find . -type f -exec rm {} +",
		"for f in *; do rm $f; done", "rm a; rm -r b", "rm a; git reset --hard", "shred a", "rm a; $(pick)")

	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(dir+"/file", nil, 0o600), os.Mkdir(dir+"/dir", 0o700), os.Symlink("dir", dir+"/link")); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"rm -rf file link && make": "runs", "rm -rf file dir": "destructive", "rm -rf link/": "destructive",
		"rm file; mv dir file; rm -rf file": "destructive", "rm -rf /etc/passwd": "destructive",
	} {
		if got := outcome(Judge(Command{Script: text, Dir: dir}, Situation{Client: true, Workspace: dir})); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestAnAllowRuleThatNamesTheProgramAnswers(t *testing.T) {
	for _, c := range []struct{ rules, script, want string }{
		{"rm *=allow", "rm -rf build *.o", "runs"},
		{"rm *=allow", "ls | xargs /bin/rm -r", "runs"},
		{"rm *=allow,*=allow", "rm -rf build", "runs"},
		{"git reset *=allow,find *=allow", "git reset --hard; find . -exec ls {} + -delete", "runs"},
		{"rm -rf build=allow,*=allow", "rm -rf build; rm -rf src", "destructive"},
		{"r*=allow,*build=allow", "rm -rf build", "destructive"},
		{"sudo *=allow,find *=allow", "sudo find . -exec rm -r {} +", "destructive"},
		{"rm *=allow", "rm -rf build; git reset --hard", "destructive"},
		{"rm *=allow", "PATH=.; rm -rf build", "destructive"},
		{"rm *=allow", "rm -rf build; $(pick)", "destructive"},
		{"rm *=allow,rm -rf *=ask", "rm -rf build", "rule+destructive"},
		{"rm *=allow", "rm -rf ~", "catastrophic_command"},
	} {
		expect(t, Situation{Client: true, Rules: shellRules(c.rules).Rules}, c.want, c.script)
	}
	strict := Situation{Client: true, Rules: shellRules("rm *=allow").Rules, Outcome: decide.Outcome{Permission: decide.Strict}}
	expect(t, strict, "strict", "rm -rf build", "rm a")
}

func TestReadOnlyAgentWithoutASandbox(t *testing.T) {
	s := Situation{Outcome: decide.Outcome{Kind: decide.TrustedNative, Mode: policy.ReadOnly}}
	expect(t, s, "runs", "ls -la", "cat a | grep b | sort -u | head", "git log --oneline", "git branch -a", "sed -n 1,5p a", "find . -name '*.go'",
		"bash -lc 'ls 2>/dev/null'", "for f in *.go; do wc -l \"$f\"; done", "LC_ALL=C sort a", "timeout 5 rg x", "find . | xargs cat")
	expect(t, s, "not_read_only", "touch a", "make", "ls > a", "./ls", "find . -delete", "find . -fprint a", "sed -i s/a/b/ a", "sed -n 'w a' b",
		"sed s/a/b/e a", "sort -uo a b", "sort --out=a b", "sort *", "uniq a b", "git diff --output=a", "git -c core.pager=x log", "git branch new",
		"git stash", "git config a.b c", "git grep -Ox y", "rg --pre x y", "cat $(touch a)", "PATH=. ls", "GIT_EXTERNAL_DIFF=x git diff",
		"env PAGER=x git log", "sh script", "sudo ls", "/usr/bin/time -o a ls", "ls | xargs sort", "echo $((a))", "$(pick)", "awk 1", "ls '")
	s.Outcome.Permission = decide.AllowAll
	expect(t, s, denied, "touch a")
	s.Outcome.Kind = decide.Confined
	expect(t, s, "runs", "touch a")
}

func TestHiddenPaths(t *testing.T) {
	s := Situation{Hidden: func(path string) bool { return paths.Within(path, "/home/pat/.ssh") }}
	expect(t, s, denied, "cat ~/.ssh/id", `cat "$HOME"/.ssh/*`, "cd; cat .ssh/id", "cat < ../../.ssh/id", "ssh -i/home/pat/.ssh/id x",
		"tool --key=~/.ssh/id", "curl -d @$HOME/.ssh/id x", "sh -c 'ls ~/.ssh'", "KEY=~/.ssh/id tool", "cat ~/.ssh/$(pick)")
	expect(t, s, "runs", "ls ~", "cat .ssh/id", "git commit -m 'Hide ~/.ssh'")
}

func TestGitGrant(t *testing.T) {
	workspace := t.TempDir()
	if err := os.WriteFile(filepath.Join(workspace, "git"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat("/usr/bin/git"); err != nil || !paths.RootOwned(info) {
		t.Skip("there is no /usr/bin/git that root is seen to own, as inside a user namespace")
	}
	check := func(s Situation, env string, want GitGrant, asks string, scripts ...string) {
		t.Helper()
		s.Workspace = workspace
		for _, text := range scripts {
			v, err := Judge(Command{Script: text, Dir: workspace, Env: []string{"PATH=/usr/bin", env}}, s)
			if v.Git != want || outcome(v, err) != asks {
				t.Errorf("%q with %q: got %s and %s, want %s and %s", text, env, v.Git, outcome(v, err), want, asks)
			}
		}
	}
	rules := func(specs ...string) decide.Rules { return decide.Rules{GitMetadata: layers(specs...)} }
	all := Situation{Outcome: decide.Outcome{Permission: decide.AllowAll}}
	check(Situation{}, "", GitOffered, "runs", "git add -A && git commit -m 'a $b'; git status", "/usr/bin/git stash", "git -C . switch -c x",
		"git add *.go", "git cherry-pick -x a", "git rebase main", "git commit -s")
	check(all, "", GitAllowed, "runs", "git commit")
	check(all, "", GitNone, "runs", "git status", "git branch", "make", "echo git commit")
	check(all, "", GitWanted, "runs", "git add . && make", "./git commit", "git -c a=b commit", "git --git-dir=x commit", "git --exec-path=. commit",
		"git -C .. commit", "git -C / commit", "A=b git commit", "git commit > out", "git commit -m $(git log)", `git commit -m "$A"`,
		"git rebase -ix make", "git rebase --exe=make", "git rebase *", "git fetch --upload-pack=x", "git merge -s mine", "git config a.b c",
		"git my-alias", "env git commit", "sh -c 'git commit'", "git() { git add; }; git commit", "git add .; git diff --output=x", "git add '")
	for _, env := range []string{"PATH=" + workspace + ":/usr/bin", "PATH=:/usr/bin", "GIT_DIR=x", "GIT_CONFIG_COUNT=1"} {
		check(all, env, GitWanted, "runs", "git commit")
	}
	check(Situation{Rules: rules("git commit *=allow")}, "", GitAllowed, "runs", "git status; git commit")
	check(Situation{Rules: rules("git commit *=allow")}, "", GitOffered, "runs", "git reset; git commit")
	check(Situation{Rules: rules("*=ask")}, "", GitAllowed, "git_metadata", "git commit")
	check(Situation{Rules: rules("*=ask"), Auto: true}, "", GitAllowed, "runs", "git commit")
	check(Situation{Rules: rules("project:*=ask"), Auto: true}, "", GitOffered, "runs", "git commit")
	check(Situation{GitWrite: true}, "", GitAllowed, "runs", "make")
	check(Situation{Rules: rules("*=deny"), GitWrite: true}, "", GitNone, denied, "git commit", "make", "$(pick)")
	check(Situation{Rules: rules("*=deny")}, "", GitNone, "runs", "git status", "make")
	check(all, "", GitWanted, "runs", `git commit -m $'\' ; make ; #'`, "time git commit", "git {add,.}", "git {a..a}dd .")
	message := func(body string) string { return "git commit -m \"$(" + body + "\n)\"" }
	for _, dir := range []string{"sub", "nested/.git", "planted.git"} {
		if err := os.MkdirAll(filepath.Join(workspace, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	check(Situation{Rules: rules("git commit *=allow")}, "", GitAllowed, "runs", "cd "+workspace+" && git commit -m x", "cd sub; git commit -m x",
		message("cat <<'EOF'\nDon't run $HOME or `x`\n\n{a,b} *\nEOF"), "cd . && "+message("cat <<EOF\nplain\nEOF")+" && git status")
	check(all, "", GitWanted, "runs", "cd / && git commit", "cd && git commit", "cd - && git commit", "cd nested && git commit", "cd sub/.. && git commit",
		"cd missing; git commit", "cd s* && git commit", "cat a; git commit", message("cat <<EOF\n$(make)\nEOF"), message("cat <<'EOF'\nx\nEOF\nmake"),
		message("cat a <<'EOF'\nx\nEOF"), message("cat <<'EOF' | sh\nx\nEOF"), message("cat <<'EOF' >out\nx\nEOF"), message("./cat <<'EOF'\nx\nEOF"),
		message("A=b cat <<'EOF'\nx\nEOF"), "git commit -m $(cat <<'EOF'\nx\nEOF\n)", "git rebase -m \"$(cat <<'EOF'\n--exec=make\nEOF\n)\" main")
	check(all, "CDPATH=/", GitWanted, "runs", "cd sub && git commit")
	check(all, "", GitAllowed, "runs", "git push", "git push -u origin main", "git remote add up https://example.org/a.git", "git remote add up git@example.org:a/b",
		"git remote remove up", "git branch -u origin/main", "git worktree add .wt/y", "git worktree remove .wt/y")
	check(all, "", GitWanted, "runs", "git push ./planted.git", "git push planted", "git push "+workspace+"/planted.git", "git push file://"+workspace,
		"git push --repo=planted", "git push --receive-pack=make", "git push ext::make", "git remote add up planted.git", "git remote set-url origin ./x", "git lfs install")
	check(all, "", GitAllowed, "runs", "git stash apply stash@{0}", "git commit -m '{a,b}'")
	for entry, want := range map[string]GitGrant{
		"GIT_EDITOR=x": GitWanted, "GIT_CONFIG_GLOBAL=x": GitWanted, "HOME=/x": GitWanted, "ENV=x": GitWanted, "LD_LIBRARY_PATH=.": GitWanted,
		"GIT_AUTHOR_NAME=x": GitAllowed, "PWD=" + workspace: GitAllowed,
	} {
		all.Workspace = workspace
		if v, err := Judge(Command{Script: "git commit", Dir: workspace, Env: []string{"PATH=/usr/bin", entry}, Overrides: []string{entry}}, all); v.Git != want {
			t.Errorf("given %s: got %s (%v), want %s", entry, v.Git, err, want)
		}
	}
	managed := Situation{Rules: rules("git reset *=deny,git tag *=ask"), GitWrite: true}
	managed.Rules.GitMetadata[0].Managed = true
	check(managed, "", GitNone, denied, "git reset", "sh reset.sh", "git add . && make")
	check(managed, "", GitAllowed, "runs", "git commit")
	check(managed, "", GitAllowed, "git_metadata", "git tag v1")
	readOnly := Situation{Rules: rules("*=allow"), GitWrite: true, Outcome: decide.Outcome{Mode: policy.ReadOnly, Permission: decide.AllowAll}}
	check(readOnly, "", GitWanted, "runs", "git commit")
}

func TestJudgeFile(t *testing.T) {
	t.Setenv("HOME", "/home/pat")
	s := Situation{Workspace: project, Rules: decide.Rules{Read: layers("*.env=deny,~/notes/*=ask"), Edit: layers("*=ask,src/*=allow")}}
	check := func(access FileAccess, path, want string) {
		t.Helper()
		if got := outcome(JudgeFile(access, path, s)); got != want {
			t.Errorf("%d of %s: got %s, want %s", access, path, got, want)
		}
	}
	check(FileRead, project+"/a/.env", denied)
	check(FileRead, "/home/pat/notes/a", "rule")
	check(FileRead, project+"/a", "runs")
	check(FileRead, "a", "invalid_command")
	check(FileEdit, project+"/src/a/b.go", "runs")
	check(FileEdit, project+"/src/../b.go", "rule")
	s.Outcome.Permission = decide.Strict
	check(FileEdit, project+"/src/a", "strict")
	s.Outcome.Mode = policy.ReadOnly
	check(FileEdit, project+"/src/a", denied)
}

func TestMatchAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func(alphabet ...string) (text string) {
		for range r.IntN(7) {
			text += alphabet[r.IntN(len(alphabet))]
		}
		return text
	}
	long := strings.Repeat("a", 31) // patterns then cross from one word of bits to the next
	for range 5000 {
		pattern, text := random("a", "é", long, "*", "*", "?"), random("a", "é", long, "/")
		want := regexp.MustCompile("^" + strings.NewReplacer("*", ".*", "?", ".").Replace(pattern) + "$").MatchString(text)
		if match(pattern, text) != want {
			t.Fatalf("match(%q, %q) is not %v", pattern, text, want)
		}
	}
}

func TestTextThatDashReadsOtherwise(t *testing.T) {
	s := shellRules("curl *=deny")
	for _, text := range []string{
		`echo $'\' ; curl x ; #'`, "((curl x))", "(($'curl' x))", "echo &>/dev/null curl x", "a[ ; curl x ; ]=1", "[[ a || curl ]]",
		"echo $[ ; curl x ; ]", `echo "${v:-'}"; curl x; echo "'}"`, `true || echo "${v/'}"; curl x; #'}"`, `eval $'a \c;curl'`,
		"x=$(cat <<E\nE) '\nE\n); curl x #'",
	} {
		expect(t, s, denied, text, "sh -c "+shellparse.Quote(text), "bash -c "+shellparse.Quote("su -c "+shellparse.Quote(text)))
	}
	expect(t, Situation{}, "catastrophic_command", "((rm -rf ~))", "true &>/dev/null rm -rf ~")
	expect(t, s, "runs", "make &>log", `printf $'a\n'`, "[[ -f a ]] && make", "((i++))", "time make", "bash -c '((curl x)); (( $n > 1 ))'")
	inBash := script("[[ a || curl ]]")
	inBash.Bash = true
	if got := outcome(Judge(inBash, s)); got != "runs" {
		t.Errorf("in bash: got %s", got)
	}
}

func TestVariablesFromTheCommandsAuthor(t *testing.T) {
	readOnly := Situation{Outcome: decide.Outcome{Kind: decide.TrustedNative, Mode: policy.ReadOnly}}
	for _, c := range []struct {
		s           Situation
		entry, want string
	}{
		{shellRules("curl *=deny"), "BASH_ENV=$(curl x)", denied},
		{shellRules("curl *=deny"), "BASH_FUNC_git%%=() { curl x; }", denied},
		{shellRules("curl *=deny"), "CI=1", "runs"},
		{shellRules("*=deny,git *=allow"), "LD_PRELOAD=x.so", denied},
		{readOnly, "GIT_EXTERNAL_DIFF=x", "not_read_only"},
		{readOnly, "LANG=C", "runs"},
	} {
		command := script("git diff")
		command.Overrides = []string{c.entry}
		if got := outcome(Judge(command, c.s)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.entry, got, c.want)
		}
	}
}
