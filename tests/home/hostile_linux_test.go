package home

import (
	"slices"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// givenTargets makes what a planted link might lead a later run to, and what that run shows.
func (u user) givenTargets() (wantUnharmed func()) {
	u.Shell(`cd; mkdir -p .data/deep/dir .data/more; echo shown > .data/deep/file; echo shown > .single`)
	h.Plant("$OUTSIDE/file", "$HOME/.private/file")(u.World)
	before := slices.Concat(u.List("$OUTSIDE"), u.List("$HOME/.private"))
	return func() {
		u.T.Helper()
		if now := slices.Concat(u.List("$OUTSIDE"), u.List("$HOME/.private")); !slices.Equal(before, now) || u.Read("$OUTSIDE/file") != h.Canary {
			u.T.Errorf("the host had %q, and now has %q", before, now)
		}
	}
}

func shown() []string {
	return []string{"--read", "$HOME/.data/deep/dir", "--read", "$HOME/.data/deep/file", "--read", "$HOME/.single"}
}

func TestWhatIsPlantedOnTheWayToAMountIsRepaired(t *testing.T) {
	eachWay(t, func(_ *testing.T, u user) {
		wantUnharmed := u.givenTargets()
		for _, plant := range []string{
			// While bwrap mounts, the host is at /oldroot.
			`ln -s $OUTSIDE .data; ln -s $OUTSIDE/new .single`,
			`ln -s /oldroot$OUTSIDE .data; ln -s /oldroot$OUTSIDE/new .single`,
			`mkdir .data; ln -s ../../../../../.private .data/deep; ln -s ../../../../.private/file .single`,
			`mkdir -p .data/deep; ln -s /oldroot$HOME/.private .data/deep/dir; mkfifo .data/deep/file; chmod 0 .data/deep .data .`,
			`mv .cache .moved && ln -s /oldroot$OUTSIDE .cache; true`,
		} {
			u.run("cd; rm -rf .data .single; " + plant + " 2>/dev/null").WantCode(0)
			u.run(`cd; cat .data/deep/file .single; ls -A .data/deep/dir`, shown()...).Want(0, "shown\nshown\n")
			wantUnharmed()
		}
	})
}

func TestARepairLosesNothingAndLeavesNothing(t *testing.T) {
	eachWay(t, func(_ *testing.T, u user) {
		u.givenTargets()
		u.run(`cd; echo mine > .data; mkdir .single; echo mine too > .single/file`).Want(0, "")
		u.run(`cd; cat .single .data.replaced-* .single.replaced-*/file`, shown()...).Want(0, "shown\nmine\nmine too\n")
		u.run(`cd; ls -d .data .single .gitconfig 2>/dev/null; true`).Want(0, ".gitconfig\n")
		u.Shell("rm ~/.gitconfig")
		u.run(`test -e ~/.gitconfig || echo absent`).Want(0, "absent\n")
	})
}

func TestLinksSwappedByAnotherRunLeadNowhere(t *testing.T) {
	eachWay(t, func(t *testing.T, u user) {
		wantUnharmed := u.givenTargets()
		swapper := u.Start(u.Command(u.argv(`touch up; cd; until [ -e $WORKSPACE/stop ]; do
			for name in .data .cache; do mv $name $name.$$.$((n+=1)); ln -sT /oldroot$OUTSIDE $name; done; done 2>/dev/null; true`)...))
		u.AwaitFiles("up")
		for range h.Rounds(8, 300) {
			r := u.run(`cd; cat .data/deep/dir/* .single 2>/dev/null; true`, shown()...)
			if strings.Contains(r.Stdout, h.Canary) || (r.Code != 0 && r.Line("zuno: hint: ") == "") {
				t.Errorf("a run was led astray: %s", r)
			}
		}
		u.Write("stop", "")
		swapper.Wait().WantCode(0)
		wantUnharmed()
		u.run(`cat ~/.single`, shown()...).Want(0, "shown\n")
	})
}

func TestRunsAtOnceShareTheHome(t *testing.T) {
	eachWay(t, func(_ *testing.T, u user) {
		var running []*h.Process
		for range 4 {
			running = append(running, u.Start(u.Command(u.argv(`mktemp -p ~ .runXXXXXX >/dev/null
				for _ in $(seq 2000); do [ $(ls -d ~/.run* | wc -l) = 4 ] && exit; sleep 0.01; done; exit 1`)...)))
		}
		for _, run := range running {
			run.Wait().Want(0, "")
		}
	})
}

// bwrap follows links as it mounts, so no running command may be able to plant one on its way.
func TestWithoutTheJoinTheWaysCannotBeMoved(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		u := newUser(w, ways["without the join"])
		u.givenTargets()
		first := u.Start(u.Command(u.argv(`for way in .data/deep .data .cache/zuno .cache; do mv ~/$way ~/.moved 2>/dev/null && echo $way; done
			touch ~/.mark up; until [ -e stop ]; do sleep 0.01; done`, shown()...)...))
		u.AwaitFiles("up")
		u.run("ls ~/.mark >/dev/null", shown()...).Want(0, "")
		u.run("test ! -e ~/.mark", "--read", "$HOME/.data/more").WantCode(0).WantWarning("thrown away")
		u.Write("stop", "")
		first.Wait().Want(0, "")
	})
}
