package git

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestTheHostsOwnEditsStay(t *testing.T) {
	h.EachNamed(t, "meanwhile", func(t *testing.T, w *h.World) {
		w.Shell(identity + "git config alias.st status")
		process := startPaused(w, "", "git config user.name Inside; git config pull.ff only"+pause+"until [ -L .git/config ]; do sleep 0.01; done; git config push.default current; git config alias.x '!x'")
		w.Shell("git config user.name Host; git config rerere.enabled true; touch $OUTSIDE/go")
		if result := process.Wait().WantCode(0); !strings.Contains(result.Stderr, "user.name") {
			t.Errorf("want a report of the contested key, got %s", result)
		}
		wantOutput(w, "for key in user.name alias.st rerere.enabled pull.ff push.default; do git config $key; done; git config alias.x || true", "Host\nstatus\ntrue\nonly\ncurrent")
	})
}

func TestACredentialInTheConfigSurvives(t *testing.T) {
	const address = "https://me:Zx81qLw0Pd7Tn5Vb3Kc9@example.org/a.git"
	h.EachNamed(t, "renamed", func(t *testing.T, w *h.World) {
		w.Shell(identity + "git remote add origin " + address)
		granted(w, `git remote rename origin up; git remote add other "$(git remote get-url up | sed s/example.org/example.net/)"`).WantCode(0)
		wantOutput(w, "git remote get-url up; grep -c 'example.net\\|zuno' .git/config || true", address+"\n0")
	})
}

func TestAFilteredFileIsNotAdded(t *testing.T) {
	h.EachNamed(t, "dotenv", func(t *testing.T, w *h.World) {
		w.Shell(identity + "echo GITHUB_TOKEN=ghp_Zx81qLw0Pd7Tn5Vb3Kc9Zx81qLw0Pd7Tn5Vb > .env; echo two > tracked")
		granted(w, "git add -A; git commit -qm x; git stash -qu").WantCode(0)
		wantOutput(w, "git show --format= --name-status; git status -s; git stash list", "M\ttracked\n?? .env")
	})
}
