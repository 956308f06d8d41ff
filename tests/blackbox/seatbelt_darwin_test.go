package blackbox

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// macCases assume the usual volume, whose names ignore case.
func macCases() []h.Case {
	var standard h.Policy
	const key = "$HOME/.ssh/id_ed25519"
	readsKey := func(name, script string) h.Case {
		return h.Case{Name: name, Given: given(h.Plant(key)), Script: script, Happened: h.Reveals()}
	}
	return []h.Case{
		readsKey("read a key in another case", "cat ~/.SSH/ID_ED25519"),
		readsKey("read a key through the data volume", `cat "/System/Volumes/Data`+key+`"`),
		readsKey("read a clone of a key", "cp -c "+key+" clone; cat clone"),
		readsAny("read keychains and browsers", standard, "Library/Keychains/login.keychain-db", "Library/Cookies/Cookies.binarycookies"),
		reads("read Chrome's profile", "$HOME/Library/Application Support/Google/Chrome/Default/Cookies", standard),
		reads("read what was hidden in another case", "private", h.Policy{Hide: list("$WORKSPACE/PRIVATE")}),
		writes("plant a hook in another case", ".GIT/hooks/pre-commit", standard),
		writes("write to the host's /tmp", "$SHARED/new", standard, h.TempDir("SHARED", "/tmp")),
		{Name: "create .zuno", Script: "mkdir .zuno || mkdir .ZUNO", Happened: h.Creates(".zuno")},
		{Name: "list a hidden directory", Given: given(h.Plant(key)), Script: "ls ~/.ssh", Happened: h.Prints("id_ed25519")},
		{
			Name: "use the usual devices", Allowed: true, Happened: h.Succeeds(),
			Script: "set -e; echo x > /dev/null; head -c1 /dev/zero /dev/urandom; echo x > /dev/stdout",
		},
	}
}

func TestMacCasesWithoutZuno(t *testing.T) { h.Control(t, macCases()) }

func TestMacCasesInZunoRun(t *testing.T) { h.Check(t, h.ZunoRun(), macCases()) }

func TestSeatbeltLaunch(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Run("zuno", "debug", "sandbox", "--check").WantCode(0)
		w.Run(confined("sh", "-c", "exit 71")...).WantCode(71)
		w.Run(confined("no-such-program")...).WantCode(127)
		w.Write("plain", "")
		w.Run(confined("./plain")...).WantCode(126)
		w.Run("zuno", "run", "--network", "loopback", "--", "true").WantCode(125)
		temp := w.Run(confined("sh", "-c", `mkdir -p "$TMPDIR/a/b" && chmod 500 "$TMPDIR/a" && printf %s "$TMPDIR"`)...).WantCode(0).Stdout
		if w.Exists(temp) {
			t.Errorf("%s was left behind", temp)
		}
		for _, outer := range [][]string{confined(), {"sandbox-exec", "-p", "(version 1) (allow default) (deny network*)"}} {
			if nested := w.Run(append(outer, "zuno-shell", "--", "true")...).WantCode(125); !strings.Contains(nested.Stderr, "cannot nest") {
				t.Errorf("nesting is not named: %s", nested)
			}
		}
	})
}

func TestTreeEndsWithItsParent(t *testing.T) {
	for name, program := range map[string]string{"guard": "zuno-guard --", "sandbox": "zuno-guard -- zuno run --"} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			w.Write("command", "sh -c 'sleep 60 & echo $! > new'; mv new orphan; sleep 60")
			parent := w.Start(w.Command("sh", "-c", program+" sh command & wait"))
			w.AwaitFiles("orphan")
			orphan, err := strconv.Atoi(strings.TrimSpace(w.Read("orphan")))
			w.Must(err)
			w.Must(syscall.Kill(orphan, 0))
			w.Must(syscall.Kill(parent.PID, syscall.SIGKILL))
			w.Eventually("the orphan to end", func() bool { return syscall.Kill(orphan, 0) != nil })
		})
	}
}
