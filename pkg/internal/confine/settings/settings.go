// Package settings knows the files that shells, Git and build tools take their
// settings from. Without them a tool quietly does something else, such as use the
// public registry. They may hold credentials too, so they are only shown filtered.
package settings

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"zuno/pkg/internal/sys/lookup"
)

// Kind says how a file is read.
type Kind uint8

// The kinds.
const (
	Plain     Kind = iota
	Shell          // may source other files
	Git            // may include and name other files
	Framework      // a directory of a shell's code, shown as it is
)

// Place is a file, or a directory whose own files are all of this kind.
type Place struct {
	Path string
	Kind Kind
}

// table has paths that count from the home directory, unless they are absolute or
// start with a variable. "$NAME|DIR/path" counts from DIR as well.
var table = [...]struct {
	kind  Kind
	paths string
}{
	{Shell, `.profile .bash_profile .bash_login .bashrc .bash_aliases .bashrc.d $BASH_ENV $ENV
		$ZDOTDIR|/.zshenv $ZDOTDIR|/.zprofile $ZDOTDIR|/.zshrc $ZDOTDIR|/.zlogin
		.oh-my-zsh/custom .oh-my-bash/custom .bash_it/custom .bash_it/aliases/custom.aliases.bash .bash_it/lib/custom.bash .zprezto/runcoms
		$XDG_CONFIG_HOME|.config/fish/config.fish $XDG_CONFIG_HOME|.config/fish/conf.d $XDG_CONFIG_HOME|.config/fish/functions /etc/environment`},
	{Framework, `.oh-my-zsh .zprezto .oh-my-bash .bash_it`},
	{Git, `.gitconfig $XDG_CONFIG_HOME|.config/git/config $GIT_CONFIG_GLOBAL $GIT_CONFIG_SYSTEM /etc/gitconfig`},
	{Plain, `$XDG_CONFIG_HOME|.config/git/ignore $XDG_CONFIG_HOME|.config/git/attributes .inputrc .editorconfig`},
	// Version managers.
	{Plain, `.tool-versions .asdfrc .nvmrc .python-version $XDG_CONFIG_HOME|.config/mise/config.toml $XDG_CONFIG_HOME|.config/mise/conf.d`},
	// JavaScript.
	{Plain, `.npmrc $NPM_CONFIG_USERCONFIG $npm_config_userconfig $NPM_CONFIG_GLOBALCONFIG .yarnrc .yarnrc.yml .bunfig.toml
		$XDG_CONFIG_HOME/.bunfig.toml $XDG_CONFIG_HOME|.config/pnpm/rc $XDG_CONFIG_HOME|.config/pnpm/config.yaml`},
	// Python.
	{Plain, `.pip/pip.conf $XDG_CONFIG_HOME|.config/pip/pip.conf $PIP_CONFIG_FILE /etc/pip.conf $XDG_CONFIG_HOME|.config/uv/uv.toml $UV_CONFIG_FILE
		$XDG_CONFIG_HOME|.config/pypoetry/config.toml $XDG_CONFIG_HOME|.config/pdm/config.toml
		.condarc .mambarc .conda/.condarc $XDG_CONFIG_HOME|.config/conda/.condarc $CONDARC $MAMBARC`},
	// Rust, Go, Java, .NET, Ruby and Bazel.
	{Plain, `$CARGO_HOME|.cargo/config.toml $CARGO_HOME|.cargo/config $XDG_CONFIG_HOME|.config/go/env $GOENV
		.m2/settings.xml .m2/toolchains.xml $GRADLE_USER_HOME|.gradle/gradle.properties $GRADLE_USER_HOME|.gradle/init.gradle
		$GRADLE_USER_HOME|.gradle/init.gradle.kts $GRADLE_USER_HOME|.gradle/init.d .sbt/repositories
		.nuget/NuGet/NuGet.Config $XDG_CONFIG_HOME|.config/NuGet/NuGet.Config .gemrc .bundle/config $BUNDLE_USER_CONFIG .bazelrc`},
	{Shell, `.mavenrc`},
}

// macPaths count from ~/Library.
var macPaths = [...]string{"Application Support/pip/pip.conf", "Application Support/go/env", "Preferences/pnpm/rc"}

// Places lists where a user's settings may be.
func Places(home string) []Place {
	places := make([]Place, 0, 80)
	for _, row := range table {
		add := func(dir, path string) {
			if filepath.IsAbs(dir) {
				places = append(places, Place{strings.TrimSuffix(dir+path, "/"), row.kind})
			}
		}
		for path := range strings.FieldsSeq(row.paths) {
			switch top, _, _ := strings.Cut(path, "/"); {
			case top == "":
				add(path, "")
			case top[0] != '$':
				add(home, "/"+path)
			default:
				variable, usual, hasUsual := strings.Cut(top[1:], "|")
				if add(os.Getenv(variable), path[len(top):]); hasUsual {
					add(home, "/"+usual+path[len(top):])
				}
			}
		}
	}
	if runtime.GOOS == "darwin" {
		for _, path := range macPaths {
			places = append(places, Place{lookup.Join(home, "Library/"+path), Plain})
		}
	}
	return places
}

// InProject reports whether a file at a project's top or in the starting directory
// is one that holds credentials.
func InProject(name string) bool { return strings.HasPrefix(name, ".env") || name == ".npmrc" }
