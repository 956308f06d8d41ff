package allow

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zuno/pkg/policy"
)

// The hints keep most of these out already. What is offered must not depend on that.
func TestOffer(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	for _, dir := range []string{"code/project", "code/library", "Documents", ".config/tool"} {
		if err := os.MkdirAll(filepath.Join(home, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(".config/tool", home+"/link"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	for line, want := range map[string]bool{
		"--read ~/code/library": true, "--write ~/code/library/new": true, "--allow-domain a.invalid:443": true, "--network loopback": true,
		"--read ~": false, "--read ~/..": false, "--read /": false, "--read ~/code": false, "--read ~/Documents": false,
		"--read ~/link": false, "--read ~/.config/tool": false, "--write ~/.bashrc": false, "--write ~/code/library/.git": false,
		"--write ~/code/project/opencode.json": false, "--write /usr/lib": false, "--write /etc": false, "--read code": false,
		"--allow-domain *.invalid": false, "--allow-domain 192.0.2.1:80": false, "--allow-domain localhost:22": false,
		"--network allow": false, "--sandbox workspace-write": false, "--allow-socket /run/a.sock": false, "--pass-env TOKEN": false,
	} {
		flag, value, _ := strings.Cut(strings.Replace(line, "~", home, 1), " ")
		offered, leftOut, err := Offer(policy.Policy{Workspace: home + "/code/project"}, []policy.Allowance{{Flag: flag, Value: value}})
		if err != nil || len(offered)+len(leftOut) != 1 || (len(offered) == 1) != want {
			t.Errorf("%s: offered %v, left out %q, %v", line, offered, leftOut, err)
		}
	}
}
