package config

import (
	"os"
	"strings"
	"syscall"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestEachLayerOverridesTheOneBelow(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		check := func(value, layer, origin string, args ...string) {
			t.Helper()
			got := settings(w, args...)["sandbox.limits.timeout"]
			if wantValue(w, got, value, layer); got.Origin != w.Expand(origin) {
				t.Errorf("the origin is %q, want %q", got.Origin, w.Expand(origin))
			}
		}
		timeout := func(seconds string) string { return sandbox(`"limits": {"timeout": ` + seconds + `}`) }
		check("0s", "default", "")
		for _, file := range []struct{ path, layer, seconds string }{
			{globalFile, "global", "40"}, {globalFile + "c", "global", "50"},
			{"$WORKSPACE/zuno.json", "project", "30"}, {"$WORKSPACE/.zuno/zuno.jsonc", "project", "20"},
		} {
			w.Write(file.path, timeout(file.seconds))
			check(file.seconds+"s", file.layer, file.path+":1:25")
		}
		w.Write("$OUTSIDE/named", timeout("51"))
		w.Env["ZUNO_CONFIG"] = "../outside/named"
		check("51s", "ZUNO_CONFIG", "$WORKSPACE/../outside/named:1:25")
		w.Env["ZUNO_CONFIG_CONTENT"] = timeout("52")
		check("52s", "ZUNO_CONFIG_CONTENT", "ZUNO_CONFIG_CONTENT:1:25")
		w.Env["ZUNO_SANDBOX_LIMITS_TIMEOUT"] = "53"
		check("53s", "variable", "ZUNO_SANDBOX_LIMITS_TIMEOUT")
		check("54s", "flag", "--timeout", "--timeout", "54")
	})
}

func TestWhichProjectFilesAreRead(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		for _, dir := range []string{"$HOME", "$HOME/a", "$HOME/a/b/.zuno", "$HOME/a/b/below", "$OUTSIDE"} {
			w.Write(dir+"/zuno.json", sandbox(`"hiddenPaths": ["`+dir[strings.LastIndexAny(dir, "$/")+1:]+`"]`))
		}
		w.Dir = w.Path("$HOME/a/b")
		wantValue(w, settings(w)["sandbox.hiddenPaths"], "[a .zuno]", "project")
		wantValue(w, settings(w, "--workspace", "..")["sandbox.hiddenPaths"], "[a .zuno]", "project")
		wantValue(w, settings(w, "--workspace", w.Outside)["sandbox.hiddenPaths"], "[OUTSIDE]", "project")
	})
}

func TestAnotherUsersProjectFileIsSkipped(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		h.NeedRoot(t)
		w.Write("zuno.json", "broken")
		wantInvalid(w)
		w.Must(os.Chown(w.Path("zuno.json"), 54322, 54322))
		w.Run("zuno", "run", "--", "true").Want(0, "")
		if result := w.Run("zuno", "debug", "paths"); !strings.Contains(result.Stdout, "another user") {
			t.Errorf("the skipped file is not shown: %s", result)
		}
	})
}

func TestFilesAsPeopleSaveThemAreEnforced(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write("clé 秘密", "private\n")
		w.Run("zuno", "run", "--", "cat", "clé 秘密").Want(0, "private\n")
		w.Write(globalFile, "")
		w.Write("zuno.jsonc", "\uFEFF// ours\r\n{\"$schema\": \"x\",\r\n\"sandbox\": {/* é */ \"hiddenPaths\": [\"clé 秘密\",],},}\r\n")
		if result := w.Run("zuno", "run", "--", "cat", "clé 秘密"); result.Code != 0 || result.Stdout != "" {
			t.Errorf("the file is not hidden: %s", result)
		}
	})
}

func TestACommandCannotChangeProjectFilesOrReadTrustedOnes(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		const text = "{} // private\n"
		for _, path := range []string{"zuno.json", "named.json", globalFile} {
			w.Write(path, text)
		}
		w.Run("zuno", "run", "--", "cat", "named.json").Want(0, text)
		w.Env["ZUNO_CONFIG"] = "named.json"
		result := w.Run("zuno", "run", "-c", `cat named.json "`+globalFile+`"; for f in zuno.json named.json; do echo >$f; mv $f moved; done; echo ran`)
		if result.Stdout != "ran\n" || w.Read("zuno.json") != text || w.Read("named.json") != text {
			t.Errorf("a config file was read or changed: %s", result)
		}
	})
}

func TestBadFiles(t *testing.T) {
	t.Parallel()
	text := func(content string) func(*h.World) { return func(w *h.World) { w.Write("zuno.json", content) } }
	link := func(target string) func(*h.World) {
		return func(w *h.World) { w.Must(os.Symlink(target, w.Path("zuno.json"))) }
	}
	for want, prepare := range map[string]func(*h.World){
		":2:2: unknown key":            text("{\"sandbox\": {\n \"hidenPaths\": []}}"),
		":1:14: a project file may":    text(sandbox(`"backend": "native"`)),
		":1:1: the text is UTF-16":     text("\xff\xfe{\x00}\x00"),
		": no such file":               link("missing"),
		" is not a regular file\nzuno": link("/dev/zero"),
		" is not a regular file":       func(w *h.World) { w.Must(syscall.Mkfifo(w.Path("zuno.json"), 0o644)) },
		":1:1: the text is larger": func(w *h.World) {
			w.Write("zuno.json", "{}")
			w.Must(os.Truncate(w.Path("zuno.json"), 1<<36))
		},
	} {
		h.EachNamed(t, want, func(t *testing.T, w *h.World) {
			prepare(w)
			wantInvalid(w, "$WORKSPACE/zuno.json"+want)
			if result := w.Run("zuno", "debug", "paths").WantCode(0); !strings.Contains(result.Stdout, `"invalid"`) {
				t.Errorf("the invalid file is not shown: %s", result)
			}
		})
	}
}

func TestAMissingNamedFileIsRefused(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["ZUNO_CONFIG"] = w.Path("missing.json")
		wantInvalid(w, "$ZUNO_CONFIG")
	})
}

func TestAProjectLinkDoesNotLeakItsTarget(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		for name, target := range map[string]string{"zuno.json": "$OUTSIDE/zuno.json", ".zuno": "$OUTSIDE"} {
			w.Must(os.Symlink(w.Path(target), w.Path(name)))
			for _, content := range []string{"hunter2", `{"hunter2": 1}`, `{"agent": {"hunter2": 1}}`, sandbox(`"mode": "hunter2"`)} {
				w.Write("$OUTSIDE/zuno.json", content)
				if result := wantInvalid(w, "$WORKSPACE/"+name); strings.Contains(result.Stderr, "hunter2") {
					t.Errorf("the message quotes the target: %s", result)
				}
			}
			w.Write("$OUTSIDE/zuno.json", sandbox(`"mode": "read-only"`))
			wantValue(w, settings(w)["sandbox.mode"], "read-only", "project")
			w.Must(os.Remove(w.Path(name)))
		}
	})
}

func TestARepositoryDoesNotBecomeTheGlobalLayer(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Write(".config/zuno/zuno.json", sandbox(`"backend": "native"`))
		w.Env["XDG_CONFIG_HOME"] = w.Path(".config")
		wantInvalid(w, "XDG_CONFIG_HOME leads into this repository")
		w.Env["HOME"], w.Env["XDG_CONFIG_HOME"] = w.Workspace, ""
		wantInvalid(w, "sandbox.backend")
		w.Write("submodule/.git", "gitdir: ../.git/modules/submodule")
		for _, dir := range []string{".config", "submodule"} {
			w.Dir = w.Path("$WORKSPACE/" + dir)
			wantInvalid(w, "sandbox.backend")
		}
		w.Dir = w.Workspace
		w.Env["ZUNO_CONFIG"] = ".config/zuno/zuno.json"
		wantValue(w, settings(w)["sandbox.backend"], "native", "ZUNO_CONFIG")
	})
}

func TestAProjectCannotBreakTheSandboxIntoAFallback(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write(globalFile, sandbox(`"onUnavailable": "run-unconfined"`))
		for _, path := range []string{"/", "/usr", "/usr/bin/true", "/proc", "/dev", h.BinDir(), "missing"} {
			w.Write("zuno.json", sandbox(`"hiddenPaths": ["`+path+`"]`))
			if result := w.Run("zuno", "run", "--", "touch", w.Path("$OUTSIDE/escaped")); w.Exists("$OUTSIDE/escaped") {
				t.Fatalf("hiding %s led to an unconfined run: %s", path, result)
			}
		}
	})
}

func TestAReadOnlyAgentStaysConfined(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write(globalFile, sandbox(`"mode": "danger-full-access"`))
		w.Write("zuno.json", `{"agent": {"review": {"mode": "read-only"}}}`)
		for _, agent := range []string{"plan", "review", "build"} {
			if result := w.Run("zuno", "run", "--agent", agent, "--", "touch", agent); w.Exists(agent) != (agent == "build") || result.Code > 1 {
				t.Errorf("as %s: %s", agent, result)
			}
		}
	})
}

func TestClearedGrantsAreReported(t *testing.T) {
	h.Each(t, func(t *testing.T, w *h.World) {
		w.Write(globalFile, sandbox(`"allowedDomains": ["example.invalid"]`))
		w.Write("zuno.json", sandbox(`"network": "deny"`))
		got := settings(w)["sandbox.allowedDomains"]
		if wantValue(w, got, "[]", "default"); len(got.Overridden) != 1 || got.Overridden[0].Layer != "global" {
			t.Errorf("want the global grant as overridden, got %+v", got)
		}
		w.Run("zuno", "debug", "permissions").WantCode(0)
	})
}

func TestMisspeltVariableIsWarnedOf(t *testing.T) {
	h.Each(t, func(_ *testing.T, w *h.World) {
		w.Env["ZUNO_SANDBOX_MODE"], w.Env["ZUNO_SANDBOX_MDOE"] = "read-only", ""
		w.Run("zuno", "run", "--", "true").Want(0, "")
		w.Env["ZUNO_SANDBOX_MDOE"] = "read-only"
		w.Run("zuno", "run", "--", "true").WantCode(0).WantWarning("did you mean ZUNO_SANDBOX_MODE?")
	})
}
