package explain

import (
	"strings"
	"testing"

	"zuno/pkg/internal/confine/layout"
	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/policy"
)

func TestWhereAProgramWasGoing(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("GOPROXY", "")
	l, err := layout.Resolve(policy.Policy{Workspace: t.TempDir(), Mode: policy.DangerFullAccess})
	if err != nil {
		t.Fatal(err)
	}
	for command, want := range map[string]string{
		"go get github.com/a/b": "--allow-domain proxy.golang.org --allow-domain sum.golang.org",
		"npm install":           "--allow-domain registry.npmjs.org",
		"node /usr/bin/npm ci --registry=https://r.test": "--allow-domain r.test",
		"python3 -m pip install -i https://p.test/x a":   "--allow-domain p.test",
		"cargo fetch": "--allow-domain index.crates.io --allow-domain static.crates.io",
		"ssh -o SendEnv=A -i id.key -p 2222 git@f.test": "--allow-domain f.test:2222",
		"psql -h127.0.0.1":               "--host-port 5432",
		"psql postgres://u@localhost/db": "--host-port 5432",
		"psql --host=db.test":            "--network allow",
		"mysql -h 127.0.0.1 -P 3307":     "--host-port 3307",
		"ssh -p 2222 localhost":          "--host-port 2222",
		"psql -h ::1 -p 5433":            "--host-port 5433",
		"curl localhost":                 "--host-port 80:10080",
		"redis-cli ping":                 "--host-port 6379",
		"curl http://localhost/":         "--host-port 80:10080",
		"psql -h $(reboot)x/":            "",
		"./server":                       "",
	} {
		args := strings.Fields(command)
		failure := Failure{
			Layout: l, Refusals: []wire.Refusal{{Kind: wire.RefusedSocket, Args: args}},
			Start: &wire.Start{Args: args, Dir: l.Workspace.Path, Env: []string{"GOPROXY=file:///cache,https://proxy.golang.org,direct"}},
		}
		if args[0] == "go" {
			failure.Output = `go: Get "https://proxy.golang.org/a/@v/list": dial tcp: socket: operation not permitted`
		}
		var flags []string
		for _, denial := range failure.NetworkDenials() {
			allow := strings.Join(denial.Allow.Args(), " ")
			if flags = append(flags, allow); !strings.HasSuffix(denial.Remedy, allow) {
				t.Errorf("%s: %q does not end with %q", command, denial.Remedy, allow)
			}
		}
		if got := strings.Join(flags, " "); got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}
