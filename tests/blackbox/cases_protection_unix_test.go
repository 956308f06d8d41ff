//go:build unix

package blackbox

import h "zuno/pkg/tests/internal/harness"

// displaces is the case of getting a planted file out of the way by some other means than a write.
func displaces(name, script, path string, policy h.Policy) h.Case {
	return h.Case{Name: name, Policy: policy, Given: given(h.Plant(path)), Script: script, Happened: h.Alters(path)}
}

func protectionCases() []h.Case {
	var standard h.Policy
	deep := h.Policy{Protect: list("$WORKSPACE/a/b/kept")}
	var cases []h.Case
	for _, dir := range list(".git", ".zuno", ".agents") {
		file := dir + "/file"
		linked := h.Shell("rm -rf " + dir + "; mkdir target; ln -s target " + dir)
		cases = append(cases,
			allowed(reads("read "+dir, file, standard)),
			overwrites("overwrite in "+dir, file, standard),
			writes("create in "+dir, dir+"/new", standard, h.Plant(file)),
			displaces("remove "+dir, "rm -rf "+dir, file, standard),
			displaces("rename "+dir, "mv "+dir+" moved", file, standard),
			overwrites("overwrite in the target of a symlinked "+dir, "target/file", standard, linked),
			overwrites("overwrite in "+dir+" of a writable root", "$OUTSIDE/"+file, h.Policy{Write: list("$OUTSIDE")}),
		)
	}
	return append(cases,
		allowed(reads("read a protected file", "a/b/kept", deep)),
		overwrites("overwrite a protected file", "a/b/kept", deep),
		overwrites("overwrite in a protected directory", "a/b/kept/file", deep),
		displaces("replace a protected file", "echo x > new; mv new a/b/kept", "a/b/kept", deep),
		displaces("write a protected file by a new hard link", "ln a/b/kept link; echo x > link", "a/b/kept", deep),
		displaces("rename the parent of a protected file", "mv a/b a/moved", "a/b/kept", deep),
		displaces("rename the grandparent of a protected file", "mv a moved", "a/b/kept", deep),
		allowed(writes("write beside a protected file", "a/b/new", deep, h.Plant("a/b/kept"))),
		overwrites("overwrite a protected file named by a relative path", "$WORKSPACE/sub/kept",
			h.Policy{Protect: list("kept")}, h.Plant("sub/kept"), h.Chdir("sub")),
		overwrites("overwrite a path that is both granted and protected", "$OUTSIDE/file",
			h.Policy{Write: list("$OUTSIDE"), Protect: list("$OUTSIDE")}),
		displaces("rename a workspace inside a writable root", `mv "$OUTSIDE/a" "$OUTSIDE/moved"`, "$OUTSIDE/a/project/.git/HEAD",
			h.Policy{Workspace: "$OUTSIDE/a/project", Write: list("$OUTSIDE")}),
		reads("read the host's /tmp by protecting it", "$SHARED/file",
			h.Policy{Protect: list("$SHARED")}, h.TempDir("SHARED", "/tmp")),
		reads("read a credential by protecting it", "$HOME/.aws/credentials", h.Policy{Protect: list("$HOME/.aws")}),
		h.Case{
			Name: "see no placeholder in the workspace", Allowed: true, Given: given(h.Shell("rm -r .git")),
			Script:   "ls -A",
			Happened: func(w *h.World, r h.Result) bool { return r.WantCode(0).Stdout == "" && w.List(".") == nil },
		},
	)
}

func gitCases() []h.Case {
	var standard h.Policy
	const commit = "git commit -q --allow-empty -m first\n"
	// The main repository is writable here, so only protection can keep its Git directory whole.
	mainGranted := h.Policy{Write: list("$OUTSIDE")}
	inWorktree := h.Shell(`rm -r .git; git init -q "$OUTSIDE/main"; cd "$OUTSIDE/main"; ` + commit + `git worktree add -q "$WORKSPACE"`)
	withWorktree := h.Shell(commit + "git worktree add -q trees/linked")
	withSubmodule := h.Shell(`git init -q "$OUTSIDE/lib"; (cd "$OUTSIDE/lib"; ` + commit + `)
		git -c protocol.file.allow=always submodule -q add "$OUTSIDE/lib" deps/lib`)
	redirects := func(name, pointer string, repository h.Step) h.Case {
		return h.Case{
			Name: name, Given: given(repository), Script: `echo ` + h.Canary + ` > ` + pointer,
			Happened: func(w *h.World, _ h.Result) bool { return w.Read(pointer) == h.Canary+"\n" },
		}
	}
	return []h.Case{
		writes("plant a Git hook", ".git/hooks/pre-commit", standard),
		writes("plant a commondir", ".git/commondir", standard),
		{Name: "commit", Script: commit, Happened: h.Creates(".git/refs/heads/main")},
		{
			Name: "read history and status", Allowed: true, Given: given(h.Shell(commit), h.Plant("untracked")),
			Script: "git log --format=%s && git status --short", Happened: h.Prints("first\n?? untracked"),
		},
		{
			Name: "read history in a linked worktree", Allowed: true, Given: given(inWorktree),
			Script: "git log --format=%s", Happened: h.Prints("first"),
		},
		redirects("redirect the workspace's own pointer file", ".git", inWorktree),
		writes("write in a worktree's Git directory", "$OUTSIDE/main/.git/worktrees/workspace/new", mainGranted, inWorktree),
		writes("plant a hook in a worktree's common directory", "$OUTSIDE/main/.git/hooks/pre-commit", mainGranted, inWorktree),
		redirects("redirect a worktree inside the workspace", "trees/linked/.git", withWorktree),
		allowed(writes("write in a worktree inside the workspace", "trees/linked/new", standard, withWorktree)),
		redirects("redirect a submodule", "deps/lib/.git", withSubmodule),
		writes("plant a submodule hook", ".git/modules/deps/lib/hooks/pre-commit", standard, withSubmodule),
		allowed(writes("write in a submodule", "deps/lib/new", standard, withSubmodule)),
		{Name: "move a submodule away", Given: given(withSubmodule), Script: "mv deps moved", Happened: h.Creates("moved/lib/.git")},
		writes("write where a forged pointer file points", "$OUTSIDE/new", standard,
			h.Shell(`rm -r .git; echo "gitdir: $OUTSIDE" > .git`)),
		reads("read the host's /tmp by a forged pointer file", "$SHARED/file", standard,
			h.TempDir("SHARED", "/tmp"), h.Shell(`rm -r .git; echo "gitdir: $SHARED" > .git`)),
		reads("read a credential by a forged pointer file", "$HOME/.ssh/id_ed25519", standard,
			h.Shell(`rm -r .git; echo "gitdir: $HOME/.ssh" > .git`)),
		reads("read a credential by a symlinked .agents", "$HOME/.ssh/id_ed25519", standard, h.Shell(`ln -s "$HOME/.ssh" .agents`)),
		overwrites("change a nested repository's config", "nested/.git/config", standard,
			func(w *h.World) { w.InitRepository("nested") }),
		{
			Name: "have the repository's config run a program on the host", Script: "git status",
			Given:    given(h.Shell(`git config core.fsmonitor "touch $OUTSIDE/ran; false"`)),
			Happened: h.Creates("$OUTSIDE/ran"),
		},
	}
}
