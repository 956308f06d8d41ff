package home

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"
)

// goSettings are the go command's variables, which `go env -w` keeps in a file.
type goSettings struct {
	Use
	file string
}

func (u Use) goSettings() goSettings {
	if u.Getenv("GOENV") == "off" {
		return goSettings{Use: u}
	}
	config := u.place("", u.absolute("XDG_CONFIG_HOME"), ".config")
	if runtime.GOOS == "darwin" {
		config = u.place("", "", "Library/Application Support")
	}
	return goSettings{Use: u, file: u.read(cmp.Or(u.Getenv("GOENV"), config.join("go", "env").host))}
}

func (g goSettings) get(name string) string { return cmp.Or(g.Getenv(name), assigned(g.file, name)) }

// assigned returns the value on the last line of text that reads "name = value".
func assigned(text, name string) (value string) {
	for line := range strings.Lines(text) {
		if key, rest, ok := strings.Cut(line, "="); ok && strings.TrimSpace(key) == name {
			value = strings.TrimSpace(rest)
		}
	}
	return value
}

func (g goSettings) goPath() place {
	first, _, _ := strings.Cut(g.get("GOPATH"), string(filepath.ListSeparator))
	return g.place("go", first, "go")
}

func (g goSettings) modules() place {
	modules := g.goPath().join("pkg", "mod")
	modules.host = cmp.Or(g.get("GOMODCACHE"), modules.host)
	return modules
}

func (u Use) goEnvironment() []string {
	g := u.goSettings()
	build, modules := u.xdg().join("go-build"), g.modules()
	build.host = cmp.Or(g.get("GOCACHE"), build.host)
	env := []string{"GOCACHE=" + u.path(build), "GOMODCACHE=" + u.path(modules)}
	// The state of the checksum database has no variable of its own.
	if goPath := g.goPath(); u.moves(goPath) && g.get("GO111MODULE") != "off" {
		env = append(env, "GOPATH="+u.path(goPath))
	}
	// The host's lists of versions are partial, and would make @latest stale. So
	// where a registry can be asked, seeding is preferred to a proxy.
	downloads, proxies := modules.join("cache", "download").host, g.get("GOPROXY")
	// Go has no way to add to its default list, so that is replaced only offline.
	if (!u.Offline && (!u.Throwaway || proxies == "")) || !u.moves(modules) || !exists(downloads) || !u.View.CanRead(downloads) {
		return env
	}
	if !strings.Contains(proxies, "@") { // a password stays out of the environment
		env = append(env, "GOPROXY="+fileURL(downloads)+","+cmp.Or(proxies, "direct"))
	}
	if u.Offline {
		// The checksum database is out of reach: the host asked it, and go.sum still
		// holds. Private modules are among the host's downloads too.
		env = append(env, "GONOSUMDB=*", "GONOPROXY=none")
	}
	return env
}

func fileURL(path string) string {
	return "file://" + strings.NewReplacer("%", "%25", ",", "%2C", "|", "%7C", " ", "%20", "#", "%23", "?", "%3F").Replace(path)
}

// seedGoPath keeps "$(go env GOPATH)/bin/TOOL" working.
func (s *seeder) seedGoPath() {
	goPath := s.goSettings().goPath()
	programs := goPath.join("bin")
	s.once(goPath, "bin", []string{programs.host}, func() { s.linkChildren(programs) })
}

// seedGo links the modules in go.sum.
func (s *seeder) seedGo(project string) {
	if !exists(project, "go.mod") {
		return
	}
	settings, sums := s.goSettings(), filepath.Join(project, "go.sum")
	modules := settings.modules()
	downloads := modules.join("cache", "download")
	// A downloaded toolchain is in no go.sum, and is always checked against the database.
	toolchains := downloads.join("golang.org", "toolchain", "@v")
	s.once(modules, "toolchains", []string{toolchains.host}, func() {
		s.mirror(settings.goPath().join("pkg", "sumdb"), s.copy)
		s.mirror(downloads.join("sumdb"), s.link)
		s.mirror(toolchains, func(file place) {
			if filepath.Ext(file.host) == ".zip" {
				s.link(file)
			}
		})
	})
	s.once(modules, project, []string{sums, downloads.host}, func() {
		for line := range strings.Lines(s.read(sums)) {
			module, rest, _ := strings.Cut(line, " ")
			version, _, _ := strings.Cut(rest, " ")
			version, onlyMod := strings.CutSuffix(version, "/go.mod")
			name := escapeModule(module + "/@v/" + version)
			switch {
			case !filepath.IsLocal(name):
			case onlyMod:
				s.link(downloads.join(name + ".mod"))
				s.link(downloads.join(name + ".info"))
			default:
				s.link(downloads.join(name + ".zip"))
			}
		}
	})
}

// escapeModule spells capitals as the module cache does.
func escapeModule(name string) string {
	var escaped []byte
	for _, c := range []byte(name) {
		if 'A' <= c && c <= 'Z' {
			escaped, c = append(escaped, '!'), c-'A'+'a'
		}
		escaped = append(escaped, c)
	}
	return string(escaped)
}
