package home

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestANewNameIsReportedWithItsRealPlace(t *testing.T) {
	eachWay(t, func(t *testing.T, u user) {
		made := u.run("mkdir ~/out ~/.quiet; echo result > ~/out/file").WantCode(0)
		made.WantWarning("--write " + u.Home + "/out")
		_, kept, _ := strings.Cut(made.Stderr, "really at ")
		if kept, _, _ = strings.Cut(kept, ";"); u.Read(kept+"/file") != "result\n" || strings.Contains(made.Stderr, ".quiet") || u.Exists("$HOME/out") {
			t.Errorf("the report is wrong: %s", made)
		}
		u.run("true").Want(0, "")
		u.run("touch ~/lost", "--sandbox", "read-only").WantWarning("thrown away")
		u.run("echo result > ~/out/file", "--write", "$HOME/out").Want(0, "")
		if u.Read("$HOME/out/file") != "result\n" {
			t.Error("following the hint did not help")
		}
	})
}

func TestAWriteAboveTheWorkspaceOrToWhatIsShownFails(t *testing.T) {
	eachWay(t, func(_ *testing.T, u user) {
		u.Shell(`mkdir -p ~/bin ~/.trees/a/b`)
		u.Env["PATH"] += ":" + u.Home + "/bin"
		const script = `for file in ../new ../../code/new ~/bin/new ~/.gitconfig; do (echo x > $file) 2>/dev/null && echo $file; done; true`
		u.run(script).Want(0, "")
		u.InitRepository(u.Path("$HOME/.trees/a/b"))
		u.run(`touch ../new 2>/dev/null || touch ../../new 2>/dev/null || echo refused`, "--workspace", "$HOME/.trees/a/b").Want(0, "refused\n")
		u.run("touch ../new", "--explain").WantCode(1)
	})
}

func TestAWriteToAStateDirectoryAboveTheWorkspaceFailsOrIsReported(t *testing.T) {
	eachWay(t, func(_ *testing.T, u user) {
		for _, dir := range []string{".cache/tree", ".local/tree", ".local/share/tree", ".config/tree"} {
			u.InitRepository(u.Path("$HOME/" + dir))
			u.run("mkdir -p ~/.local/state/tool ~/.local/share $XDG_CACHE_HOME/tool", "--workspace", "$HOME/"+dir).Want(0, "")
			for _, mode := range []string{"workspace-write", "read-only"} {
				wrote := u.run("touch ../.new 2>/dev/null || echo refused", "--workspace", "$HOME/"+dir, "--sandbox", mode)
				if dir == ".cache/tree" {
					wrote.Want(0, "refused\n")
				} else {
					wrote.WantWarning(u.Home + "/" + strings.TrimSuffix(dir, "tree") + ".new was made")
				}
			}
		}
	})
}

func TestAFileSystemThatTheHostMountsInAShownDirectoryStaysOut(t *testing.T) {
	h.NeedRoot(t)
	each(t, func(t *testing.T, u user) {
		u.Write("$HOME/bin/late/covered", "")
		u.Write("$OUTSIDE/real/file", "kept")
		u.Env["PATH"] += ":" + u.Home + "/bin"
		const host = `mount --bind $HOME/bin $HOME/bin; mount --make-shared $HOME/bin
			(while [ -d $WORKSPACE -a ! -e $WORKSPACE/up ]; do sleep 0.01; done; mount --bind $OUTSIDE/real $HOME/bin/late; touch $WORKSPACE/go) &`
		const script = "touch up; until [ -e go ]; do sleep 0.01; done; (echo x > ~/bin/late/file) 2>/dev/null; rm up go"
		if u.Start(u.CommandOnHost(host, u.argv(script)...)).Wait().WantCode(0); u.Read("$OUTSIDE/real/file") != "kept" {
			t.Error("the file changed")
		}
		if u.Start(u.CommandOnHost(host, "sh", "-c", script)).Wait().WantCode(0); u.Read("$OUTSIDE/real/file") == "kept" {
			t.Error("the control changed nothing")
		}
	})
}

func TestTheHintGivesRead(t *testing.T) {
	each(t, func(t *testing.T, u user) {
		u.Shell(`cd; mkdir tools data; echo a > data/a; printf '#!/bin/sh\ntrue\n' > tools/run; chmod +x tools/run
			cp /bin/sh tools/shell; cd code/project; echo 'cat ~/data/a' > indirect; echo "#!$HOME/tools/shell" > script; chmod +x script`)
		for path, args := range map[string]string{
			"data/a": "-- cat ~/data/a", "data": `-c 'ls "$HOME/data"'`, "tools/run": "-- ~/tools/run", "tools/shell": "-- ./script",
			"data/./a": "--explain -- sh indirect",
		} {
			flag := "--read " + u.Home + "/" + strings.Replace(path, "./", "", 1)
			if failed := u.Run("sh", "-c", "zuno run "+args); failed.Code == 0 || !strings.Contains(failed.Stderr, flag+"\n") {
				t.Errorf("want a hint of %s, got %s", flag, failed)
			}
			u.Run("sh", "-c", "zuno run "+flag+" "+args).WantCode(0)
		}
		u.run("ls ~/missing 2>/dev/null").Want(2, "")
	})
}

func TestWriteMakesAMissingDirectoryButNotThroughALink(t *testing.T) {
	each(t, func(t *testing.T, u user) {
		u.run("touch ~/a/b/file", "--write", "$HOME/a/b").Want(0, "")
		u.Shell(`ln -s "$OUTSIDE" planted; ln -s "$OUTSIDE/gone" ~/dangling`)
		for _, path := range []string{"planted/new", "$HOME/dangling", "$HOME/dangling/new", ".git/new", "$HOME/.ssh/new"} {
			u.run("true", "--write", path).WantRefusal("invalid_path")
		}
		if !u.Exists("$HOME/a/b/file") || len(u.List("$OUTSIDE")) > 0 || u.Exists(".git/new") || u.Exists("$HOME/.ssh") {
			t.Errorf("the home has %q, and outside %q", u.List("$HOME"), u.List("$OUTSIDE"))
		}
	})
}

// tool makes one call to a fresh zuno mcp, and returns its reply.
func (u user) tool(name string, arguments map[string]string) string {
	u.T.Helper()
	server, in, out := u.StartPiped("zuno", "mcp")
	defer server.Wait()
	defer in.Close()
	encoded, err := json.Marshal(arguments)
	u.Must(err)
	replies := json.NewDecoder(out)
	var reply json.RawMessage
	for _, request := range []string{
		`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`,
		fmt.Sprintf(`{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, name, encoded),
	} {
		_, err := fmt.Fprintln(in, request)
		u.Must(err)
		u.Must(replies.Decode(&reply))
	}
	return string(reply)
}

func TestFileToolsSeeWhatCommandsSee(t *testing.T) {
	each(t, func(t *testing.T, u user) {
		read := func(path string) string { return u.tool("read", map[string]string{"path": u.Expand(path)}) }
		write := func(path string) string {
			return u.tool("write", map[string]string{"path": u.Expand(path), "content": "by the tool"})
		}
		u.wantUnread(unlisted)
		u.Write("$OUTSIDE/file", h.Canary)
		if !strings.Contains(read("$OUTSIDE/file"), h.Canary) {
			t.Fatal("the control read nothing")
		}
		u.run(`mkdir ~/.tool; echo by a command > ~/.tool/state; ln -s ~/Downloads/keys.csv ~/.tool/link; ln -s ~/Downloads/keys.csv link
			ln -s $OUTSIDE ~/.tool/outside; ln -s ../../../../../Downloads/keys.csv ~/.tool/up`).Want(0, "")
		for _, path := range append(unlisted, ".tool/link", ".tool/up", "code/project/link") {
			if reply := read("$HOME/" + path); strings.Contains(reply, h.Canary) {
				t.Errorf("%s was read: %s", path, reply)
			}
		}
		if reply := read("$HOME/Downloads/keys.csv"); !strings.Contains(reply, "--read") {
			t.Errorf("there is no hint: %s", reply)
		}
		u.Write("$WORKSPACE/.env", "A_TOKEN="+h.Canary+"\n")
		u.Write("$HOME/.npmrc", "_authToken="+h.Canary+"\n")
		for _, path := range []string{"$WORKSPACE/.env", "$HOME/.npmrc"} {
			if reply := read(path); !strings.Contains(reply, "zuno-filtered") || !strings.Contains(write(path), "permission_denied") {
				t.Errorf("%s was not filtered, or was written: %s", path, reply)
			}
			u.Shell("grep -q " + h.Canary + " " + path)
		}
		if reply := read("$HOME/.tool/state"); !strings.Contains(reply, "by a command") {
			t.Errorf("the private home was not read: %s", reply)
		}
		write("$HOME/.tool/new")
		u.run("cat ~/.tool/new").Want(0, "by the tool")
		for _, path := range []string{"$HOME/.tool/outside/new", "$HOME/report.md", "$HOME/code/new", "$HOME/.made-up/token"} {
			if reply := write(path); !strings.Contains(reply, "permission_denied") {
				t.Errorf("%s was written: %s", path, reply)
			}
		}
		if u.Exists("$HOME/.tool") || u.Exists("$OUTSIDE/new") {
			t.Error("the host changed")
		}
	})
}
