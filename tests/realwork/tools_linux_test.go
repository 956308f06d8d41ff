package realwork

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"net/http/httptest"
	"path"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

func TestCargo(t *testing.T) {
	withTools(t, []string{"cargo", "git"}, func(t *testing.T, w *h.World) {
		manifest := func(name string) string {
			return "[package]\nname = \"" + name + "\"\nversion = \"1.0.0\"\nedition = \"2021\"\n"
		}
		files{"Cargo.toml": manifest("app"), "src/main.rs": `fn main() { println!("fresh"); }`}.write(w)
		h.WantIn(w.T, confined(w, "cargo build; target/debug/app"), "fresh\n")

		crate := tarball(w, files{"word-1.0.0/Cargo.toml": manifest("word"), "word-1.0.0/src/lib.rs": `pub const IT: &str = "registry";`})
		server := registry(t, func(url string) files {
			return files{
				"/config.json":            `{"dl": "` + url + `/dl"}`,
				"/wo/rd/word":             fmt.Sprintf(`{"name":"word","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, sha256.Sum256([]byte(crate))),
				"/dl/word/1.0.0/download": crate,
			}
		})
		files{
			"$HOME/.cargo/config.toml":      "[source.crates-io]\nreplace-with = \"local\"\n[source.local]\nregistry = \"sparse+" + server.URL + "/\"\n",
			"$HOME/.cargo/credentials.toml": "[registry]\ntoken = \"made-up\"\n",
			"$OUTSIDE/other/Cargo.toml":     manifest("other"), "$OUTSIDE/other/src/lib.rs": `pub const IT: &str = "git";`,
			"Cargo.toml":  manifest("app") + "[dependencies]\nword = \"1\"\nother = { git = \"file://" + w.Outside + "/other\" }\n",
			"src/main.rs": `fn main() { println!("{} {}", word::IT, other::IT); }`,
		}.write(w)
		onHost(w, `(cd "$OUTSIDE/other"; git init -q; git add .; git commit -qm first); cargo fetch; rm -rf "$OUTSIDE/other"`)
		server.Close()
		h.WantIn(w.T, twiceAtOnce(w, "cargo build"), "Compiling word")
		again := confined(w, `cargo build; target/debug/app; cat "$CARGO_HOME"/credentials* ~/.cargo/credentials* || true`)
		h.WantIn(w.T, again, "registry git\n")
		h.WantNotIn(w.T, again, "Compiling")
		h.WantNotIn(w.T, again, "made-up")
		onHost(w, "zuno cache clean; rm Cargo.lock")
		confined(w, "cargo fetch --offline")
	})
}

func TestNPM(t *testing.T) {
	withTools(t, []string{"node", "npm"}, func(t *testing.T, w *h.World) {
		w.Env["npm_config_update_notifier"] = "false"
		w.Write("package.json", `{"name": "app", "scripts": {"test": "node test.js"}}`)
		w.Write("test.js", `console.log(require("child_process").spawnSync("echo", ["spawned"]).stdout.toString())`)
		h.WantIn(w.T, confined(w, "npm install; npm test"), "spawned\n")

		server := npmRegistry(t, w, "word")
		w.Write("$HOME/.npmrc", "registry="+server.URL+"/\n//127.0.0.1/:_authToken=made-up\n")
		w.Write("test.js", `require("word")`)
		onHost(w, "npm install --no-audit word; rm -r node_modules")
		server.Close()
		output := confined(w, `npm install; npm test; cat ~/.npmrc`)
		h.WantIn(w.T, output, "downloaded\n", "registry="+server.URL)
		h.WantNotIn(w.T, output, "made-up")

		onHost(w, "zuno cache clean; rm -r node_modules package-lock.json")
		h.WantIn(w.T, confined(w, "npm install; npx word"), "downloaded\n")
		h.WantNotIn(w.T, confined(w, "npm config get registry", "--hide", w.Path("$HOME/.npmrc"), "--workspace", otherProject(w)), server.URL)
	})
}

// npmRegistry serves packages whose program prints "downloaded".
func npmRegistry(t *testing.T, w *h.World, names ...string) *httptest.Server {
	t.Helper()
	return registry(t, func(url string) files {
		served := files{}
		for _, name := range names {
			fields := fmt.Sprintf(`"name": %q, "version": "1.0.0", "bin": {%q: "index.js"}`, name, path.Base(name))
			packed := tarball(w, files{"package/package.json": "{" + fields + "}", "package/index.js": "#!/usr/bin/env node\nconsole.log('downloaded')\n"})
			sum, file := sha512.Sum512([]byte(packed)), "/"+name+"/-/"+path.Base(name)+"-1.0.0.tgz"
			served[file], served["/"+name] = packed, fmt.Sprintf(
				`{"name": %q, "dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00Z"}, "versions": {"1.0.0": {%s, "dist": {"tarball": %q, "integrity": "sha512-%s"}}}}`,
				name, fields, url+file, base64.StdEncoding.EncodeToString(sum[:]))
		}
		return served
	})
}

func otherProject(w *h.World) string {
	w.Write("$OUTSIDE/project/package.json", "{}")
	return w.Path("$OUTSIDE/project")
}

const pythonProgram = `
import asyncio, multiprocessing, tempfile

async def main():
    child = await asyncio.create_subprocess_exec("true")
    print(await asyncio.to_thread(lambda: "thread"), await child.wait())

if __name__ == "__main__":
    asyncio.run(main())
    with multiprocessing.Pool(1) as pool, tempfile.TemporaryFile():
        print(pool.map(abs, [-1]))
`

func TestPython(t *testing.T) {
	withTools(t, []string{"python3"}, func(_ *testing.T, w *h.World) {
		w.Write("main.py", pythonProgram)
		h.WantIn(w.T, confined(w, "python3 -m venv --without-pip bare; bare/bin/python main.py"), "thread 0\n", "[1]\n")
	})
}

func TestPythonManager(t *testing.T) {
	withTools(t, []string{"python3"}, func(_ *testing.T, w *h.World) {
		w.Write("main.py", "import multiprocessing\nif __name__ == '__main__':\n    with multiprocessing.Manager() as m: print(m.list(['managed']))\n")
		h.WantIn(w.T, confined(w, "python3 main.py"), "['managed']")
	})
}

// pythonWheel is a package whose module and program print "downloaded".
func pythonWheel(w *h.World, name string) string {
	info := name + "-1.0.dist-info/"
	return zipped(w, files{
		name + ".py":              "def main(): print('downloaded')\nif __name__ == '__main__': main()\n",
		info + "RECORD":           name + ".py,,\n" + info + "METADATA,,\n" + info + "WHEEL,,\n" + info + "entry_points.txt,,\n" + info + "RECORD,,\n",
		info + "METADATA":         "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0\n",
		info + "WHEEL":            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "entry_points.txt": "[console_scripts]\n" + name + " = " + name + ":main\n",
	})
}

func TestPip(t *testing.T) {
	w := callersWorld(t, "python3")
	const wheel = "/word-1.0-py3-none-any.whl"
	server := registry(t, func(string) files { return files{wheel: pythonWheel(w, "word")} })
	const options = " --disable-pip-version-check --no-index --trusted-host 127.0.0.1 -r requirements.txt"
	confined(w, "python3 -m venv venv")
	w.Write("requirements.txt", server.URL+wheel)
	onHost(w, `venv/bin/pip download -d "$OUTSIDE"`+options)
	server.Close()
	h.WantIn(w.T, confined(w, "venv/bin/pip install"+options+"; venv/bin/python -m word"), "downloaded\n")
}

func TestMaven(t *testing.T) {
	withTools(t, []string{"mvn"}, func(t *testing.T, w *h.World) {
		// A parent is the one dependency that Maven resolves with no plugin.
		const parent = "<groupId>test.example</groupId><artifactId>parent</artifactId><version>1</version>"
		pom := func(body string) string { return "<project><modelVersion>4.0.0</modelVersion>" + body + "</project>" }
		w.Env["MAVEN_OPTS"] = "-XX:TieredStopAtLevel=1 -Duser.home=" + w.Home
		w.Write("$OUTSIDE/remote/test/example/parent/1/parent-1.pom", pom(parent+"<packaging>pom</packaging>"))
		w.Write("pom.xml", pom("<parent>"+parent+"<relativePath/></parent><artifactId>app</artifactId>"+
			"<repositories><repository><id>central</id><url>file://"+w.Outside+"/remote</url></repository></repositories>"))
		h.WantIn(w.T, confined(w, "mvn -B validate"), "Downloaded from", "BUILD SUCCESS")
		onHost(w, `zuno cache clean; mvn -B validate; rm -r "$OUTSIDE/remote"`)
		h.WantIn(w.T, confined(w, "mvn -B validate"), "BUILD SUCCESS")
	})
}

// These tools have no cache, so a second round in a used home is all that "warm" can mean.
func TestToolsWithoutCaches(t *testing.T) {
	for name, c := range map[string]struct {
		tools        []string
		files        files
		setUp        string
		script, want string
	}{
		"gcc and make": {
			tools:  []string{"gcc", "make"},
			files:  files{"Makefile": "app: app.c\n\tgcc -o app app.c\n", "app.c": "#include <stdio.h>\nint main(void) { puts(\"compiled\"); }\n"},
			script: "make -B -j2; ./app", want: "compiled\n",
		},
		"java": {
			tools: []string{"javac", "java"},
			files: files{"App.java": `class App { public static void main(String[] args) throws Exception {
				System.out.println("temporary " + java.io.File.createTempFile("app", null).delete()); } }`},
			script: "javac -J-XX:TieredStopAtLevel=1 App.java; java App", want: "temporary true\n",
		},
		"git": {
			tools: []string{"git"}, files: files{"file": "old\n"},
			setUp:  "git add file; git commit -qm first; echo new >file",
			script: "git status --short; git diff --numstat; git log --format=%s", want: " M file\n1\t1\tfile\nfirst\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			withTools(t, c.tools, func(_ *testing.T, w *h.World) {
				c.files.write(w)
				onHost(w, c.setUp)
				for range 2 {
					h.WantIn(w.T, confined(w, c.script), c.want)
				}
			})
		})
	}
}
