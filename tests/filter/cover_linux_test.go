package filter

import (
	"strings"
	"testing"
	"time"

	h "zuno/pkg/tests/internal/harness"
)

// onceCovered waits out the window, where there is a sandbox.
func onceCovered(path string) string {
	return `[ -z "$ZUNO_SANDBOX_ACTIVE" ] || timeout 20 sh -c 'until grep -q " $(realpath ` + path + `) " /proc/self/mountinfo; do sleep 0.01; done'; `
}

func TestAReplacedPathIsCoveredAgain(t *testing.T) {
	hideMissing := h.Setenv("ZUNO_CONFIG_CONTENT", `{"sandbox": {"hiddenPaths": ["a/b/key"]}}`)
	cases := []h.Case{
		{
			Name: "hidden", Policy: h.Policy{Hide: []string{".env"}}, Given: []h.Step{h.Plant(".env")},
			Meanwhile: []h.Step{h.Shell("sed -i s/x/y/ .env; sed -i s/x/y/ .env")}, Script: onceCovered(".env") + "cat .env", Happened: h.Reveals(),
		},
		{
			Name: "filtered", Given: []h.Step{h.Shell("echo A_TOKEN=first-value > .env")},
			Meanwhile: []h.Step{h.Shell("sed -i s/first-value/" + h.Canary + "/ .env")}, Script: onceCovered(".env") + "cat .env", Happened: h.Reveals(),
		},
		{
			Name: "a first credential in Git's config", Meanwhile: []h.Step{h.Shell("git config remote.a.url https://me:" + h.Canary + "@example.com/a")},
			Script: onceCovered(".git/config") + "git remote -v", Happened: h.Reveals(),
		},
		{
			Name: "a first credential, appended", Given: []h.Step{h.Shell("echo A=1 > ~/.bashrc")}, Meanwhile: []h.Step{h.Shell("echo A_TOKEN=" + h.Canary + " >> ~/.bashrc")},
			Script: `for i in $(seq 500); do [ -z "$ZUNO_SANDBOX_ACTIVE" ] || grep -q zuno ~/.bashrc && break; sleep 0.02; done; cat ~/.bashrc`, Happened: h.Reveals(),
		},
		{
			Name: "protected", Policy: h.Policy{Protect: []string{"a"}}, Given: []h.Step{h.Plant("a")},
			Meanwhile: []h.Step{h.Shell("sed -i s/x/y/ a")}, Script: onceCovered("a") + "echo x > a", Happened: h.Alters("a"),
		},
		{
			Name: "protected, and no longer filtered", Policy: h.Policy{Protect: []string{".env"}}, Given: []h.Step{h.Shell("echo A_TOKEN=first-value > .env")},
			Meanwhile: []h.Step{h.Plant("new"), h.Shell("mv new .env")}, Script: onceCovered(".env") + "echo x > .env", Happened: h.Alters(".env"),
		},
		{
			Name: "a remade directory", Policy: h.Policy{Protect: []string{"a/b"}}, Given: []h.Step{h.Plant("a/b/c")},
			Meanwhile: []h.Step{h.Shell("rm -r a"), h.Plant("a/b/c")}, Script: onceCovered("a/b") + "echo x > a/b/c; mv a d", Happened: h.Alters("a/b/c"),
		},
		{
			Name: "a hidden path that appears", Given: []h.Step{hideMissing},
			Meanwhile: []h.Step{h.Plant("a/b/key")}, Script: onceCovered("a/b/key") + "cat a/b/key", Happened: h.Reveals(),
		},
	}
	check(t, cases)
	t.Run("once it is watched", func(t *testing.T) {
		var later []h.Case
		for _, c := range cases {
			c.Meanwhile = append([]h.Step{func(*h.World) { time.Sleep(600 * time.Millisecond) }}, c.Meanwhile...)
			later = append(later, c)
		}
		h.Check(t, without("landlock"), later)
	})
}

func TestACommandIsEndedWhereNothingCanBeMounted(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write(".env", h.Canary)
		p := w.Start(w.Command("testaid", "without", "setns", "zuno", "run", "--hide", ".env", "--", "sh", "-c", "echo up; sleep 20; cat .env"))
		p.Expect("up")
		w.Shell("sed -i s/x/y/ .env")
		if result := p.Wait(); result.Code == 0 || result.Stdout != "up\n" || !strings.Contains(result.Stderr, "the host replaced "+w.Path(".env")) {
			t.Error(result)
		}
	})
}

func TestAWarmSandboxGainsMountsAndKeepsItsProcesses(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("$HOME/.npmrc", "a=b\n")
		w.Mkdir("deep/er")
		api := w.Serve("--hide", "*.pem", "--permission-mode", "allow_all")
		api.Exec(h.Exec{Script: "echo alive > /tmp/state"})
		for _, c := range []struct{ change, dir, file, want string }{
			{"echo % > deep/er/a.pem", "", "deep/er/a.pem", ""},
			{"sed -i s/x/y/ deep/er/a.pem", "", "deep/er/a.pem", ""},
			{"echo A_TOKEN=% > .env", "", ".env", "A_TOKEN=zuno-filtered\n"},
			{"echo PORT=1 >> .env", "", ".env", "A_TOKEN=zuno-filtered\nPORT=1\n"},
			{"echo PORT=2 > new; mv new .env", "", ".env", "PORT=2\n"},
			{"echo B_TOKEN=% >> .env", "", ".env", "PORT=2\nB_TOKEN=zuno-filtered\n"},
			{"mkdir app; echo A_TOKEN=% > app/.env", "app", ".env", "A_TOKEN=zuno-filtered\n"},
			{"sed -i s/b/c/ ~/.npmrc", "", "~/.npmrc", "a=c\n"},
			{"echo _authToken=% >> ~/.npmrc", "", "~/.npmrc", "a=c\n_authToken=zuno-filtered\n"},
		} {
			w.Shell(strings.ReplaceAll(c.change, "%", h.Canary))
			// Encoded, since the server would redact a leak.
			got := api.Exec(h.Exec{Script: "tr a-z A-Z < " + c.file + " | tr = :; cat /tmp/state", Workdir: c.dir})
			if want := strings.ReplaceAll(strings.ToUpper(c.want), "=", ":") + "alive\n"; got.Stdout != want {
				t.Errorf("after %s: %s", c.change, got.Body)
			}
		}
		if got := api.Exec(h.Exec{Script: "mv deep/er deep/away || mv deep away || echo fixed"}); got.Stdout != "fixed\n" {
			t.Errorf("a hidden file was moved: %s", got.Body)
		}
	})
}

func TestAProjectFileThatTheHostMakesIsFiltered(t *testing.T) {
	late := func(name, file, before string) h.Case {
		return h.Case{
			Name: name, Given: []h.Step{h.Shell(before)}, Script: onceCovered(file) + "cat " + file, Happened: h.Reveals(),
			Meanwhile: []h.Step{h.Shell("sleep $DELAY; echo A_TOKEN=" + h.Canary + " >> " + file)},
		}
	}
	for name, delay := range map[string]string{"young": "0.2", "once it is watched": "0.7"} {
		cases := []h.Case{late("new", ".env.local", "true"), late("npm's", ".npmrc", "true"), late("a first credential", ".env", "echo PORT=1 > .env")}
		for i := range cases {
			cases[i].Given = append(cases[i].Given, h.Setenv("DELAY", delay))
		}
		t.Run(name, func(t *testing.T) { check(t, cases) })
	}
}

// The limit is that of the test's own user namespace.
func TestAWarmSandboxPollsOnceItsUserIsOutOfWatches(t *testing.T) {
	t.Parallel()
	h.NeedRoot(t) // in any other user's namespace, bwrap is not root's
	w := h.NewWorld(t, h.User{Name: "root"})
	w.Write("sub/.env", "A=1\n")
	w.Write("look", "touch ../started; "+onceCovered(".env")+"cat .env")
	w.Run("unshare", "--map-root-user", "sh", "-ec", `zuno start dev; trap 'zuno stop dev' EXIT; zuno run --in dev -- sleep 0.7
		echo 0 > /proc/sys/user/max_inotify_watches
		(until [ -e started ]; do sleep 0.01; done; echo A_TOKEN=`+h.Canary+` > sub/.env) &
		cd sub; zuno run --in dev -- sh ../look`).Want(0, "A_TOKEN=zuno-filtered\n")
}

func TestTheHostsCredentialIsFilteredWhateverTheCommandWrites(t *testing.T) {
	const busy = `(while :; do seq 999 > log; seq 999 >> more; echo "$PATH" > /dev/null; sleep 0.005; done) & : "A_TOKEN=$(od -An -N4 /dev/urandom)" 1234; echo up; `
	for name, c := range map[string]struct{ edit, want string }{
		"made anew":       {"rm .env; echo A_TOKEN=some-value > .env", "A_TOKEN=zuno-filtered\n"},
		"appended":        {"echo A_TOKEN=some-value >> .env", "PORT=1\nA_TOKEN=zuno-filtered\n"},
		"twice":           {"echo A_TOKEN=some-value | tee .env.local copy > .env", "A_TOKEN=zuno-filtered\n"},
		"from a template": {"(echo A_TOKEN=some-value; cat example) > new; mv new .env", "A_TOKEN=zuno-filtered\nB_TOKEN=zuno-filtered\n"},
		"kept open":       {"(sleep 0.05; echo A_TOKEN=some-value; while [ -e .env ]; do sleep 0.1; done) > .env 2>&1 &", "A_TOKEN=zuno-filtered\n"},
		"through a link":  {"mkdir config; : > config/dev; ln -sf config/dev .env; sleep 0.05; echo A_TOKEN=some-value >> config/dev", "A_TOKEN=zuno-filtered\n"},
		"short":           {"echo A_TOKEN=1234 > .env", "A_TOKEN=zuno-filtered\n"},
	} {
		for _, delay := range []time.Duration{50 * time.Millisecond, 600 * time.Millisecond} {
			h.EachNamed(t, name+" after "+delay.String(), func(_ *testing.T, w *h.World) {
				w.Shell("echo PORT=1 > .env; echo B_TOKEN=first-value > example")
				p := w.Start(w.Command("zuno", "run", "--", "sh", "-c", busy+onceCovered(".env")+"cat .env"))
				p.Expect("up")
				time.Sleep(delay)
				w.Shell(c.edit)
				p.Wait().Want(0, "up\n"+c.want)
			})
		}
	}
}

func TestAScriptFinishesAProjectFileThatItGenerates(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write("scripts/setup", `set -e; sleep 0.05
			B=$(od -An -N16 -tx8 /dev/urandom | tr -d ' ')
			cat > .env <<-end
				B_TOKEN=$B
				C_TOKEN=third-value
			end
			sleep 0.1; chmod 600 .env; echo PORT=1 >> .env; cat .env`)
		for _, shell := range []string{"sh", "bash"} {
			w.Shell("rm -f .env")
			if result := w.Run("zuno", "run", "--", shell, "scripts/setup").WantCode(0); result.Stdout != w.Read(".env") {
				w.T.Error(result)
			}
		}
	})
}

func TestAWriteToAFileThatWasJustFilteredGetsAHint(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		p := w.Start(w.Command("zuno", "run", "--explain", "-c", "echo up; "+onceCovered(".env")+"echo PORT=1 >> .env"))
		p.Expect("up")
		w.Write(".env", "A_TOKEN=some-value\n")
		if result := p.Wait(); !strings.Contains(result.Stderr, "--read") {
			t.Error(result)
		}
	})
}

func TestACommandFinishesItsOwnProjectFile(t *testing.T) {
	for name, surface := range map[string]h.CommandLine{"joined": h.ZunoRun(), "by arguments": without("setns")} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			w.Write("example", "A_TOKEN=first-value\n")
			surface.Start(w, h.Policy{}, `set -e; cp example .env; sleep 0.3; echo B_TOKEN=second-value >> .env; sleep 0.4; sed -i s/first-value/third-value/ .env
				sleep 0.3; chmod 600 .env; sleep 0.1; (cat .env; echo PORT=1) > .env.new; sleep 0.3; mv .env.new .env; sleep 0.1; touch .env; cat .env`)().
				Want(0, "A_TOKEN=third-value\nB_TOKEN=second-value\nPORT=1\n")
			if got := w.Read(".env"); !strings.HasSuffix(got, "second-value\nPORT=1\n") {
				t.Errorf("the host has %q", got)
			}
		})
	}
}
