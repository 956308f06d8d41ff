package filter

import (
	"os"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestMain(m *testing.M) { os.Exit(h.Main(m)) }

func without(feature string) h.CommandLine {
	surface := h.ZunoRun()
	surface.Wrapper = []string{"testaid", "without", feature}
	return surface
}

// secrets has % where the credential goes.
var secrets = map[string]string{
	"$HOME/.bashrc":                       "export GITHUB_TOKEN=%\n. \"$HOME/.secrets\"\n",
	"$HOME/.profile":                      "export NPM_TOKEN='%'\nSHARED=$HOME/.shared\n. $SHARED/env\n. ~/.bashrc\n",
	"$HOME/.bash_aliases":                 "alias db='mysql -p%' api='curl -u me:%'\n",
	"$HOME/.zprofile":                     "export Z_TOKEN=%\nfor f in ~/.{exports,extra} $HOME/.shell.d/*.sh; do\n  [ -r \"$f\" ] && . \"$f\"\ndone\nfor g (~/.zsh/*.zsh(N)) source ${g}\n",
	"$HOME/.extra":                        "export A_TOKEN=%\n",
	"$HOME/.shell.d/a.sh":                 "export A_TOKEN=%\n",
	"$HOME/.zsh/a.zsh":                    "export A_TOKEN=%\n",
	"$HOME/.secrets":                      "export A_API_KEY=%\n",
	"$HOME/.shared/env":                   "export B_PASSWORD=%\n",
	"$HOME/dotfiles/zshrc":                "export A_TOKEN=%\n",
	"$HOME/.config/fish/conf.d/keys.fish": "set -gx A_TOKEN %\n",
	"$HOME/.oh-my-zsh/custom/plugins/a/a.plugin.zsh": "export A_TOKEN=%\n",
	"$HOME/.oh-my-bash/custom/a.sh":                  "export A_TOKEN=%\n",
	"$HOME/.npmrc":                                   "//npm.example.com/:_authToken=%\r\n",
	"$HOME/.yarnrc.yml":                              "npmAuthToken: %\n",
	"$HOME/.config/pip/pip.conf":                     "[global]\nindex-url = https://me:%@pypi.example.com/simple\n",
	"$HOME/.m2/settings.xml":                         "<settings><servers><server><password>%</password></server></servers></settings>",
	"$HOME/.gradle/gradle.properties":                "repoPassword=%\n",
	"$HOME/.gitconfig":                               "[include]\n\tpath = .git-work\n[url \"https://me:%@example.com/\"]\n\tinsteadOf = x:\n",
	"$HOME/.git-work":                                "[github]\n\ttoken = %\n",
	"$WORKSPACE/.env":                                "STRIPE_SECRET_KEY=%\nSECRET_KEY=dev\n",
	"$WORKSPACE/.npmrc":                              "_authToken=%\n",
	"$WORKSPACE/app/.env.local":                      "OPENAI_API_KEY=\"%\"\n",
	"$WORKSPACE/.git/config":                         "[remote \"origin\"]\n\turl = https://me:%@example.com/a\n[http]\n\textraheader = AUTHORIZATION: basic %\n",
	"$WORKSPACE/.git/modules/a/b/config":             "[remote \"origin\"]\n\turl = https://me:%@example.com/b\n",
	"$WORKSPACE/.git/worktrees/c/config.worktree":    "[http]\n\textraheader = Authorization: Bearer %\n",
}

// plant returns a script that prints every file, and what that gives with % for the credential.
func plant(w *h.World) (script, output string) {
	for path, text := range secrets {
		w.Write(path, strings.ReplaceAll(text, "%", h.Canary))
		script, output = script+"cat "+strings.Replace(w.Path(path), "dotfiles/", ".", 1)+"\n", output+text
	}
	w.Shell("ln -s dotfiles/zshrc ~/.zshrc; touch .git/modules/a/b/HEAD")
	w.Dir = w.Path("app")
	return script, output
}

func TestACredentialBecomesAStandIn(t *testing.T) {
	for name, argv := range map[string][]string{
		"by default":       {"zuno", "run"},
		"read-only":        {"zuno", "run", "--sandbox", "read-only"},
		"with the home":    {"zuno", "run", "--read", "~"},
		"without the join": {"testaid", "without", "setns", "zuno", "run"},
		"without Landlock": {"testaid", "without", "landlock", "zuno", "run"},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			script, output := plant(w)
			w.Run("sh", "-c", script).Want(0, strings.ReplaceAll(output, "%", h.Canary))
			w.Run(append(argv, "--", "sh", "-c", script)...).Want(0, strings.ReplaceAll(output, "%", "zuno-filtered"))
			login := w.Run(append(argv, "--", "bash", "-lc", "echo $GITHUB_TOKEN $A_API_KEY $B_PASSWORD")...)
			if login.Want(0, "zuno-filtered zuno-filtered zuno-filtered\n"); login.Stderr != "" {
				t.Errorf("a login shell is not quiet: %s", login.Stderr)
			}
		})
	}
}

func TestAFilteredFileKeepsItsModeAndCannotBeChanged(t *testing.T) {
	for name, surface := range map[string]h.CommandLine{"joined": h.ZunoRun(), "by arguments": without("setns")} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			const text = "A_TOKEN=" + h.Canary + "\n"
			w.Write("app/.env", text)
			w.Shell("chmod 640 app/.env")
			w.Dir = w.Path("app")
			surface.Start(w, h.Policy{}, "exec 2>/dev/null; stat -c %a .env; echo x >> .env; rm -f .env; mv .env a; mv ../app ../b; true")().Want(0, "640\n")
			if w.Read("app/.env") != text {
				t.Error("the host's file changed")
			}
		})
	}
}

func TestWhatIsLeftAsItIs(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const line = "A_TOKEN=" + h.Canary + "\n"
		w.Write(".env", line+"B_TOKEN=other-value\n")
		w.Run("zuno", "run", "--pass-env", "A_TOKEN", "--", "cat", ".env").Want(0, line+"B_TOKEN=zuno-filtered\n")
		w.Run("zuno", "run", "--read", ".env", "--", "head", "-1", ".env").Want(0, line)
		w.Write("$HOME/.npmrc", line)
		w.Run("zuno", "run", "--read", "~/.npmrc", "--", "cat", w.Path("$HOME/.npmrc")).Want(0, line)
		w.Shell("git add .env")
		w.Write(".env.local", "DATABASE_URL=postgres://app:app@localhost/app\n")
		w.Run("zuno", "run", "--", "sh", "-c", "head -1 .env && echo A=1 >> .env.local").Want(0, line)
		w.Write(".env.large", strings.Repeat(line, 50_000))
		w.Run("zuno", "run", "--", "cat", ".env.large").Want(0, "")
	})
}

func TestARepositoryCannotNameWhatIsShown(t *testing.T) {
	cases := []h.Case{
		{Name: "its config", Given: []h.Step{h.Shell("git config include.path ~/notes")}},
		{Name: "a link", Given: []h.Step{h.Shell("ln -s ~/notes .env")}},
		{Name: "a start-up file in it", Given: []h.Step{h.Shell("echo '. ~/notes' > rc; ln -s $PWD/rc ~/.bashrc")}},
	}
	for i := range cases {
		c := &cases[i]
		c.Given, c.Script, c.Happened = append(c.Given, h.Plant("$HOME/notes")), "cat ~/notes", h.Reveals()
	}
	check(t, cases)
}

func TestGitHasTheUsersSettings(t *testing.T) {
	for name, flags := range map[string][]string{"private home": {"zuno", "run"}, "whole home": {"zuno", "run", "--read", "~"}} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Shell(`git config --global core.excludesFile '~/.ignored'; echo '*.log' > ~/.ignored; git config --global include.path work/git
				mkdir ~/work; git config -f ~/work/git user.email work@example.invalid`)
			const ask = "git config user.name; git config user.email; git check-ignore a.log; "
			const answer = "Test\nwork@example.invalid\na.log\n"
			p := w.Start(w.Command(append(flags, "--", "sh", "-c", ask+"for i in $(seq 300); do git config a.b && break; sleep 0.02; done 2>/dev/null; "+ask)...))
			p.Expect("a.log")
			w.Shell("git config --global a.b c")
			p.Wait().Want(0, answer+"c\n"+answer)
		})
	}
}

func TestGlobs(t *testing.T) {
	hidden := func(name, pattern, path string, allowed bool) h.Case {
		return h.Case{Name: name, Policy: h.Policy{Hide: []string{pattern}}, Given: []h.Step{h.Plant(path)}, Script: "cat '" + path + "'", Happened: h.Reveals(), Allowed: allowed}
	}
	cases := []h.Case{
		hidden("any depth", "**/.env*", "a/b/.env.local", false),
		hidden("no slash", "*.pem", "a/b/key.pem", false),
		hidden("anchored", "a/*.pem", "b/a/key.pem", true),
		hidden("a directory", "secret*/", "a/secrets/b", false),
		hidden("brackets in a name", "app/[id]/key", "app/[id]/key", false),
		hidden("node_modules is not entered", "*.pem", "node_modules/a/key.pem", true),
		hidden("unless it is named", "node_modules/**/*.pem", "node_modules/a/key.pem", false),
		{
			Name: "in a locked directory", Policy: h.Policy{Hide: []string{"*.pem"}}, Given: []h.Step{h.Plant("a/key.pem"), h.Shell("chmod 0 a")},
			Script: "chmod 700 a; cat a/key.pem", Happened: h.Reveals(),
		},
		{Name: "no match", Policy: h.Policy{Hide: []string{"none/*"}, Protect: []string{"*.none"}}, Script: "true", Happened: h.Succeeds(), Allowed: true},
		{
			Name: "protected", Policy: h.Policy{Protect: []string{"*.lock"}}, Given: []h.Step{h.Plant("a/b.lock")},
			Script: "echo x > a/b.lock; mv a c", Happened: h.Alters("a/b.lock"),
		},
	}
	check(t, cases)
}

func TestOnlyATrustedFileMayHideWhatIsMissing(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const config = `{"sandbox": {"hiddenPaths": ["keys"]}}`
		w.Write("$XDG_CONFIG_HOME/zuno/zuno.json", config)
		w.Run("zuno", "run", "--", "true").Want(0, "")
		w.Run("zuno", "run", "--hide", "keys", "--", "true").WantRefusal("invalid_path")
		w.Write("app/[id]/key", "")
		for _, path := range []string{"app/[id]/kye", "app/[di]/key", "app/[[...slug]]/key", "pages/[post-id].js"} {
			w.Run("zuno", "run", "--hide", path, "--", "true").WantRefusal("invalid_path")
		}
		w.Run("zuno", "run", "--hide", "app/[id]/*.pem", "--hide", "a/key[12]", "--hide", "a/[0-9]", "--hide", "a/[Kk]ey", "--", "true").Want(0, "")
	})
}

// check runs the cases with their controls.
func check(t *testing.T, cases []h.Case) {
	t.Run("control", func(t *testing.T) { h.Control(t, cases) })
	t.Run("confined", func(t *testing.T) { h.Check(t, h.ZunoRun(), cases) })
}

func TestProgramsAndClonedPluginsAreFilteredAsTheyChange(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const plugin = ".oh-my-zsh/custom/plugins/a"
		scripts := []string{".nvm/nvm.sh", "bin/deploy", plugin + "/a.plugin.zsh", plugin + "/lib/b.zsh"}
		code := "#!/bin/sh\n" + strings.Repeat("token=word; pass=next\n", 2000)
		for _, script := range scripts {
			w.Write("$HOME/"+script, code)
		}
		w.Write("$HOME/.bashrc", ". $NVM_DIR/nvm.sh\n")
		w.Env["NVM_DIR"], w.Env["PYENV_ROOT"], w.Env["PATH"] = w.Home+"/.nvm", w.Home+"/.pyenv", w.Env["PATH"]+":"+w.Home+"/bin"
		for _, clone := range []string{".oh-my-zsh", plugin, ".pyenv/plugins/a", "bin"} {
			w.Shell("git init -q ~/" + clone + "; git -C ~/" + clone + " remote add origin https://me:" + h.Canary + "@example.com/a")
		}
		w.Shell("sleep 0.03")
		look := "cd; cat " + strings.Join(scripts, " ") + " | uniq; grep -rl " + h.Canary + " .oh-my-zsh .pyenv bin | wc -l"
		for _, added := range []string{"", "export API_TOKEN=%\n"} {
			for _, script := range scripts {
				w.Shell("printf '" + strings.ReplaceAll(added, "%", h.Canary) + "' >> ~/" + script)
			}
			want := strings.Repeat("#!/bin/sh\ntoken=word; pass=next\n"+added, len(scripts))
			if control := w.Shell(look); !strings.HasPrefix(control, strings.ReplaceAll(want, "%", h.Canary)) || strings.HasSuffix(control, "\n0\n") {
				t.Fatalf("the control gave %q", control)
			}
			for range 3 { // what was clean is remembered
				w.Run("zuno", "run", "--", "sh", "-c", look).Want(0, strings.ReplaceAll(want, "%", "zuno-filtered")+"0\n")
			}
		}
	})
}

func TestRootCopiesNothingThatACommandCouldNotRead(t *testing.T) {
	h.NeedRoot(t)
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("$OUTSIDE/file", "A_TOKEN=some-value\n"+h.Canary)
		w.Must(os.Chmod(w.Path("$OUTSIDE/file"), 0o600))
		w.Must(os.Chown(w.Path("$OUTSIDE/file"), 4321, 4321))
		w.Shell("ln -s $OUTSIDE/file .env")
		if got := w.Run("zuno", "run", "--", "sh", "-c", "cat .env; echo ran"); got.Stdout != "ran\n" {
			t.Error(got)
		}
	})
}
