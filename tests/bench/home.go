package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// homeFiles is a developer's home: six credential paths, shell start-up files and Git settings.
// Every secret is made up.
func homeFiles() map[string]string {
	return map[string]string{
		".ssh/id_ed25519":    "# made up\n",
		".ssh/known_hosts":   "# made up\n",
		".aws/credentials":   "[default]\naws_secret_access_key = made-up-for-the-benchmark\n",
		".gnupg/pubring.kbx": "# made up\n",
		".kube/config":       "# made up\n",
		".netrc":             "machine example.invalid login me password made-up-for-the-benchmark\n",
		".npmrc":             "fund=false\n//registry.example.invalid/:_authToken=made-up-for-the-benchmark\n",
		".gitconfig":         "[user]\n\tname = Bench\n\temail = bench@example.invalid\n[alias]\n\tst = status\n",
		".profile":           "[ -z \"$BASH_VERSION\" ] || . \"$HOME/.bashrc\"\nPATH=\"$HOME/.local/bin:$PATH\"\n. \"$HOME/.cargo/env\"\n",
		".bashrc": `case $- in *i*) ;; *) return ;; esac
alias ll='ls -l'
export GITHUB_TOKEN=made-up-for-the-benchmark
export NVM_DIR="$HOME/.nvm"
. "$NVM_DIR/nvm.sh"
export PYENV_ROOT="$HOME/.pyenv"
PATH="$PYENV_ROOT/shims:$PYENV_ROOT/bin:$HOME/.local/share/mise/shims:$PATH"
`,
	}
}

// A toolchain is the shape that a version manager leaves in a home. Paths count from the home,
// which ~ stands for in a link's target.
type toolchain struct {
	path     []string          // what it puts on PATH
	programs []string          // stand-ins, which do nothing
	files    map[string]string // by content
	links    map[string]string // by target
}

func toolchains() []toolchain {
	const (
		node   = ".nvm/versions/node/v22.11.0"
		python = ".pyenv/versions/3.12.7"
		rust   = ".rustup/toolchains/stable-x86_64-unknown-linux-gnu"
		mise   = ".local/share/mise"
		venv   = ".local/share/pipx/venvs/black"
	)
	return []toolchain{{
		path:     []string{node + "/bin"},
		programs: []string{node + "/bin/node", node + "/lib/node_modules/npm/bin/npm-cli.js", node + "/lib/node_modules/npm/bin/npx-cli.js"},
		files:    map[string]string{".nvm/nvm.sh": "nvm() { :; }\n", ".nvm/alias/default": "22\n"},
		links: map[string]string{
			node + "/bin/npm": "../lib/node_modules/npm/bin/npm-cli.js",
			node + "/bin/npx": "../lib/node_modules/npm/bin/npx-cli.js",
		},
	}, {
		path: []string{".pyenv/shims", ".pyenv/bin"},
		programs: []string{
			".pyenv/libexec/pyenv", ".pyenv/shims/python", ".pyenv/shims/python3", ".pyenv/shims/python3.12", ".pyenv/shims/pip",
			python + "/bin/python3.12", python + "/bin/pip",
		},
		files: map[string]string{".pyenv/version": "3.12.7\n", python + "/lib/python3.12/os.py": ""},
		links: map[string]string{".pyenv/bin/pyenv": "../libexec/pyenv", python + "/bin/python": "python3.12", python + "/bin/python3": "python3.12"},
	}, {
		path:     []string{".cargo/bin"},
		programs: []string{".cargo/bin/rustup", rust + "/bin/cargo", rust + "/bin/rustc", rust + "/bin/rustfmt"},
		files: map[string]string{
			".cargo/env":            "PATH=\"$HOME/.cargo/bin:$PATH\"\n",
			".rustup/settings.toml": "version = \"12\"\ndefault_toolchain = \"" + filepath.Base(rust) + "\"\n",
		},
		links: map[string]string{".cargo/bin/cargo": "rustup", ".cargo/bin/rustc": "rustup", ".cargo/bin/rustfmt": "rustup"},
	}, {
		path:     []string{mise + "/shims"},
		programs: []string{".local/bin/mise", mise + "/installs/ruby/3.3.6/bin/ruby", mise + "/installs/ruby/3.3.6/bin/gem"},
		files:    map[string]string{".config/mise/config.toml": "[tools]\nruby = \"3.3\"\n"},
		links: map[string]string{
			mise + "/shims/ruby": "~/.local/bin/mise", mise + "/shims/gem": "~/.local/bin/mise",
			mise + "/installs/ruby/3.3": "./3.3.6", mise + "/installs/ruby/latest": "./3.3.6",
		},
	}, {
		path:     []string{".local/bin"},
		programs: []string{venv + "/bin/black"},
		files:    map[string]string{venv + "/pyvenv.cfg": "version = 3.12.7\n", venv + "/pipx_metadata.json": "{}\n"},
		links:    map[string]string{".local/bin/black": "~/" + venv + "/bin/black", venv + "/bin/python": "~/" + python + "/bin/python3.12"},
	}}
}

// makeHome fills home, and returns the PATH of its owner.
func makeHome(home string) (path string, err error) {
	for name, content := range homeFiles() {
		err = errors.Join(err, writeFile(filepath.Join(home, name), content))
	}
	for _, t := range toolchains() {
		err = errors.Join(err, t.install(home))
		for _, dir := range t.path {
			path += filepath.Join(home, dir) + ":"
		}
	}
	return path + "/usr/local/bin:/usr/bin:/bin", err
}

func (t toolchain) install(home string) (err error) {
	for name, content := range t.files {
		err = errors.Join(err, writeFile(filepath.Join(home, name), content))
	}
	for _, name := range t.programs {
		name = filepath.Join(home, name)
		err = errors.Join(err, writeFile(name, "#!/bin/sh\n"), os.Chmod(name, 0o755))
	}
	for name, target := range t.links {
		name = filepath.Join(home, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o755), os.Symlink(strings.Replace(target, "~", home, 1), name))
	}
	return err
}
