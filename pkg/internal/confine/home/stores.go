package home

// store is where a tool keeps its downloads. The host's is shown read-only, at its
// own path. So the tool is pointed at the workspace's cache, which gets links to it.
// A tool with no row, or whose store the host lacks, just uses the private home.
type store struct {
	// own is the directory in the cache. Caches last, so it never changes.
	own string
	// variable names the host's store, if the user set it, and then the cache's.
	variable string
	// places are where the store is otherwise: the first whose variable is set. An @
	// stands for the system's cache directory, and a ~ for the home.
	places string
	// shown are the parts that hold downloads, and no credential. With none, that is all of it.
	shown string
	// fallback is a variable, an = and a part of the host's store that the tool then reads by itself.
	fallback string

	// links and copies are patterns of what the cache gets. A copy is for a file that the
	// tool rewrites in place, and a last ** stands for every file below.
	links, copies string
	// markers are the files of a project that call for those. With none, every project gets them.
	markers string

	// always means that the variable is set even if the host has no store.
	always bool
	// readable means that the tool can do with the host's store, read-only. That is
	// better than a cache which is thrown away, and so cannot get links.
	readable bool
}

// The rows that code refers to.
const (
	xdgStore = iota
	goPathStore
	goModuleStore
	cargoStore
	npmStore
	mavenStore
	uvStore
	bunStore
)

var stores = [...]store{
	xdgStore:      {own: ".", variable: "XDG_CACHE_HOME", places: "@", shown: nothing, always: true},
	goPathStore:   {own: "go", variable: "GOPATH", places: "~/go", shown: "bin pkg/sumdb", links: "bin/*", always: true},
	goModuleStore: {own: "go/pkg/mod", variable: "GOMODCACHE", places: "$GOPATH/pkg/mod ~/go/pkg/mod", always: true},
	cargoStore:    {own: "cargo", variable: "CARGO_HOME", places: "~/.cargo", shown: "registry git bin", links: "bin/*", always: true, readable: true},
	npmStore:      {own: "npm", variable: "npm_config_cache", places: "$NPM_CONFIG_CACHE ~/.npm", shown: "_cacache", always: true},
	mavenStore:    {own: "maven", places: "~/.m2/repository", always: true, readable: true},
	uvStore:       {own: "uv", variable: "UV_CACHE_DIR", places: dotCache + "uv ~/.cache/uv"},
	bunStore: {
		own: "bun", variable: "BUN_INSTALL_CACHE_DIR", places: "$BUN_INSTALL/install/cache $XDG_CACHE_HOME/.bun/install/cache ~/.bun/install/cache",
		links: "*@@@* @*/*@@@* *.npm", markers: "bun.lock bun.lockb",
	},

	{own: "go-build", variable: "GOCACHE", places: "@/go-build", shown: nothing, always: true},
	{own: "pip", variable: "PIP_CACHE_DIR", places: "@/pip", links: "wheels/** http-v2/** http/**", markers: "requirements.txt pyproject.toml setup.py", always: true},
	{own: "pre-commit", variable: "PRE_COMMIT_HOME", places: dotCache + "pre-commit ~/.cache/pre-commit", copies: "db.db", markers: ".pre-commit-config.yaml", readable: true},
	{own: "pypoetry/virtualenvs", variable: "POETRY_VIRTUALENVS_PATH", places: "$POETRY_CACHE_DIR/virtualenvs @/pypoetry/virtualenvs", links: "*", readable: true},

	{
		own: "yarn-berry", variable: "YARN_GLOBAL_FOLDER", places: "$XDG_DATA_HOME/yarn/berry ~/.yarn/berry", shown: "cache",
		links: "cache/*.zip", markers: "yarn.lock", readable: true,
	},
	{own: "yarn/v6", places: "@/yarn/v6", links: "npm-*", markers: "yarn.lock"},
	{own: "node/corepack", variable: "COREPACK_HOME", places: dotCache + "node/corepack ~/.cache/node/corepack", links: "v1/*/*", copies: "lastKnownGood.json", readable: true},
	{own: "node-gyp", places: "@/node-gyp", links: "*"},

	{
		own: "gradle", variable: "GRADLE_USER_HOME", places: "~/.gradle", shown: "caches/modules-2 wrapper/dists jdks", fallback: "GRADLE_RO_DEP_CACHE=caches",
		links: "gradle.properties init.gradle init.gradle.kts init.d wrapper/dists/*/*/*[0-9] wrapper/dists/*/*/*.ok jdks/*[0-9]",
	},
	{own: "nuget", variable: "NUGET_PACKAGES", places: "~/.nuget/packages", fallback: "NUGET_FALLBACK_PACKAGES=", readable: true},
	{own: "pub", variable: "PUB_CACHE", places: "~/.pub-cache", shown: "hosted hosted-hashes", links: "hosted/*/* hosted-hashes/**", markers: "pubspec.yaml", readable: true},
	// Ruby finds the user's gems with no variable.
	{own: "gem", places: "~/.gem/ruby"},
	{own: "gem", places: "$XDG_DATA_HOME/gem/ruby ~/.local/share/gem/ruby"},

	// Browsers and models, whose entries are complete once they are there.
	{own: "ms-playwright", variable: "PLAYWRIGHT_BROWSERS_PATH", places: "@/ms-playwright", links: "*", readable: true},
	{own: "Cypress", variable: "CYPRESS_CACHE_FOLDER", places: "@/Cypress", links: "*", readable: true},
	{own: "puppeteer", variable: "PUPPETEER_CACHE_DIR", places: "~/.cache/puppeteer", links: "*/*", readable: true},
	{own: "huggingface/hub", variable: "HF_HUB_CACHE", places: "$HF_HOME/hub " + dotCache + "huggingface/hub ~/.cache/huggingface/hub", links: "*", readable: true},
	{own: "torch", variable: "TORCH_HOME", places: dotCache + "torch ~/.cache/torch", shown: "hub/checkpoints", links: "hub/checkpoints/*", readable: true},
	{own: "whisper", places: dotCache + "whisper ~/.cache/whisper", links: "*"},
}

const (
	nothing = "-"
	// dotCache is for a tool that uses ~/.cache on macOS too.
	dotCache = "$XDG_CACHE_HOME/"
)
