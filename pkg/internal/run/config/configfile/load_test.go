//go:build unix

package configfile

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"zuno/pkg/internal/run/config"
	"zuno/pkg/internal/text/flags"
	"zuno/pkg/policy"
)

// loadFrom loads from variables, written NAME=VALUE;... without their prefix, and from args.
func loadFrom(t *testing.T, variables, args string) (config.Config, error) {
	t.Helper()
	t.Setenv("HOME", "/home/me")
	for _, name := range []string{"XDG_CONFIG_HOME", config.FileVariable, config.ContentVariable} {
		t.Setenv(name, "")
	}
	for setting := range config.CommandLineSettings {
		t.Setenv(setting.Variable, "")
	}
	for variable := range strings.SplitSeq(variables, ";") {
		if name, value, ok := strings.Cut(variable, "="); ok {
			t.Setenv("ZUNO_SANDBOX_"+name, value)
		}
	}
	line, err := flags.Syntax{Flags: append(config.Flags(), config.ReportFlag(config.KeyMode))}.Parse(strings.Fields(args))
	if err != nil {
		t.Fatal(err)
	}
	return Load(line)
}

func TestLoad(t *testing.T) {
	here, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(here)
	type P = policy.Policy
	for name, c := range map[string]struct {
		variables, args string
		want            P
	}{
		"nothing set": {},
		"scalar variables": {"MODE=read-only;NETWORK=loopback;CREDENTIALS=standard;LIMITS_TIMEOUT=90", "", P{
			Mode: policy.ReadOnly, Network: policy.NetworkLoopback, Credentials: policy.CredentialsStandard,
			Limits: policy.Limits{Timeout: 90 * time.Second},
		}},
		"the last flag wins":  {"NETWORK=allow;LIMITS_TIMEOUT=1h", "--network deny --network loopback --timeout 0", P{Network: policy.NetworkLoopback}},
		"alias":               {"", "--mode read-only", P{Mode: policy.ReadOnly}},
		"list variable":       {"WRITABLE_ROOTS=a, /b c,,~/d,", "", P{WritableRoots: []string{"a", "/b c", "/home/me/d"}}},
		"flags add grants":    {"WRITABLE_ROOTS=/a;PASS_ENV=A", "--write /b --pass-env B* --write /c", P{WritableRoots: []string{"/a", "/b", "/c"}, PassEnv: []string{"A", "B*"}}},
		"restrictions add up": {"HIDDEN_PATHS=a;PROTECTED_PATHS=/b", "--hide /c --protect /d", P{HiddenPaths: []string{"a", "/c"}, ProtectedPaths: []string{"/b", "/d"}}},
		"paths in flags": {"", "--hide link/../a,b --hide ~ --hide ~x --workspace ..", P{
			HiddenPaths: []string{here + "/link/../a,b", "/home/me", here + "/~x"}, Workspace: here + "/..",
		}},
		"unconfined with grants": {"", "--sandbox danger-full-access --network allow", P{Mode: policy.DangerFullAccess, Network: policy.NetworkAllow}},
	} {
		c.want.DropEnv, c.want.WorkspaceImplied = []string{"OPENAI_API_KEY"}, c.want.Workspace == ""
		if got, err := loadFrom(t, c.variables, c.args); err != nil || got.Warnings != nil || !reflect.DeepEqual(got.Policy, c.want) {
			t.Errorf("%s: got %+v, %q, %v; want %+v", name, got.Policy, got.Warnings, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ variables, args, message, hint string }{
		{"", "--sandbox readonly", `invalid_config: --sandbox cannot be "readonly"`, "did you mean read-only?"},
		{"NETWORK=off", "--network deny", `invalid_config: ZUNO_SANDBOX_NETWORK cannot be "off"`, "deny, loopback, allow"},
		{"MODE=read-only,workspace-write", "", "invalid_config: ZUNO_SANDBOX_MODE", "read-only"},
		{"", "--timeout soon", "invalid_config: --timeout", "90s"},
		{"", "--hide=", "invalid_config: --hide has an empty path", "give a path"},
		{"", "--workspace=", "invalid_config: --workspace has an empty path", "give a path"},
		{"", "--pass-env A,B", "invalid_config: --pass-env", "one name"},
		{"", "--pass-env A[", "invalid_config: --pass-env", "glob"},
		{"", "--pass-env TOKEN=hunter2", "invalid_config: --pass-env", "only its name"},
	} {
		_, err := loadFrom(t, c.variables, c.args)
		if err == nil || !strings.HasPrefix(err.Error(), c.message) || strings.Contains(err.Error(), "hunter2") ||
			!strings.Contains(policy.AsError(err).Hints[0], c.hint) {
			t.Errorf("%+v: got %#v", c, err)
		}
	}
}

func TestOrigins(t *testing.T) {
	c, err := loadFrom(t, "MODE=read-only;NETWORK=allow", "--network deny")
	if err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]config.Origin{
		config.KeyMode:        {Source: config.SourceVariable, Name: "ZUNO_SANDBOX_MODE"},
		config.KeyNetwork:     {Source: config.SourceFlag, Name: "--network"},
		"sandbox.credentials": {Source: config.SourceDefault, Name: "the default"},
	} {
		if got := c.Origin(key); got != want {
			t.Errorf("%s comes from %+v, want %+v", key, got, want)
		}
	}
}

func TestLoadFlagsReadsNoVariable(t *testing.T) {
	t.Setenv("ZUNO_SANDBOX_NETWORK", "allow")
	if c, err := config.LoadFlags(flags.Line{}); err != nil || !reflect.DeepEqual(c.Policy, policy.Policy{}) {
		t.Errorf("got %+v, %v", c.Policy, err)
	}
}
