package toolchain

// manager is a tool that keeps installations in directories of its own.
type manager struct {
	// variable moves dir, which otherwise counts from the home directory.
	variable, dir string
	// parts are what is shown of dir. With none, that is all of it.
	parts []string
	// needs are the dirs of other rows, to which this one's programs lead.
	needs []string
}

// managers are shown when PATH or a link leads into one, or its variable is set.
var managers = [...]manager{
	{variable: "NVM_DIR", dir: ".nvm", parts: []string{"versions", "alias", "current", "nvm.sh", "nvm-exec", "bash_completion"}},
	{variable: "VOLTA_HOME", dir: ".volta", parts: []string{"bin", "tools", "layout.v3", "layout.v4"}},
	{variable: "FNM_DIR", dir: ".local/share/fnm", parts: []string{"fnm", "node-versions", "aliases"}},
	{dir: ".fnm", parts: []string{"fnm", "node-versions", "aliases"}},
	{variable: "NODENV_ROOT", dir: ".nodenv", parts: shimParts},
	{variable: "PNPM_HOME", dir: ".local/share/pnpm", parts: []string{"*", "bin", "global", "nodejs", "nodejs_current", ".tools"}},
	{dir: ".yarn", parts: []string{"bin", "lib", "package.json"}, needs: []string{".config/yarn/global"}},
	{dir: ".config/yarn/global", parts: []string{"node_modules"}},
	{variable: "BUN_INSTALL", dir: ".bun", parts: []string{"bin", "install/global"}},
	{variable: "DENO_INSTALL", dir: ".deno", parts: []string{"bin", "env"}},

	{variable: "PYENV_ROOT", dir: ".pyenv", parts: shimParts},
	{variable: "PIPX_HOME", dir: ".local/share/pipx", parts: []string{"venvs", "shared"}},
	{dir: ".local/pipx", parts: []string{"venvs", "shared"}},
	{variable: "UV_PYTHON_INSTALL_DIR", dir: ".local/share/uv/python", parts: []string{"cpython-*", "pypy-*"}},

	{variable: "CARGO_HOME", dir: ".cargo", parts: []string{"bin", "env"}, needs: []string{".rustup"}},
	{variable: "RUSTUP_HOME", dir: ".rustup", parts: []string{"toolchains", "settings.toml", "update-hashes"}},
	{variable: "GOENV_ROOT", dir: ".goenv", parts: shimParts},
	{variable: "RBENV_ROOT", dir: ".rbenv", parts: shimParts},
	{dir: ".rvm", parts: []string{"bin", "rubies", "gems", "wrappers", "environments", "scripts"}},
	{variable: "SDKMAN_DIR", dir: ".sdkman", parts: []string{"candidates", "bin", "src", "libexec", "contrib", "etc"}},
	{variable: "JENV_ROOT", dir: ".jenv", parts: shimParts},
	{dir: ".dotnet", parts: []string{"dotnet", "host", "sdk", "shared", "packs", "templates", "sdk-manifests", "library-packs", "metadata", "tools"}},
	{dir: ".ghcup", parts: []string{"bin", "ghc", "hls", "share", "env"}},
	{variable: "ELAN_HOME", dir: ".elan", parts: []string{"bin", "toolchains", "settings.toml"}},

	{variable: "MISE_DATA_DIR", dir: ".local/share/mise", parts: []string{"installs", "shims", "plugins"}, needs: []string{".local/state/mise"}},
	{dir: ".local/state/mise", parts: []string{"trusted-configs"}},
	{variable: "ASDF_DATA_DIR", dir: ".asdf", parts: []string{"installs", "shims", "plugins", "bin", "lib", "completions", "asdf.sh", "version.txt"}},
	{variable: "PIXI_HOME", dir: ".pixi", parts: []string{"bin", "envs"}},
}

// shimParts are those of rbenv and its descendants.
var shimParts = []string{"versions", "version", "shims", "bin", "libexec", "plugins", "completions", "pyenv.d", "rbenv.d", "nodenv.d"}

// installations are directories that hold nothing but a toolchain, each known by
// two of its files.
var installations = [...][2]string{
	{"conda-meta", "conda-meta/history"},
	{"bin/node", "lib/node_modules"},
	{"bin/python3", "lib/pkgconfig"},
	{"bin/go", "pkg/tool"},
	{"bin/java", "release"},
	{"bin/mvn", "boot"},
	{"bin/gradle", "lib/plugins"},
	{"bin/ruby", "lib/ruby"},
	{"bin/rustc", "lib/rustlib"},
	{"bin/brew", "Cellar"},
	{"bin/flutter", "packages/flutter"},
	{"bin/gcloud", "lib/googlecloudsdk"},
	{"dotnet", "host/fxr"},
	{"zig", "lib/std"},
}

// prefixParts are what a program in some other bin directory may need beside it.
var prefixParts = [...]string{"lib", "lib64", "libexec", "include", "share", "gems", "specifications", "extensions"}

// installationVariables name an installation, or a list of directories of libraries.
var installationVariables = [...]string{
	"VIRTUAL_ENV", "CONDA_PREFIX", "GOROOT", "JAVA_HOME", "GRAALVM_HOME", "MAVEN_HOME", "M2_HOME", "GRADLE_HOME", "DOTNET_ROOT",
	"ANDROID_HOME", "ANDROID_SDK_ROOT", "ANDROID_NDK_HOME", "FLUTTER_ROOT", "CUDA_HOME", "EMSDK", "HOMEBREW_PREFIX", "ASDF_DIR",
	"LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "NODE_PATH",
}

// programVariables name a program.
var programVariables = [...]string{"SHELL", "CC", "CXX", "CONDA_EXE", "MAMBA_EXE", "RUSTC_WRAPPER"}

// crowded are directories that hold the system's programs, and no link into a home.
var crowded = [...]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin", "/usr/games", "/snap/bin", "/nix/store"}

// besideToolchains are files that may hold a credential, at the top of an
// installation or among programs.
var besideToolchains = [...]string{".env", ".envrc", ".netrc", ".npmrc", ".pypirc", "credentials", "credentials.toml", "credentials.json", "auth.json"}

// installationSettings count from the top of an installation, and may hold a server's token.
var installationSettings = [...]string{"etc/npmrc", ".condarc", "pip.conf", "conf/settings.xml", ".git/config"}
