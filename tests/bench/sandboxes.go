package main

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const bwrapPath = "/usr/bin/bwrap"

// A sandbox is one way to run a command.
type sandbox struct {
	label   string
	prefix  []string // what goes before the command
	version string   // set for a peer
	slow    bool     // takes hundreds of milliseconds to start, so it gets fewer rounds
}

func (s sandbox) argv(command ...string) []string { return slices.Concat(s.prefix, command) }

func unconfined() sandbox { return sandbox{label: "unconfined"} }

// bareBwrap is the floor for a sandbox made of namespaces: no masks, filters or supervision.
func bareBwrap(workspace string) sandbox {
	return sandbox{label: "bare `bwrap`", prefix: []string{
		bwrapPath, "--unshare-all", "--die-with-parent", "--ro-bind", "/", "/", "--dev", "/dev",
		"--proc", "/proc", "--tmpfs", "/tmp", "--bind", workspace, workspace, "--",
	}}
}

func (b *bench) zunoRun(flags ...string) sandbox {
	return sandbox{label: "`zuno run`", prefix: slices.Concat([]string{filepath.Join(b.bin, "zuno"), "run"}, flags, []string{"--"})}
}

func (b *bench) zunoShell(workspace string) sandbox {
	return sandbox{label: "`zuno-shell`", prefix: []string{filepath.Join(b.bin, "zuno-shell"), "--workspace", workspace, "--"}}
}

// A peer is another project's sandbox, at a pinned version from npm.
type peer struct {
	name, npmPackage, version string
	needs                     []string // commands, for .ci/need
	// configure writes the peer's settings into the scratch home, and says how to run it.
	configure func(modules, home string) (sandbox, error)
}

func (p peer) String() string { return p.name }

func peers() []peer {
	return []peer{
		{"codex", "@openai/codex", "0.177.4", []string{"npm"}, configureCodex},
		{"srt", "@anthropic-ai/sandbox-runtime", "0.0.78", []string{"npm", "node", "rg", "socat"}, configureSrt},
	}
}

func (p peer) modules(cache string) string {
	return filepath.Join(cache, "peers", p.name+"-"+p.version, "node_modules")
}

// install fetches the peer into a directory of its version, unless it is there already.
func (p peer) install(cache string) error {
	if err := setUp(".ci/need", p.needs...); err != nil {
		return err
	}
	// npm writes this file last.
	if _, err := os.Stat(filepath.Join(p.modules(cache), ".package-lock.json")); err == nil {
		return nil
	}
	spec, dir := p.npmPackage+"@"+p.version, filepath.Dir(p.modules(cache))
	log.Printf("installing %s into %s; -peers can leave it out", spec, dir)
	return setUp("npm", "install", "--prefix", dir, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", spec)
}

const codexLabel = "`codex sandbox`"

const codexSettings = `check_for_update_on_startup = false

[analytics]
enabled = false

[feedback]
enabled = false
`

// configureCodex uses the native program, since the Node launcher would add its own start-up time.
func configureCodex(modules, home string) (sandbox, error) {
	const pattern = "@openai/codex-linux-*/vendor/*/bin/codex"
	found, err := fs.Glob(os.DirFS(modules), pattern)
	if err != nil || len(found) != 1 {
		return sandbox{}, fmt.Errorf("%s should hold one %s, not %d; remove it and try again", modules, pattern, len(found))
	}
	s := sandbox{label: codexLabel, prefix: []string{filepath.Join(modules, found[0]), "sandbox", "-P", ":workspace", "--"}}
	return s, writeFile(filepath.Join(home, ".codex/config.toml"), codexSettings)
}

// srtSettings asks for what Zuno does by default.
const srtSettings = `{
  "network": {"allowedDomains": [], "deniedDomains": []},
  "filesystem": {
    "allowWrite": ["."],
    "denyWrite": [],
    "denyRead": ["~/.ssh", "~/.aws", "~/.gnupg", "~/.kube", "~/.netrc", "~/.npmrc"],
    "allowRead": ["~/.ssh/known_hosts"]
  }
}
`

func configureSrt(modules, home string) (sandbox, error) {
	node, err := exec.LookPath("node")
	if err != nil {
		return sandbox{}, err
	}
	s := sandbox{label: "`srt`", prefix: []string{node, filepath.Join(modules, ".bin/srt"), "--"}, slow: true}
	return s, writeFile(filepath.Join(home, ".srt-settings.json"), srtSettings)
}
