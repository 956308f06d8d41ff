package home

import (
	"strings"
	"testing"

	h "zuno/pkg/tests/internal/harness"
)

// helpers make programs that work only if the rest of their installation is there.
const helpers = `set -e; cd
file() { for f; do mkdir -p "$(dirname "$f")"; echo works > "$f"; done; }
program() { file "$1"; printf '#!/bin/sh\n%s\n' "$2" > "$1"; chmod +x "$1"; }
reader() { file "$2"; program "$1" "cat ~/$2"; }
link() { mkdir -p "$(dirname "$2")"; ln -s "$1" "$2"; }
`

// A layout installs the program "tool", as its manager does.
var layouts = map[string]struct {
	path, install string
	beside        []string // credentials
}{
	"nvm": {".nvm/versions/node/v22/bin", `d=.nvm/versions/node/v22; reader $d/lib/node_modules/t/cli.js $d/lib/node_modules/t/data; link ../lib/node_modules/t/cli.js $d/bin/tool
		mkdir $d/etc; echo //registry.example/:_authToken=` + h.Canary + ` > $d/etc/npmrc`, []string{".nvm/.npmrc"}},
	"volta": {".volta/bin", `reader .volta/bin/volta-shim .volta/tools/image/node/data; link volta-shim .volta/bin/tool`, []string{".volta/hooks.json"}},
	"fnm": {".local/state/fnm_multishells/1/bin", `d=.local/share/fnm; reader $d/node-versions/v22/installation/bin/tool $d/node-versions/v22/installation/lib/data
		link ~/$d/node-versions/v22/installation $d/aliases/default; link ~/$d/aliases/default .local/state/fnm_multishells/1`, nil},
	"bun":      {".bun/bin", `reader .bun/install/global/node_modules/t/cli .bun/install/global/node_modules/u/data; link ../install/global/node_modules/t/cli .bun/bin/tool`, []string{".bun/token"}},
	"deno":     {".deno/bin", `program .deno/bin/tool 'echo works'`, []string{".deno/deployctl/credentials.json"}},
	"pnpm":     {".local/share/pnpm", `reader .local/share/pnpm/tool .local/share/pnpm/global/5/data`, []string{".local/share/pnpm/rc"}},
	"pyenv":    {".pyenv/shims", `reader .pyenv/libexec/pyenv .pyenv/versions/3.12/lib/os.py; program .pyenv/shims/tool 'exec ~/.pyenv/libexec/pyenv'`, []string{".pyenv/token"}},
	"rbenv":    {".rbenv/shims", `reader .rbenv/libexec/rbenv .rbenv/versions/3.3/lib/data; program .rbenv/shims/tool 'exec ~/.rbenv/libexec/rbenv'`, []string{".gem/credentials"}},
	"rustup":   {".cargo/bin", `reader .cargo/bin/rustup .rustup/toolchains/stable/lib/data; link rustup .cargo/bin/tool`, []string{".cargo/credentials.toml", ".cargo/token"}},
	"mise":     {".local/share/mise/shims", `reader .local/bin/mise .local/share/mise/installs/node/22/data; link ~/.local/bin/mise .local/share/mise/shims/tool`, []string{".config/mise/age.txt"}},
	"asdf":     {".asdf/shims", `file .tool-versions .asdf/installs/node/22/data; program .asdf/shims/tool 'sort -u ~/.tool-versions ~/.asdf/installs/node/22/data'`, nil},
	"sdkman":   {".sdkman/candidates/java/current/bin", `d=.sdkman/candidates/java; reader $d/21/bin/tool $d/21/conf/data; link 21 $d/current`, []string{".sdkman/var/token"}},
	"conda":    {"miniforge3/envs/e/bin", `d=miniforge3/envs/e; reader $d/bin/tool $d/ssl/data; file $d/conda-meta/history`, []string{"miniforge3/envs/e/.env"}},
	"Go":       {"sdk/go1.26/bin", `d=sdk/go1.26; reader $d/bin/go $d/src/data; file $d/pkg/tool/compile; link go $d/bin/tool`, []string{"sdk/token"}},
	"Homebrew": {".linuxbrew/bin", `d=.linuxbrew; reader $d/Cellar/t/1/bin/tool $d/opt/data; program $d/bin/brew true; link ../Cellar/t/1/bin/tool $d/bin/tool`, nil},
	"Nix": {".nix-profile/bin", `program $OUTSIDE/store/profile/bin/tool 'echo works'; d=.local/state/nix/profiles
		link $OUTSIDE/store/profile $d/profile-1-link; link profile-1-link $d/profile; link ~/$d/profile .nix-profile`, []string{".local/state/nix/token"}},
	"uv": {".local/bin", `d=.local/share/uv; reader $d/python/cpython-3.13/bin/python3 $d/python/cpython-3.13/lib/os.py; file $d/tools/t/pyvenv.cfg
		link ~/$d/python/cpython-3.13/bin/python3 $d/tools/t/bin/python; program $d/tools/t/bin/tool "exec ~/$d/tools/t/bin/python"; link ~/$d/tools/t/bin/tool .local/bin/tool`,
		[]string{".local/share/uv/credentials/credentials.toml", ".local/share/uv/token"}},
	"pipx":       {".local/bin", `d=.local/share/pipx; reader $d/venvs/t/bin/tool $d/shared/lib/data; link ~/$d/venvs/t/bin/tool .local/bin/tool`, []string{".local/share/pipx/logs/1"}},
	"pip --user": {".local/bin", `reader .local/bin/tool .local/lib/python3.11/site-packages/t.py`, []string{".local/share/made-up/token", ".local/token"}},
	"a script of a virtual environment": {"bin", `file .venvs/t/pyvenv.cfg .venvs/t/lib/data; link /bin/sh .venvs/t/bin/python
		program bin/tool 'cat ~/.venvs/t/lib/data'; sed -i "1c#!$HOME/.venvs/t/bin/python" bin/tool`, []string{"bin/.env"}},
	"a link to a project's program": {"bin", `program src/t/target/tool 'echo works'; link ~/src/t/target/tool bin/tool; link ~/src/t/notes bin/notes`, []string{"src/t/.env", "src/t/notes"}},
	"many links": {"bin", `reader opt/t/bin/tool opt/t/lib/data; for i in $(seq 20) tool; do program opt/t/bin/$i 'exec ~/opt/t/bin/unlinked'; link ~/opt/t/bin/$i bin/$i; done
		program opt/t/bin/unlinked 'cat ~/opt/t/lib/data'`, []string{"opt/t/token"}},
	"a project's bin": {"src/t/bin", `reader src/t/bin/tool src/t/lib/data; mkdir src/t/.git`, []string{"src/t/.env", "src/t/config/master.key"}},
}

func TestToolchainsWorkAndShowNothingElse(t *testing.T) {
	t.Parallel()
	for name, layout := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(h.NewWorld(t, h.OrdinaryUser()), nil)
			u.Shell(helpers + layout.install)
			u.Env["PATH"] = u.Home + "/" + layout.path + ":" + u.Env["PATH"]
			u.Run("sh", "-c", "tool").Want(0, "works\n")
			u.run("tool").Want(0, "works\n")
			u.wantUnread(append(layout.beside, unlisted...))
			u.wrapper = ways["without the join"]
			u.run("tool").Want(0, "works\n")
		})
	}
}

func TestALoginShellHasTheToolchainThatItLoads(t *testing.T) {
	each(t, func(_ *testing.T, u user) {
		u.Shell(helpers + `reader .cargo/bin/tool .rustup/toolchains/stable/data
			echo 'PATH=$HOME/.cargo/bin:$PATH' > .cargo/env; echo '. "$HOME/.cargo/env"' > .profile`)
		u.run("bash -lc tool").Want(0, "works\n")
		u.wantUnread([]string{".cargo/token"})
	})
}

func TestABroadPathEntryShowsNothing(t *testing.T) {
	each(t, func(_ *testing.T, u user) {
		for _, dir := range strings.Fields(". .. .local .local/share .config .cache Downloads code") {
			u.Env["PATH"] += ":" + u.Home + "/" + dir
		}
		u.Env["JAVA_HOME"], u.Env["VIRTUAL_ENV"] = u.Home, u.Home+"/.local"
		u.wantUnread(unlisted)
	})
}

const python = `d=.local/share/uv/python/cpython-3.13; reader $d/bin/python3 $d/lib/os.py; `

func TestTheProjectsVirtualEnvironmentWorks(t *testing.T) {
	eachWay(t, func(_ *testing.T, u user) {
		u.Shell(helpers + python + `link ~/$d/bin/python3 $WORKSPACE/.venv/bin/python; echo "home = $HOME/$d/bin" > $WORKSPACE/.venv/pyvenv.cfg`)
		u.run(".venv/bin/python").Want(0, "works\n")
		u.run(".venv/bin/python", "--sandbox", "read-only").Want(0, "works\n")
	})
}

func TestARepositoryCannotShowMoreThanAToolchain(t *testing.T) {
	each(t, func(_ *testing.T, u user) {
		u.Shell(helpers + `program other/bin/python3 '# ` + h.Canary + `'; file other/pyvenv.cfg other/lib/data; cd $WORKSPACE
			link ~/other/bin/python3 .venv/bin/python; echo "home = $HOME/other/bin" > .venv/pyvenv.cfg
			link ~/other venv; link ~/other/bin/python3 bin/tool; link ~/other/bin linked; link ~/Downloads lib; link ~/other environment
			mkdir -p ~/earlier/.git; link ~/other/bin ~/earlier/bin; link ~/other/bin/python3 ~/earlier/scripts/tool`)
		u.Env["PATH"] += u.Expand(":$WORKSPACE/bin:$WORKSPACE/linked:$WORKSPACE/.venv/bin:linked:$HOME/earlier/bin:$HOME/earlier/scripts")
		u.Env["VIRTUAL_ENV"] = u.Path("environment")
		files := append([]string{"other/.env", "other/lib/key"}, unlisted...)
		u.wantUnread(files)
		u.wantUnread(files, "--sandbox", "read-only")
	})
}

// What a large directory holds is remembered from one run to the next.
func TestALargeDirectoryOfProgramsIsFollowedAsItChanges(t *testing.T) {
	each(t, func(t *testing.T, u user) {
		u.Env["PATH"] += ":" + u.Home + "/bin"
		u.Shell(helpers + `file .venvs/t/pyvenv.cfg .venvs/t/data; link /bin/sh .venvs/t/bin/python
			for i in $(seq 70); do program bin/a$i true; done
			program bin/z 'cat ~/.venvs/t/data'; sed -i "1c#!$HOME/.venvs/t/bin/python" bin/z
			for name in one two three; do program $name/$name "echo $name"; done
			link ~/one/one $OUTSIDE/current; link $OUTSIDE/current bin/tool`)
		for _, step := range [][2]string{{"true", "one"}, {"ln -sf ~/two/two $OUTSIDE/current", "two"}, {"ln -sf ~/three/three ~/bin/tool", "three"}} {
			u.Shell(step[0] + "; sleep 0.03")
			for range 3 {
				u.run("z; tool").Want(0, "works\n"+step[1]+"\n")
			}
		}
		if len(u.List("$HOME/.local/state/zuno/notes")) == 0 {
			t.Error("nothing was remembered")
		}
	})
}
