package secrets

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/policy"
	"zuno/pkg/sandbox"
	"zuno/pkg/sandbox/secrets"
	h "zuno/pkg/tests/internal/harness"
)

const use = `curl -fsS -o /dev/null -H "X-Key: $THING" https://$HOST/`

// bind starts a server at $HOST, and returns the secret's entry.
func bind(w *h.World) (*site, string) {
	api := newSite(w, prepare(w), nil)
	w.Env["HOST"] = "localhost:" + api.port
	return api, "THING@" + w.Env["HOST"]
}

func TestNoCommandHoldsTheValue(t *testing.T) {
	const look = `env; echo "$@"; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline /dev/.zuno-roots-*; ` + use
	h.Each(t, func(t *testing.T, w *h.World) {
		api, entry := bind(w)
		w.Env["COPY"], w.Env["THING"] = "the "+value, value+"\r\n"
		// The last word is what the user's shell makes of "$THING".
		argv := []string{"--pass-env", "THING", "--", "bash", "-c", look, "bash", value}
		if control := w.Run(append([]string{"zuno", "run"}, argv...)...); strings.Count(control.Stdout, value) < 4 {
			t.Fatalf("the value is not found even without --secret: %s", control)
		}
		w.Must(os.RemoveAll(w.Path("$XDG_STATE_HOME/zuno")))
		result := withoutValue(w, w.Run(append([]string{"zuno", "run", "--secret", entry}, argv...)...)).WantCode(0)
		if result.WantWarning("THING is a stand-in"); strings.Contains(result.Stdout, "PRIVATE KEY") {
			t.Error("the command can read a key")
		}
		api.want(w, 1, 1)
		w.Run("grep", "-rlF", value, w.Root).Want(1, "")
	})
}

func TestZunosChildrenLackTheValue(t *testing.T) {
	h.NeedRoot(t)
	h.Each(t, func(t *testing.T, w *h.World) {
		_, entry := bind(w)
		cmd := w.Command(command("--secret "+entry, "echo up; until [ -e done ]; do sleep 0.01; done")...)
		process := w.Start(cmd)
		process.Expect("up")
		tree := []string{fmt.Sprint(cmd.Process.Pid)}
		for i := 0; i < len(tree); i++ {
			lists, _ := filepath.Glob("/proc/" + tree[i] + "/task/*/children")
			for _, list := range lists {
				children, _ := os.ReadFile(list) // a process may have ended
				tree = append(tree, strings.Fields(string(children))...)
			}
			if env, _ := os.ReadFile("/proc/" + tree[i] + "/environ"); strings.Contains(string(env), value) != (i == 0) {
				t.Errorf("only zuno should have the value, but process %d of %v has %q", i, tree, env)
			}
		}
		if w.Write("done", ""); process.Wait().Code != 0 || len(tree) < 4 {
			t.Errorf("the tree was %v", tree)
		}
	})
}

func TestEverySurfaceHasTheSecret(t *testing.T) {
	for name, surface := range map[string]h.Surface{"run": h.ZunoRun(), "mcp": h.MCP{}, "serve": h.ZunoServe{}} {
		h.EachNamed(t, name, func(_ *testing.T, w *h.World) {
			api, entry := bind(w)
			w.Env["ZUNO_SANDBOX_SECRETS"] = entry
			withoutValue(w, surface.Start(w, h.Policy{}, "env; "+use)()).WantCode(0)
			api.want(w, 1, 1)
		})
	}
	h.EachNamed(t, "a provider's key, from a file", func(_ *testing.T, w *h.World) {
		api, _ := bind(w)
		w.Env["OPENAI_API_KEY"] = value
		w.Write("$XDG_CONFIG_HOME/zuno/zuno.json", `{"sandbox": {"secrets": ["OPENAI_API_KEY@`+w.Env["HOST"]+`"]}}`)
		w.Run("zuno", "-c", strings.Replace(use, "THING", "OPENAI_API_KEY", 1)).Want(0, "")
		api.want(w, 1, 1)
		for _, report := range []string{"config", "sandbox"} {
			withoutValue(w, w.Run("zuno", "debug", report)).WantCode(0)
		}
	})
}

func TestOnHostsThatLackAFeature(t *testing.T) {
	for _, feature := range []string{"setns", "landlock"} {
		h.EachNamed(t, feature, func(_ *testing.T, w *h.World) {
			api, entry := bind(w)
			w.Run(append([]string{"testaid", "without", feature}, command("--secret "+entry, use)...)...).Want(0, "")
			api.want(w, 1, 1)
		})
	}
}

func TestAWarmSandboxOfTheGoAPI(t *testing.T) {
	w := h.NewWorld(t, h.User{UID: os.Getuid(), GID: os.Getgid()})
	api, entry := bind(w)
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "SSL_CERT_FILE", "THING", "HOST"} {
		t.Setenv(name, w.Env[name])
	}
	secrets.Enable()
	warm, err := sandbox.Open(policy.Policy{Workspace: w.Workspace, HelperDir: h.BinDir(), Secrets: []string{entry}})
	w.Must(err)
	defer warm.Close()
	for i := range 2 {
		w.Write(fmt.Sprint("new", i), "") // so that the layout is made again, and compared
		w.Write("$HOME/.gitconfig", w.Read("$HOME/.gitconfig"))
		var output strings.Builder
		var used []string
		result, err := warm.Run(t.Context(), sandbox.Command{
			Args: []string{"sh", "-ec", "env; " + use + "; " + use}, Stdout: &output, Stderr: io.Discard,
			OnSecret: func(variable, target string) { used = append(used, variable+"@"+target) },
		})
		if err != nil || result.ExitCode != 0 || len(result.Warnings) > 0 || strings.Contains(output.String(), value) || !slices.Equal(used, []string{"THING@127.0.0.1:" + api.port}) {
			t.Errorf("got %+v, %v, the uses %v and the output %q", result, err, used, output.String())
		}
	}
	api.want(w, 4, 4)
}

func TestUseIsAuditedByName(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		api, _ := bind(w)
		w.Env["API_TOKEN"] = value
		entry := "API_TOKEN@" + w.Env["HOST"]
		run(w, "--secret "+entry, "curl -fsS -o /dev/null https://$HOST/").Want(0, "")
		w.Run(command("--secret "+entry, `curl -fsS -o /dev/null -o /dev/null https://$HOST/?$API_TOKEN https://$HOST/?$API_TOKEN`)...).Want(0, "")
		log := withoutValue(w, w.Run("zuno", "audit", "list", "--json")).Stdout
		if strings.Count(log, `"secrets":["`+entry+`"]`) != 3 || strings.Count(log, `"outcome":"secret"`) != 1 ||
			!strings.Contains(log, `"secret":"API_TOKEN","target":"127.0.0.1:`+api.port+`"`) {
			t.Errorf("want two commands and one use, got %s", log)
		}
		w.Run("zuno", "audit", "verify").WantCode(0)
	})
}

func TestBadSecretsAreRefused(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["THING"], w.Env["MY_TOKEN"], w.Env["EMPTY"], w.Env["SHORT"], w.Env["LINES"] = value, value, "", "abc", value+"\nmore"
		for _, entry := range []string{"THING", "THING@", "@api.test", "THING@*.test", "THING@https://api.test", "THING@localhost", "THING@api.test:0", value, value + "@api.test", "THING=" + value + "@api.test"} {
			if result := run(w, "--secret "+entry, "echo ran"); result.Code != 125 || result.Stdout != "" || result.Line("zuno: hint: ") == "" {
				w.T.Errorf("want a refusal, got %s", result)
			}
		}
		for _, name := range []string{"UNSET", "EMPTY", "SHORT", "LINES"} {
			run(w, "--secret "+name+"@api.test", "echo ran").WantRefusal("invalid_policy")
		}
		if report := w.Run("zuno", "doctor", "--secret", "UNSET@api.test"); report.Code == 0 || !strings.Contains(report.Stdout, "UNSET is not set") {
			w.T.Errorf("want the doctor to find the missing secret, got %s", report)
		}
		run(w, "--secret THING@api.test --network deny", "echo ran").WantRefusal("invalid_config")
		run(w, "--secret THING@api.test --sandbox danger-full-access", "echo ran").WantRefusal("invalid_policy")
		w.Run("zuno-shell", "--secret", "THING@api.test", "--", "echo", "ran").WantRefusal("unsupported_policy")
		w.Write("zuno.json", `{"sandbox": {"secrets": ["THING@api.test"]}}`)
		run(w, "", "echo ran").WantRefusal("invalid_config")
	})
}

func TestASecretThatIsNotInForceIsStillWithheld(t *testing.T) {
	const managed = `mkdir -p "$OUTSIDE/etc/zuno"; cp "$OUTSIDE/managed.json" "$OUTSIDE/etc/zuno/zuno.json"
		mount -t overlay -o lowerdir="$OUTSIDE/etc":/etc overlay /etc`
	for name, c := range map[string]struct{ flags, managed, warning string }{
		"a denied network": {flags: "--network deny"},
		"a denied domain":  {flags: "--deny-domain localhost"},
		"full access":      {flags: "--sandbox danger-full-access", warning: "THING is removed"},
		"no sandbox":       {flags: "--sandbox-backend native", warning: "THING is removed"},
		"managed network":  {managed: `{"sandbox": {"network": "loopback"}}`},
		"managed domains":  {managed: `{"sandbox": {"allowedDomains": ["other.test"]}}`},
	} {
		h.EachNamed(t, name, func(t *testing.T, w *h.World) {
			api, entry := bind(w)
			w.Write("$XDG_CONFIG_HOME/zuno/zuno.json", `{"sandbox": {"secrets": ["`+entry+`"]}}`)
			argv := command(c.flags, "echo ran; env; "+use)
			cmd := w.Command(argv...)
			if c.managed != "" {
				w.Write("$OUTSIDE/managed.json", c.managed)
				cmd = w.CommandOnHost(managed, argv...)
			}
			result := withoutValue(w, w.Start(cmd).Wait())
			if _, withValue := api.counts(); withValue > 0 || !strings.HasPrefix(result.Stdout, "ran\n") || !strings.Contains(result.Stderr, c.warning) {
				t.Errorf("%d requests had the value, after %s", withValue, result)
			}
		})
	}
}

func TestASecretLeavesAnOpenNetworkOpen(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		certificate := prepare(w)
		api, other := newSite(w, certificate, nil), newSite(w, certificate, nil)
		useUpstream(w, map[string]*site{"api.test:443": api, "other.test:443": other})
		const script = `for HOST in api.test other.test; do ` + use + `; done`
		if closed := runWithHosts(w, "", "--secret THING@api.test", script); !strings.Contains(closed.Stderr, "--allow-domain other.test") {
			w.T.Errorf("want other.test refused, got %s", closed)
		}
		runWithHosts(w, "", "--secret THING@api.test --network allow", script).Want(0, "")
		api.want(w, 2, 2)
		other.want(w, 1, 0)
	})
}

func TestANamedSandboxKeepsItsCallersValueOut(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		api, entry := bind(w)
		w.Run("zuno", "allow", "--secret", entry).WantCode(0)
		w.StartSandbox("with")
		delete(w.Env, "THING")
		w.StartSandbox("without")
		w.Env["THING"] = value
		withoutValue(w, w.Run("zuno", "run", "--in", "with", "-c", "env; "+use)).WantCode(0)
		w.Env["THING"] = "plainpassword" // which nothing would withhold by its look
		w.Run("zuno", "run", "--in", "without", "-c", `echo "[$THING]"`).Want(0, "[]\n")
		api.want(w, 1, 1)
	})
}
