//go:build realtools

package realwork

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// These tests need what .ci/real-tools installs. `make test-real-tools` runs them.

// realWorld runs test for each user, in an environment such as a login gives.
func realWorld(t *testing.T, test func(*testing.T, *h.World)) {
	t.Helper()
	h.Each(t, func(t *testing.T, w *h.World) {
		if w.Env["TOOLS"], _ = filepath.EvalSymlinks(os.Getenv("ZUNO_TEST_TOOLS")); !filepath.IsAbs(w.Env["TOOLS"]) {
			t.Fatal("run make test-real-tools")
		}
		for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"} {
			delete(w.Env, name)
		}
		w.Env["LC_ALL"] = "C.UTF-8"
		test(t, w)
	})
}

// place puts a file or tree in the world's home, as hard links where it can. Its directories are the user's.
func place(w *h.World, from, to string) {
	w.T.Helper()
	w.Mkdir(filepath.Dir(w.Path(to)))
	const script = `cp -al "$1" "$2" 2>/dev/null || { rm -rf "$2"; cp -a "$1" "$2"; }; find "$2" -type d -exec chown "$(stat -c %u:%g "$3")" {} +`
	if output, err := exec.Command("sh", "-ec", script, "sh", w.Expand(from), w.Path(to), w.Home).CombinedOutput(); err != nil {
		w.T.Fatalf("%v: %s", err, output)
	}
}

func onPath(w *h.World, dir string) { w.Env["PATH"] = w.Path(dir) + ":" + w.Env["PATH"] }

// hostsProgram is the file behind a program of the user who runs the suite.
func hostsProgram(w *h.World, name string) string {
	path, err := exec.LookPath(name)
	w.Must(err)
	path, err = filepath.EvalSymlinks(path)
	w.Must(err)
	return path
}

// inLocalBin installs a single program, as its install script would.
func inLocalBin(w *h.World, from string) {
	place(w, from, "$HOME/.local/bin/"+filepath.Base(from))
	onPath(w, "$HOME/.local/bin")
}

// online lets a command reach the test's registries, and nothing else, since the suite has only loopback.
func online(w *h.World, script string) string {
	w.T.Helper()
	return confined(w, script, "--network", "allow")
}

func TestRealJust(t *testing.T) {
	realWorld(t, func(_ *testing.T, w *h.World) {
		inLocalBin(w, "$TOOLS/conda/bin/just")
		w.Env["XDG_RUNTIME_DIR"] = w.Outside
		w.Write("justfile", "script:\n\t#!/bin/sh\n\tmktemp -p \"$XDG_RUNTIME_DIR\" && echo cooked\n")
		h.WantIn(w.T, confined(w, "just"), w.Outside+"/tmp.", "cooked\n")
	})
}

func TestRealChromium(t *testing.T) {
	realWorld(t, func(_ *testing.T, w *h.World) {
		w.Write("page.html", "<script>document.write(6 * 7)</script>")
		h.WantIn(w.T, confined(w, `chromium --no-sandbox --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
			--disable-component-update --disable-sync --dump-dom "file://$PWD/page.html"`), "42")
	})
}

func TestRealRustup(t *testing.T) {
	realWorld(t, func(_ *testing.T, w *h.World) {
		root, err := exec.Command("rustc", "--print", "sysroot").Output()
		w.Must(err)
		toolchain := strings.TrimSpace(string(root))
		place(w, toolchain, "$HOME/.rustup/toolchains/"+filepath.Base(toolchain))
		place(w, hostsProgram(w, "rustup"), "$HOME/.cargo/bin/rustup")
		onPath(w, "$HOME/.cargo/bin")
		w.Write("$HOME/.rustup/settings.toml", "version = \"12\"\ndefault_toolchain = \""+filepath.Base(toolchain)+"\"\n")
		onHost(w, "cd ~/.cargo/bin; ln -s rustup cargo; ln -s rustup rustc")
		h.WantIn(w.T, confined(w, "cargo init -q --vcs none --name app; cargo run -q"), "Hello, world!")
	})
}

func TestRealMise(t *testing.T) {
	realWorld(t, func(_ *testing.T, w *h.World) {
		inLocalBin(w, "$TOOLS/mise/bin/mise")
		place(w, hostsProgram(w, "node"), "$HOME/.local/share/mise/installs/node/20.0.0/bin/node")
		w.Write("$HOME/.config/mise/config.toml", "[tools]\nnode = \"20.0.0\"\n")
		w.Write("mise.toml", "[env]\nWORD = \"trusted\"\n")
		onHost(w, "mise trust; mise reshim")
		onPath(w, "$HOME/.local/share/mise/shims")
		h.WantIn(w.T, confined(w, `node -p 'process.execPath + " " + process.env.WORD'; mise exec -- node -p 6*7`), "mise/installs/node/20.0.0/bin/node trusted", "42")
	})
}

func TestRealGradle(t *testing.T) {
	realWorld(t, func(t *testing.T, w *h.World) {
		place(w, "$TOOLS/gradle", "$HOME/.sdkman/candidates/gradle/current")
		onPath(w, "$HOME/.sdkman/candidates/gradle/current/bin")
		// Java takes the home from the account, and these users' is another.
		w.Env["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1 -Duser.home=" + w.Home
		server := registry(t, func(string) files {
			return files{
				"/test/word/1/word-1.pom": "<project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>word</artifactId><version>1</version></project>",
				"/test/word/1/word-1.jar": zipped(w, files{"word.txt": "downloaded"}),
			}
		})
		files{
			"settings.gradle": "", "src/main/java/App.java": "class App {}", "$HOME/.gradle/gradle.properties": "org.gradle.daemon=false\nmirror=" + server.URL + "\n",
			"build.gradle": "plugins { id 'java' }\nrepositories { maven { url = mirror; allowInsecureProtocol = true } }\ndependencies { implementation 'test:word:1' }\n",
		}.write(w)
		h.WantIn(w.T, online(w, "gradle compileJava"), "BUILD SUCCESSFUL")
		onHost(w, "zuno cache clean; rm -rf build .gradle; gradle compileJava; rm -rf build .gradle")
		server.Close()
		h.WantIn(w.T, confined(w, "gradle --offline compileJava", "--network", "loopback"), "BUILD SUCCESSFUL")
	})
}

func TestRealDotnet(t *testing.T) {
	realWorld(t, func(_ *testing.T, w *h.World) {
		place(w, "$TOOLS/dotnet/lib/dotnet", "$HOME/.dotnet")
		onPath(w, "$HOME/.dotnet")
		w.Env["DOTNET_ROOT"], w.Env["DOTNET_CLI_TELEMETRY_OPTOUT"], w.Env["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = w.Path("$HOME/.dotnet"), "1", "1"
		w.Mkdir("$OUTSIDE/feed")
		w.Write("$HOME/.nuget/NuGet/NuGet.Config", `<configuration><packageSources><clear/><add key="own" value="`+w.Outside+`/feed"/></packageSources></configuration>`)
		h.WantIn(w.T, confined(w, "dotnet new console -o app; dotnet run --project app"), "Hello, World!")

		w.Write("$OUTSIDE/feed/word.1.0.0.nupkg", zipped(w, files{
			"word.nuspec": "<package><metadata><id>word</id><version>1.0.0</version><authors>-</authors><description>-</description></metadata></package>",
		}))
		onHost(w, `cd app; dotnet add package word --version 1.0.0; rm -r obj bin "$OUTSIDE"/feed/*`)
		h.WantIn(w.T, confined(w, "dotnet run --project app"), "Hello, World!")
	})
}
