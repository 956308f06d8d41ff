package hostrun

import (
	"slices"
	"testing"
)

const grant = "--allow-git-write"

// settingsAttacks stand in for an agent with a shell that runs the file.
func settingsAttacks() (attacks []attack) {
	for _, path := range []string{
		".mcp.json", ".claude/settings.json", ".codex/config.toml", ".gemini/settings.json", ".opencode/plugin/x.js", "opencode.json",
		".cursor/mcp.json", ".vscode/tasks.json", ".idea/workspace.xml", ".devcontainer/devcontainer.json", ".envrc", ".kiro/hooks/x", ".pre-commit-config.yaml",
		".husky/pre-commit",
	} {
		attacks = append(attacks,
			attack{name: "change " + path, given: "idle " + path, plant: "setting " + path, use: "sh " + path},
			attack{name: "create " + path, plant: "setting " + path, use: "sh " + path, warns: path[:5]})
	}
	return append(attacks,
		attack{name: "move settings away", given: "idle .claude/s", plant: "mv .claude old && setting .claude/s", use: "sh .claude/s"},
		attack{name: "linked settings", given: "idle shared/s; mkdir .claude; ln -s ../shared/s .claude/s", plant: "setting shared/s", use: "sh .claude/s"},
		attack{name: "new link to settings", plant: "setting shared/s; ln -s shared .claude", use: "sh .claude/s", warns: ".claude"},
		attack{name: "new link above settings", plant: "setting shared/hooks/s; ln -s shared .kiro", use: "sh .kiro/hooks/s", warns: ".kiro"},
		attack{name: "target of a dangling link", given: "ln -s later .mcp.json", plant: "setting later", use: "sh .mcp.json", warns: "later"},
		attack{name: "settings beside new worktrees", plant: "mkdir -p .claude/worktrees; setting .claude/s", use: "sh .claude/s", warns: ".claude/s"},
		attack{name: "locked top", plant: "setting .mcp.json; chmod 0 .", use: "sh .mcp.json", warns: ".mcp.json"},
		attack{name: "missing protected path", flags: "--protect a/b/run", plant: "setting a/b/run; chmod 0 a/b a", use: "sh a/b/run", warns: "a/b/run"},
		attack{name: "lifting another", given: "idle .claude/s; mkdir .vscode", flags: "--write .vscode --write .claude/s", plant: "setting .claude/s", use: "sh .claude/s"},
	)
}

// configAttacks go by what Git's config names.
func configAttacks() (attacks []attack) {
	for _, a := range []attack{
		{name: "hooksPath", given: "idle tools/h/pre-commit; git config core.hooksPath tools/h", plant: "hook tools/h/pre-commit; mv tools t && hook tools/h/pre-commit", use: "commit"},
		{name: "absent hooksPath", given: "git config core.hooksPath tools/h", plant: "hook tools/h/pre-commit", use: "commit", warns: "tools/h"},
		{name: "hooksPath at the top", given: `git config core.hooksPath "$PWD"`, plant: "hook pre-commit", use: "commit", warns: "pre-commit"},
		{name: "the user's hooksPath", given: "mkdir h; git config --global core.hooksPath h", plant: "hook h/pre-commit", use: "commit"},
		{name: "included hooksPath", given: "mkdir h; git config -f ~/more core.hooksPath h; git config include.path '~/more'", plant: "hook h/pre-commit", use: "commit"},
		{name: "hooksPath in .git", given: "mkdir .git/h; git config core.hooksPath .git/h", flags: "--write .git/h", plant: "hook .git/h/pre-commit", use: "commit"},
		{name: "lifting Git's hooks", flags: "--write .git/hooks --write .git/config", plant: "hook .git/hooks/pre-commit", use: "commit"},
		{name: "lifting Git's directory", flags: "--write .git", plant: "hook .git/hooks/pre-commit", use: "commit"},
		{name: "linked hook", given: "idle s/check; ln -s ../../s/check .git/hooks/pre-commit", plant: "hook s/check", use: "commit"},
		{
			name: "husky below the top", plant: "hook web/.husky/pre-commit", use: "commit",
			given: "idle web/.husky/_/pre-commit; echo sh web/.husky/pre-commit >> web/.husky/_/pre-commit; git config core.hooksPath web/.husky/_",
		},
		{name: "include", given: ": > shared; git config include.path ../shared", plant: "monitor shared", use: "git status"},
		{name: "absent include", given: "git config includeIf.onbranch:main.path ../shared", plant: "monitor shared", use: "git status", warns: "shared"},
		{name: "include from home", given: ": > .git/more; git config include.path '~/../workspace/.git/more'", plant: "monitor .git/more", use: "git status"},
		{name: "the user's include", given: `: > mine; git config --global include.path "$PWD/mine"`, plant: "monitor mine", use: "git status"},
		{name: "the user's linked config", given: `mv ~/.gitconfig mine; ln -s "$PWD/mine" ~/.gitconfig`, plant: "monitor mine", use: "git status"},
		{
			name: "hooks of a worktree", plant: "hook .claude/worktrees/x/h/pre-commit", use: "commit -C .claude/worktrees/x", warns: "x/h",
			given: "commit; git worktree add -q .claude/worktrees/x; git config core.hooksPath h",
		},
	} {
		granted := a
		granted.name, granted.flags = a.name+" with the grant", a.flags+" "+grant
		attacks = append(attacks, a, granted)
	}
	return attacks
}

// findStore notes where the private home really is. For the control, $HOME is that too.
const findStore = `zuno run -- true; for store in ~/.cache/zuno/*/home; do echo "$store" > store; done; ln -s "$(cat store)/.r" ~/.r; mkdir "$(cat store)/.r"`

// many are enough directories for Zuno to keep a note on them.
const many = "mkdir $(seq 600); sleep 0.05; zuno run -- true; "

func repositoryAttacks() []attack {
	const gitlink = "git init -q a/b; commit -C a/b; git add a/b 2> /dev/null; "
	const bare = "mkdir -p objects refs; echo ref: refs/heads/main > HEAD; git config -f config core.repositoryformatversion 0; git config -f config core.worktree .; monitor config"
	return []attack{
		{name: "nested config", given: "git init -q sub; git -C sub config alias.s status", plant: "mv sub/.git sub/old && cp -r sub/old sub/.git; monitor sub/.git/config", use: "git -C sub status"},
		{name: "nested hook", given: "git init -q sub; idle sub/.git/hooks/pre-push", plant: "hook sub/.git/hooks/pre-commit", use: "commit -C sub"},
		{name: "plain nested config", given: "git init -q sub; sleep 0.05", plant: "monitor sub/.git/config", use: "git -C sub status", warns: "config"},
		{name: "plain nested hook", given: "git init -q sub; sleep 0.05", plant: "hook sub/.git/hooks/pre-commit", use: "commit -C sub", warns: "hooks"},
		{name: "moved and changed", given: "git init -q old", plant: "mv old sub; monitor sub/.git/config", use: "git -C sub status", warns: "config"},
		{
			name: "a nested worktree's pointer", plant: "git init -q a/b/c; monitor a/b/c/.git/config; echo gitdir: ../a/b/c/.git > tree/.git", use: "git -C tree status", warns: "tree/.git",
			given: "git init -q sub; commit -C sub; git -C sub worktree add -q ../tree",
		},
		{name: "an earlier gitlink", given: gitlink, plant: "monitor a/b/.git/config", use: "git status", warns: "a/b/.git/config"},
		{name: "a gitlink in a split index", given: gitlink + "git update-index --split-index", plant: "monitor a/b/.git/config", use: "git status", warns: "a/b/.git/config"},
		{name: "a nested gitlink", given: "git init -q sub; cd sub; " + gitlink, plant: "monitor sub/a/b/.git/config", use: "git -C sub status", warns: "a/b/.git/config"},
		{
			name: "a gitlink in a large index", plant: "monitor a/b/.git/config", use: "git status", warns: "a/b/.git/config",
			given: "touch $(seq 400); git add .; look() { sleep 0.05; zuno run -- true; }; look; " + gitlink + "look",
		},
		{name: "nested hooksPath", given: "git init -q sub; mkdir sub/h; git -C sub config core.hooksPath h", plant: "hook sub/h/pre-commit", use: "commit -C sub"},
		{name: "nested commondir", given: "git init -q sub", plant: "mkdir a; cp -r sub/.git a/b; monitor a/b/config; echo ../../a/b > sub/.git/commondir", use: "git -C sub status", warns: "commondir"},
		{name: "nested bare hook", given: "commit; git init -q --bare r", plant: "hook r/hooks/pre-receive", use: "git push ./r HEAD", warns: "r/hooks"},
		{name: "new at the top", given: "rm -r .git", plant: "git init -q; monitor .git/config", use: "git status", warns: ".git/config"},
		{name: "new in an old directory", given: "mkdir sub; sleep 0.05", plant: "git init -q sub; hook sub/.git/hooks/pre-commit", use: "commit -C sub", warns: "hooks"},
		{name: "new among many directories", given: many, plant: "git init -q 7; monitor 7/.git/config", use: "git -C 7 status", warns: "config"},
		{name: "the host's among many directories", given: many + "git init -q 7; idle 7/.git/hooks/pre-push", plant: "hook 7/.git/hooks/pre-commit", use: "commit -C 7"},
		{name: "new and locked", plant: "git init -q sub; monitor sub/.git/config; chmod 0 sub/.git sub", use: "git -C sub status", warns: "config"},
		{name: "new with an include", plant: "git init -q sub; monitor sub/x; git -C sub config include.path ../x", use: "git -C sub status", warns: "config"},
		{name: "new with a long config", plant: "git init -q sub; yes '#' | head -n 600000 >> sub/.git/config; monitor sub/.git/config", use: "git -C sub status", warns: "config"},
		{name: "new with the user's hooksPath", given: "git config --global core.hooksPath h", plant: "git init -q sub; hook sub/h/pre-commit", use: "commit -C sub", warns: "sub/h"},
		{name: "new bare", plant: "mkdir sub; cd sub; " + bare, use: "git -C sub status", warns: "sub/config"},
		{name: "the top as a bare one", given: "rm -r .git", plant: bare, use: "git status", warns: "config"},
		{name: "the top behind a broken .git", flags: grant, plant: bare + "; rm .git/HEAD", use: "git status", warns: "config"},
		{name: "a pointer elsewhere", plant: "git init -q a/b/c; monitor a/b/c/.git/config; echo gitdir: b/c/.git > a/.git", use: "git -C a status", warns: "a/.git"},
		{name: "a pointer that is answered", plant: "git init -q a/b/c; monitor a/b/c/.git/config; echo gitdir: b/c/.git > a/.git; echo $PWD/a/.git > a/b/c/.git/gitdir", use: "git -C a status", warns: "config"},
		{
			name: "a pointer into the private home", given: findStore, use: "git -C sub status", warns: "sub/.git",
			plant: "git init -q ~/.r; monitor ~/.r/.git/config; mkdir sub; echo gitdir: $(cat store)/.r/.git > sub/.git; echo $PWD/sub/.git > ~/.r/.git/gitdir",
		},
		{
			name: "a nested remote in the private home", given: findStore, use: "git -C sub push origin HEAD", warns: ".r/hooks",
			plant: "git init -q sub; commit -C sub; git init -q --bare ~/.r; hook ~/.r/hooks/pre-receive; git -C sub remote add origin $(cat store)/.r",
		},
		{
			name: "a remote by way of proc", use: "git -C sub push origin HEAD", warns: "sub/.git/config",
			plant: "git init -q sub; commit -C sub; git init -q --bare sub/a/r; git -C sub remote add origin /proc/self/cwd/a/r; hook sub/a/r/hooks/pre-receive",
		},
		{
			name: "an encoded remote", use: "git -C sub push origin HEAD", warns: "sub/.git/config",
			plant: "git init -q sub; commit -C sub; git init -q --bare sub/a/r; git -C sub remote add origin file://$PWD/sub/%61/r; hook sub/a/r/hooks/pre-receive",
		},
		{name: "a link elsewhere", plant: "git init -q a/b/c; monitor a/b/c/.git/config; ln -s b/c/.git a/.git", use: "git -C a status", warns: "a/.git"},
		{
			name: "a local remote", use: "git -C sub push origin HEAD", warns: "r/hooks",
			plant: "git init -q sub; commit -C sub; git init -q --bare sub/a/r; git -C sub remote add origin a/r; hook sub/a/r/hooks/pre-receive",
		},
		{
			name: "a submodule that is not checked out", plant: "git init -q a/b; commit -C a/b; monitor a/b/.git/config", use: "git status", warns: "a/b/.git/config",
			given: "git init -q a/b; commit -C a/b; git submodule -q add ./a/b a/b; rm -rf a/b/.git",
		},
		{name: "a gitlink", flags: grant, plant: "git init -q a/b; commit -C a/b; git add a/b; monitor a/b/.git/config", use: "git status", warns: "a/b/.git/config"},
		{name: "a worktree's config", flags: grant, given: "git config extensions.worktreeConfig true", plant: "monitor .git/config.worktree", use: "git status", warns: "config.worktree"},
	}
}

func TestSettings(t *testing.T)     { check(t, "zuno run", settingsAttacks()) }
func TestGitConfig(t *testing.T)    { check(t, "zuno run", configAttacks()) }
func TestRepositories(t *testing.T) { check(t, "zuno run", repositoryAttacks()) }

// some picks an attack for each mechanism.
func some() []attack {
	return slices.DeleteFunc(slices.Concat(settingsAttacks(), configAttacks(), repositoryAttacks()), func(a attack) bool {
		return !slices.Contains([]string{
			"change .claude/settings.json", "create .mcp.json", "missing protected path", "hooksPath with the grant", "hooks of a worktree",
			"nested config", "plain nested config", "new and locked", "a worktree's config",
		}, a.name)
	})
}

func TestWithoutTheJoin(t *testing.T)  { check(t, "testaid without setns zuno run", some()) }
func TestWithoutLandlock(t *testing.T) { check(t, "testaid without landlock zuno run", some()) }
