//go:build realtools

package drafts

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"zuno/pkg/tests/internal/harness"
)

func TestRealToolsWorkInADraft(t *testing.T) {
	for name, c := range map[string]struct{ findTool, project, script, made string }{
		"npm": {
			"command -v npm",
			`mkdir -p dep/.vscode; echo '{"name":"dep","version":"1.0.0"}' >dep/package.json; echo 'console.log("built")' >dep/index.js
			echo {} >dep/.vscode/tasks.json; tar czf dep.tgz dep; rm -r dep; echo {} >package.json`,
			`npm install --silent --offline --no-audit ./dep.tgz; node -e 'require("dep")'`, "node_modules/dep/index.js",
		},
		"go": {
			"echo $(go env GOROOT)/bin/go",
			`echo 'module m' >go.mod; echo 'package main; func main() { println("built") }' >m.go`, "go build; ./m 2>&1", "m",
		},
		"cargo": {
			"rustup which cargo || command -v cargo",
			`mkdir src; echo 'fn main() { println!("built") }' >src/main.rs; printf '[package]\nname="m"\nversion="0.1.0"\nedition="2021"\n' >Cargo.toml`,
			"cargo build -q --offline; target/debug/m", "target/debug/m",
		},
		"vite": {
			`ls "$ZUNO_TEST_TOOLS"/vite/node_modules/.bin/vite`,
			`echo 'console.log("old")' >main.js; echo '<script type=module src=/main.js></script>' >index.html`,
			`vite --host 127.0.0.1 --port 5173 >/tmp/log 2>&1 &
			serves() { for i in $(seq 200); do curl -s 127.0.0.1:5173/main.js | grep -q $1 && return; sleep 0.1; done; cat /tmp/log; false; }
			serves old; sleep 1; echo 'console.log("edited")' >main.js; serves edited; grep -q reload /tmp/log; echo built | tee result`, "result",
		},
	} {
		harness.EachNamed(t, name, func(t *testing.T, w *world) {
			found, err := exec.Command("sh", "-c", c.findTool).Output()
			w.Must(err)
			bin := filepath.Dir(strings.TrimSpace(string(found)))
			if w.Run("test", "-x", strings.TrimSpace(string(found))).Code != 0 {
				t.Skip(name + " is installed where this user cannot run it")
			}
			w.Env["PATH"] = bin + string(os.PathListSeparator) + w.Env["PATH"]
			w.Shell(c.project)
			before := snapshot(w, w.Workspace)
			// A first build may outlast the harness's patience.
			output, err := w.Command("zuno", "run", "--draft", "d", "--network", "loopback", "--read", filepath.Dir(bin), "--", "sh", "-ec", c.script).CombinedOutput()
			same(w, "the output", string(output), "built\n")
			w.Must(err)
			same(w, "the workspace", snapshot(w, w.Workspace), before)
			same(w, "warnings", draft(w, "apply").WantCode(0).Stderr, "")
			w.Shell("test -f " + c.made)
			draft(w, "list").Want(0, "")
		})
	}
}
