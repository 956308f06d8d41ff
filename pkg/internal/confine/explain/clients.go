package explain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/lookup"
	"zuno/pkg/internal/sys/paths"
)

// client is how some programs learn where to connect. Each field is a list, parted
// by spaces.
type client struct {
	programs string
	// options and variables give the host, or a URL. So does key, in one of files,
	// which count from the command's directory or from ~.
	options, variables string
	files, key         string
	// operand means that a word that follows no option is the host.
	operand bool
	// hosts are where it goes if nothing says otherwise.
	hosts string

	portOptions, portVariables, port string
	direct                           bool
	// scheme is taken for a host that is no URL.
	scheme string
}

var clients = [...]client{
	{
		programs: "go", variables: "GOPROXY", files: "~/.config/go/env", key: "GOPROXY",
		hosts: "proxy.golang.org sum.golang.org",
	},
	{
		programs: "npm npx npm-cli.js npx-cli.js pnpm pnpm.cjs bun bunx", options: "--registry", variables: "npm_config_registry NPM_CONFIG_REGISTRY",
		files: ".npmrc ~/.npmrc", key: "registry", hosts: "registry.npmjs.org",
	},
	{programs: "yarn yarn.js", options: "--registry", variables: "npm_config_registry", files: ".npmrc ~/.npmrc", key: "registry", hosts: "registry.yarnpkg.com"},
	{
		programs: "pip pip3", options: "-i --index-url", variables: "PIP_INDEX_URL", files: "~/.config/pip/pip.conf ~/.pip/pip.conf /etc/pip.conf", key: "index-url",
		hosts: "pypi.org files.pythonhosted.org",
	},
	{programs: "uv uvx poetry", options: "--default-index --index-url", variables: "UV_DEFAULT_INDEX UV_INDEX_URL", hosts: "pypi.org files.pythonhosted.org"},
	{programs: "cargo", files: ".cargo/config.toml ~/.cargo/config.toml", key: "registry", hosts: "index.crates.io static.crates.io"},
	{programs: "gem bundle", options: "--source", hosts: "rubygems.org index.rubygems.org"},
	{programs: "curl wget", operand: true, scheme: "http"},
	{programs: "ssh", operand: true, portOptions: "-p Port", port: "22"},
	{
		programs: "psql pg_dump pg_dumpall pg_restore pg_isready pgbench createdb dropdb", options: "-h --host host", variables: "PGHOST",
		portOptions: "-p --port port", portVariables: "PGPORT", port: "5432", direct: true,
	},
	{
		programs: "mysql mariadb mysqldump mysqladmin", options: "-h --host", variables: "MYSQL_HOST",
		portOptions: "-P --port", portVariables: "MYSQL_TCP_PORT", port: "3306", direct: true,
	},
	{programs: "redis-cli valkey-cli", options: "-h", hosts: "127.0.0.1", portOptions: "-p", port: "6379", direct: true},
	{programs: "mongosh", options: "--host", hosts: "127.0.0.1", portOptions: "--port", port: "27017", direct: true},
}

// programWords is how far into its arguments a process names its program, as in "python3 -m pip".
const programWords = 3

// targets guesses where a process wanted to go, since a socket is refused before
// it has an address. args are empty if the process is not known.
func (f *Failure) targets(args []string) []endpoint {
	words, reach := wordsOf(args...), programWords
	if len(args) == 0 {
		words, reach = wordsOf(f.Start.Args...), maxSuspects
	}
	c, given := findClient(words, reach)
	named := endpoints(words)
	if slices.ContainsFunc(named, func(e endpoint) bool { return e.port != "" || !e.isLocal() }) {
		return named
	}
	// The whole command is read too: it may set a variable, and npm overwrites its own arguments.
	_, typed := findClient(wordsOf(f.Start.Args...), maxSuspects)
	if c.options != "" && c.key != "" {
		given = append(given, typed...)
	}
	port := cmp.Or(valueAfter(given, c.portOptions), f.variable(c.portVariables), c.port)
	if found := c.endpoints(cmp.Or(valueAfter(given, c.options), c.operandIn(given)), port); found != nil {
		return found
	}
	// Any program may be given a host and a port as two words. A server's would be free.
	for _, word := range words {
		if e := (endpoint{host: "127.0.0.1", port: word, guessed: true}); len(named) > 0 && e.isValid() && hostListens(word) {
			return []endpoint{e}
		}
	}
	usual := c.endpoints(cmp.Or(f.variable(c.variables), f.setting(c), c.hosts), port)
	// A complaint names only the first host that was tried, so it counts if it names another.
	told := endpoints(wordsOf(complaints(f.Output)))
	isNews := func(e endpoint) bool {
		return !slices.ContainsFunc(usual, func(u endpoint) bool { return u.host == e.host })
	}
	switch {
	case c.port == "" && len(named) == 0 && slices.ContainsFunc(told, isNews):
		return told
	case usual != nil:
		return usual
	}
	return named
}

// findClient also returns the words that follow the program's name.
func findClient(words []string, reach int) (client, []string) {
	for i, word := range words[:min(len(words), reach)] {
		for _, c := range clients {
			if among(filepath.Base(word), c.programs) {
				return c, slices.Clone(words[i+1:])
			}
		}
	}
	return client{}, nil
}

// endpoints reads a list of hosts or URLs.
func (c client) endpoints(list, port string) (found []endpoint) {
	for word := range strings.FieldsSeq(list) {
		if !strings.Contains(word, "://") {
			word = cmp.Or(c.scheme, "any") + "://" + word
		}
		if e, ok := endpointIn(word); ok {
			e.port, e.guessed, e.direct = cmp.Or(e.port, port), true, c.direct
			if e.isValid() {
				found = append(found, e)
			}
		}
	}
	return found
}

func (c client) operandIn(words []string) string {
	for i, word := range words {
		isValue := i > 0 && among(words[i-1], "-o -O -i -F -T -d -H -l -E --output --output-document --data --header")
		isHost := strings.ContainsAny(word, ".@") || strings.HasPrefix(word+"/", "localhost/")
		if c.operand && isHost && !isValue && !strings.HasPrefix(word, "-") && !strings.ContainsAny(word[:1], "./~") {
			return word
		}
	}
	return ""
}

// valueAfter finds the value of the first of options, also where it is joined to a short one.
func valueAfter(words []string, options string) string {
	for i, word := range words {
		if among(word, options) && i+1 < len(words) {
			return words[i+1]
		} else if len(word) > 2 && word[0] == '-' && among(word[:2], options) {
			return word[2:]
		}
	}
	return ""
}

// variable is the first item that is set in one of names. Zuno puts a file URL before Go's list.
func (f *Failure) variable(names string) string {
	for name := range strings.FieldsSeq(names) {
		if value := valueAfter(wordsOf(f.Start.Args...), name); value != "" && !strings.HasPrefix(value, "$") {
			return value
		}
		for _, entry := range f.Start.Env {
			if value, ok := strings.CutPrefix(entry, name+"="); ok && strings.HasPrefix(value, "file://") {
				return firstWord(os.Getenv(name))
			} else if ok && value != "" {
				return firstWord(value)
			}
		}
	}
	return ""
}

func firstWord(text string) string { return cmp.Or(wordsOf(text)...) }

// setting reads c's key from the first file that has it.
func (f *Failure) setting(c client) string {
	for name := range strings.FieldsSeq(c.files) {
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			name = lookup.Join(paths.Home(), rest)
		}
		if path := lookup.Join(f.Start.Dir, name); !f.Layout.IsHidden(path) {
			for line := range strings.Lines(lookup.ReadSmall(path)) {
				if words := wordsOf(line); len(words) > 1 && words[0] == c.key {
					return words[1]
				}
			}
		}
	}
	return ""
}
