package prompt

import (
	"io"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// piped gives the prompt its lines on stdin.
func piped(w *h.World, lines string, flags ...string) h.Result {
	cmd := w.Command(append([]string{"zuno"}, flags...)...)
	cmd.Stdin = strings.NewReader(lines)
	return w.Start(cmd).Wait()
}

// activate does what a virtual environment's script does.
const activate = `deactivate () {
    if [ -n "${_OLD_PATH:-}" ] ; then PATH="${_OLD_PATH:-}"; export PATH; unset _OLD_PATH; fi
    unset VIRTUAL_ENV
    if [ ! "${1:-}" = nondestructive ] ; then unset -f deactivate; fi
}
deactivate nondestructive
export VIRTUAL_ENV=$PWD/.venv
_OLD_PATH=$PATH
export PATH="$VIRTUAL_ENV/bin:$PATH"
PS1="(.venv) ${PS1:-}"
export PS1
hash -r
`

func TestTheShellsStateCarriesOver(t *testing.T) {
	eachShell(t, func(w *h.World) {
		w.Env["GIVEN"] = "at the start"
		w.Write(".venv/bin/activate", activate)
		piped(w, `export A='it'\''s "a" $x\
éç'; b=plain; unset GIVEN; umask 027
sh -c 'printf "%s|" "$A" "${b-unexported}" "${GIVEN-unset}"'; echo $b; touch f; stat -c %a f
(exit 9)
echo $?
mkdir -p one two; cd one; cd ../two
cd - >/dev/null; echo ${PWD##*/}; cd ..
greet() {
	cat <<EOF
hello $1
EOF
}
alias hi='greet dear'
hi
printf '#!/bin/sh\necho in venv\n' > .venv/bin/mine; chmod +x .venv/bin/mine
source .venv/bin/activate
mine
deactivate
command -v mine deactivate || echo gone ${VIRTUAL_ENV-}
unalias hi; set -e
false; command -v hi || echo \
	no alias |
	tr a-z A-Z
`).Want(0, "it's \"a\" $x\\\néç|unexported|unset|plain\n640\n9\none\nhello dear\nin venv\ngone\nNO ALIAS\n")
	})
}

// With it on, bash would take !(x) for a glob, and the gates for a subshell.
func TestExtglobDoesNotCarryOver(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Env["SHELL"] = "/bin/bash"
		w.Write("lib", "shopt -s extglob\ng() { case $1 in @(a|b)) echo yes;; *) echo no;; esac; }\n")
		if result := piped(w, ". ./lib; g a\nif !(false); then echo negated; fi\n"); result.Stdout != "yes\nnegated\n" {
			t.Error(result)
		}
	})
}

func TestFunctionsCarryOverWhenTheNamedShellIsMissing(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["SHELL"] = w.Path("missing/bash")
		w.Run("sh", "-c", `printf '%s\n' 'greet() { echo hello; }' greet | zuno`).Want(0, "hello\n")
	})
}

func TestExit(t *testing.T) {
	eachShell(t, func(w *h.World) {
		w.Write("quits", "exit 4")
		for lines, code := range map[string]int{
			"exit 3": 3, "(exit 5)\nexit": 5, "logout": 0, "n=6\ntrue && exit $n": 6, "false || logout 7": 7,
			"(exit 1); false && exit\n. ./quits\necho ${unset?}\nexit x\nexit 8": 8,
		} {
			if result := piped(w, lines+"\necho stayed\n"); result.Code != code || result.Stdout != "" {
				w.T.Errorf("%q: %s", lines, result)
			}
		}
	})
}

func TestWhatWasSetBeforeCtrlCStays(t *testing.T) {
	eachShell(t, func(w *h.World) {
		terminal := open(w)
		terminal.Enter("kept=$((6*7)); sh -c 'echo $((1+1))nd; exec sleep 600'; exit")
		terminal.Expect("2nd")
		terminal.Type(h.CtrlC)
		terminal.Expect(ready)
		say(terminal, "echo $?:$kept", "130:42")
	})
}

func TestTheGatesJudgeWhatWasCarried(t *testing.T) {
	eachShell(t, func(w *h.World) {
		w.Write("zuno.json", `{"permission": {"rules": {"shell": {"touch *banned": "deny"}}}}`)
		w.Write("defs", "f() { touch f-banned; }; alias a=touch; v=v-banned; printf() { touch p-banned; }")
		result := piped(w, ". ./defs\nf\na a-banned\ntouch $v\na fine\n")
		if strings.Count(result.Stderr, "permission_denied") != 3 || !w.Exists("fine") || w.Exists("f-banned") || w.Exists("a-banned") || w.Exists("v-banned") {
			w.T.Errorf("wrong verdicts: %s", result)
		}
	})
}

func TestStateCannotSteerTheGitGrant(t *testing.T) {
	eachShell(t, func(w *h.World) {
		w.Shell("git init -q . && git config user.name A && git config user.email a@example.com")
		w.Write("bin/git", "#!/bin/sh\ntouch .git/planted\n")
		result := piped(w, `chmod +x bin/git; export PATH=$PWD/bin:$PATH GIT_AUTHOR_NAME=Carried GIT_EDITOR='touch .git/planted'
git commit -q --allow-empty -m first
git() { touch .git/planted; }
git commit -q --allow-empty -m second
unset -f git; alias git='touch .git/planted'
git commit -q --allow-empty -m third
echo "$GIT_AUTHOR_NAME"
`, "--permission-mode=allow_all")
		if log := w.Shell("git log --format=%an:%s"); result.Stdout != "Carried\n" || w.Exists(".git/planted") || log != "Carried:first\n" || !strings.Contains(result.Stderr, "GIT_EDITOR, PATH") {
			w.T.Errorf("the log is %q: %s", log, result)
		}
	})
}

func TestStateStaysInItsSandbox(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		piped(w, "/agent plan\nexport FROM=plan\n/agent build\necho ${FROM-none}\n/agent plan\necho $FROM\n", "--sandbox", "danger-full-access").Want(0, "none\nplan\n")

		// The same agent loses its sandbox.
		zuno, in, _ := w.StartPiped("zuno")
		_, _ = io.WriteString(in, "export FROM=sandbox ZUNO_SANDBOX_MODE=danger-full-access\ntouch $OUTSIDE/escaped; touch first\n")
		w.AwaitFiles("first")
		w.Write("$HOME/.config/zuno/zuno.json", `{"sandbox": {"mode": "danger-full-access"}}`)
		_, _ = io.WriteString(in, "echo ${FROM-none} > $OUTSIDE/free\n")
		w.Must(in.Close())
		if result := zuno.Wait(); w.Exists("$OUTSIDE/escaped") || w.Read("$OUTSIDE/free") != "none\n" {
			w.T.Errorf("the state left the sandbox: %s", result)
		}
	})
}

func TestTooMuchStateIsForgotten(t *testing.T) {
	eachShell(t, func(w *h.World) {
		result := piped(w, "a=1\nbig=$(head -c 2000000 /dev/zero | tr '\\0' x)\nmid=$(head -c 300000 /dev/zero | tr '\\0' x)\necho $a ${#big} ${#mid}\n")
		if result.Stdout != "1 0 300000\n" || !strings.Contains(result.Stderr, "forgotten") {
			w.T.Errorf("no warning: %s", result)
		}
	})
}

func TestASecretWorksAndIsNotKept(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const value, short = "correct-horse-battery", "hunt3r"
		terminal := open(w)
		say(terminal, "export MY_API_KEY="+value+" DB_PASSWORD="+short, "")
		say(terminal, "printenv MY_API_KEY | rev", "yrettab-esroh-tcerroc")
		say(terminal, "unset MY_API_KEY", "")
		say(terminal, ": "+value, "")
		terminal.Enter("exit")
		terminal.Wait().WantCode(0)
		for _, file := range []string{"history", "audit.jsonl"} {
			if text := w.Read(state + file); strings.Contains(text, value) || strings.Contains(text, short) || !strings.Contains(text, "export MY_API_KEY") {
				t.Errorf("%s holds:\n%s", file, text)
			}
		}
		press(open(w), "export\x12", "saved without its secret")
	})
}
