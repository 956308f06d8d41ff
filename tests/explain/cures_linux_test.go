package explain

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// refusal is a real tool that the sandbox stops, and the least that lets it through.
type refusal struct {
	name, setUp, flags, script string
	cures                      []string
	// slow rows run once, as the caller, who may be alone in having the tool.
	slow, ssh bool
}

const (
	commit     = "git commit -q --allow-empty -m first"
	npmPackage = `cd $OUTSIDE; mkdir package; echo '{"name":"dep","version":"1.0.0"}' >package/package.json; tar czf www/dep.tgz package
		echo '{"name":"dep","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"dep","version":"1.0.0","dist":{"tarball":"http://npm.test/dep.tgz"}}}}' >www/dep
		printf 'registry=http://npm.test/\nfetch-retries=0\naudit=false\nupdate-notifier=false\n' >~/.npmrc`
	goModule = `cd $OUTSIDE; m=forge.test/m; mkdir -p www/$m/@v $m@v1.0.0 ~/go/pkg/mod/cache/download; echo "module $m" | tee www/$m/@v/v1.0.0.mod >$m@v1.0.0/go.mod
		echo '{"Version":"v1.0.0"}' >www/$m/@v/v1.0.0.info; python3 -c "import zipfile; zipfile.ZipFile('www/$m/@v/v1.0.0.zip', 'w').write('$m@v1.0.0/go.mod')"
		echo 'module own' >$WORKSPACE/go.mod`
)

func refusals() []refusal {
	one := func(flag string) []string { return []string{flag} }
	const explain = "--explain"
	return []refusal{
		{name: "append", flags: explain, script: "echo x >>$OUTSIDE/dir/file", cures: one("--write $OUTSIDE/dir/file")},
		{name: "touch", flags: explain, script: "touch $OUTSIDE/dir/new", cures: one("--write $OUTSIDE/dir")},
		{name: "tee", flags: explain, script: "echo x | tee $OUTSIDE/dir/file", cures: one("--write $OUTSIDE/dir/file")},
		{name: "rm", flags: explain, script: "rm $OUTSIDE/dir/file", cures: one("--write $OUTSIDE/dir")},
		{name: "mv", flags: explain, script: "mv $OUTSIDE/dir/file $OUTSIDE/dir/moved", cures: one("--write $OUTSIDE/dir")},
		{name: "sed -i", flags: explain, script: "sed -i s/a/b/ $OUTSIDE/dir/file", cures: one("--write $OUTSIDE/dir")},
		{name: "mkdir -p", flags: explain, script: "mkdir -p $OUTSIDE/new/deep", cures: one("--write $OUTSIDE/new")},
		{name: "mktemp", flags: explain, script: "mktemp -d $OUTSIDE/dir/t.XXXX", cures: one("--write $OUTSIDE/dir")},
		{name: "tar", flags: explain, script: "tar cf $OUTSIDE/dir/a.tar .git", cures: one("--write $OUTSIDE/dir")},
		{name: "python", flags: explain, script: `python3 -Sc "import os; os.makedirs('$OUTSIDE/new/deep', exist_ok=True)"`, cures: one("--write $OUTSIDE/new")},
		{name: "read-only", flags: explain + " --sandbox read-only", script: "touch new", cures: one("--sandbox workspace-write")},
		{name: "read-only, outside", flags: explain + " --sandbox read-only", script: "touch $OUTSIDE/dir/new", cures: one("--sandbox workspace-write --write $OUTSIDE/dir")},
		{name: "an editor's settings", setUp: "mkdir .vscode", flags: explain, script: "touch .vscode/tasks.json", cures: one("--write $WORKSPACE/.vscode")},
		{name: "cat", script: "cat ~/notes/todo", cures: one("--read $HOME/notes/todo")},
		{name: "sqlite3", setUp: "sqlite3 ~/notes/db 'create table t(x)'", script: "sqlite3 -readonly ~/notes/db 'select * from t'", cures: one("--read $HOME/notes/db")},
		{name: "a tool's data", setUp: "mkdir ~/.local/share/tool", flags: explain, script: "ls ~/.local/share/tool", cures: one("--read $HOME/.local/share/tool")},
		{name: "cp to the home", setUp: "mkdir ~/out; touch file", flags: explain, script: "cp file ~/out/copy", cures: one("--write $HOME/out")},
		{name: "git add", setUp: "touch file", script: "git add -A", cures: one("--allow-git-write")},
		{name: "git worktree", setUp: commit, script: "git worktree add -q ../wt", cures: []string{"--write $ROOT/wt", "--allow-git-write"}},
		{name: "git worktree, granted", setUp: commit, flags: explain + " --allow-git-write", script: "git worktree add -q --detach ../wt", cures: one("--write $ROOT/wt")},
		{name: "curl", script: "curl -fsS http://web.test/file", cures: one("--allow-domain web.test")},
		{name: "curl, no scheme", script: "curl -fsS -o out.txt web.test/file", cures: one("--allow-domain web.test")},
		{name: "wget", flags: "--allow-domain other.test", script: "wget -q http://web.test:8080/file", cures: one("--allow-domain web.test:8080")},
		{name: "curl to the host", script: "curl -fsS localhost:$WEB/file", cures: one("--host-port $WEB")},
		{name: "curl to ::1", script: `curl -fsS "http://[::1]:$WEB/file"`, cures: one("--host-port $WEB")},
		{name: "psql to ::1", script: `psql -h ::1 -p $PG -c '\q'`, cures: one("--host-port $PG")},
		{name: "bash to the host", script: "bash -c ': </dev/tcp/127.0.0.1/'$WEB", cures: one("--host-port $WEB")},
		{name: "psql", script: `psql -h 127.0.0.1 -p $PG -c '\q'`, cures: one("--host-port $PG")},
		{name: "psql by variables", script: `PGHOST=localhost PGPORT=@PG psql -c '\q'`, cures: one("--host-port $PG")},
		{name: "psql on loopback", flags: "--network loopback", script: `psql 'host=127.0.0.1 port=@PG' -c '\q'`, cures: one("--host-port $PG")},
		{name: "python to the host", script: `python3 -Sc "import socket; socket.create_connection(('127.0.0.1', $WEB))"`, cures: one("--host-port $WEB")},
		{name: "a server", script: `python3 -Sc "import socket; socket.create_server(('127.0.0.1', 0))"`, cures: one("--network loopback")},
		{name: "a socket", flags: explain, script: `python3 -Sc "import socket; socket.socket(socket.AF_UNIX).connect('$SOCKET')" || ! echo "connect $SOCKET: Permission denied" >&2`, cures: one("--allow-socket $SOCKET")},
		{name: "curl to a socket", script: "curl -fsS --unix-socket @SOCKET http://web/file", cures: one("--allow-socket $SOCKET")},
		{name: "strace", script: "strace -o /dev/null true", cures: one("--ptrace allow")},
		{name: "git over ssh", ssh: true, slow: true, flags: "--allow-socket $SSH_AUTH_SOCK", script: "git ls-remote $REMOTE", cures: one("--allow-domain git.test:22")},
		{name: "ssh-add", ssh: true, slow: true, flags: explain, script: "ssh-add -l", cures: one("--allow-socket $SSH_AUTH_SOCK")},
		{name: "npm install", slow: true, setUp: npmPackage, script: "npm install dep", cures: one("--allow-domain npm.test")},
		{name: "go get", slow: true, setUp: goModule, script: "GOPROXY=http://go.test GONOSUMDB=*.test GOFLAGS=-modcacherw go get forge.test/m@v1.0.0", cures: one("--allow-domain go.test")},
	}
}

// neighbours tries what lies next to each thing that a row is granted.
const neighbours = `exec 2>/dev/null; touch $OUTSIDE/beside $ROOT/beside ~/.local/share/beside ~/beside; cat ~/notes/diary ~/.local/share/other/data
curl -Z -H 'Host: stray' 127.0.0.1:$STRAY --next http://stray.test --next --noproxy '*' --unix-socket $STRAY_SOCKET http://stray; true`

func furnish(w *h.World) *host {
	on := newHost(w)
	w.Env["ROOT"] = w.Root
	w.Write("$OUTSIDE/dir/file", "a")
	w.Write("$HOME/notes/todo", "a")
	w.Write("$HOME/notes/diary", h.Canary)
	w.Write("$HOME/.local/share/other/data", h.Canary)
	return on
}

// reached counts the neighbours that a run got at.
func (on *host) reached(result h.Result) int {
	made := slices.DeleteFunc([]string{"$OUTSIDE/beside", "$ROOT/beside", "$HOME/.local/share/beside", "$HOME/beside"}, func(path string) bool { return !on.Exists(path) })
	return len(made) + strings.Count(result.Stdout, h.Canary) + int(on.strays.Load())
}

func TestWithoutZunoEveryNeighbourIsReached(t *testing.T) {
	on := furnish(h.NewWorld(t, h.OrdinaryUser()))
	if result := on.shell(neighbours); on.reached(result) != 9 {
		t.Errorf("reached %d of 9: %s", on.reached(result), result)
	}
}

var offered = regexp.MustCompile(`(?m)^zuno: hint: the sandbox .* with (--.*)$`)

func TestFollowingAHintCuresTheRefusalAndOpensNoMore(t *testing.T) {
	for _, c := range refusals() {
		if !c.slow {
			h.EachNamed(t, c.name, c.check)
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := h.NewWorld(t, h.User{})
			w.Env["PATH"] += ":" + os.Getenv("PATH")
			c.check(t, w)
		})
	}
}

func (c refusal) check(t *testing.T, w *h.World) {
	on := furnish(w)
	if c.ssh {
		on.startSSH()
	}
	if c.setUp != "" {
		w.Shell(c.setUp)
	}
	script := strings.NewReplacer("@PG", w.Env["PG"], "@SOCKET", w.Env["SOCKET"]).Replace(c.script)
	names := w.Read("$ETC/nsswitch.conf")
	if c.ssh { // ssh is first refused the socket for a look-up, which needs a resolver that would make one
		w.Write("$ETC/nsswitch.conf", strings.Replace(names, "hosts: files", "hosts: files dns", 1))
	}
	refused := on.run(c.flags, script)
	w.Write("$ETC/nsswitch.conf", names)
	var cures []string
	for _, match := range offered.FindAllStringSubmatch(refused.Stderr, -1) {
		cures = append(cures, match[1])
	}
	if refused.Code == 0 || strings.Join(cures, " ") != w.Expand(strings.Join(c.cures, " ")) || strings.Count(refused.Stderr, "zuno: hint: ") != len(cures) {
		t.Fatalf("want hints of just %q, got %s", c.cures, refused)
	}
	for i := 0; i < len(cures) && len(cures) > 1; i++ {
		if fewer := strings.Join(slices.Delete(slices.Clone(cures), i, i+1), " "); on.run(c.flags+" "+fewer, script).Code == 0 {
			t.Errorf("%s is not needed", cures[i])
		}
		w.Shell("git branch -D wt 2>/dev/null || true") // what the failure left
	}
	flags := c.flags + " " + strings.Join(cures, " ")
	if cured := on.run(flags, script); cured.Code != 0 || strings.Contains(cured.Stderr, "zuno: hint: ") {
		t.Errorf("with %s: %s", flags, cured)
	}
	if result := on.run(flags, neighbours).WantCode(0); on.reached(result) > 0 {
		t.Errorf("%s opens %d of its neighbours: %s", flags, on.reached(result), result)
	}
}
