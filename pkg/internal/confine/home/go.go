package home

import (
	"cmp"
	"path/filepath"
	"runtime"
	"strings"
)

func (h Host) goEnvFile() string {
	if runtime.GOOS == "darwin" {
		return h.Home + "/Library/Application Support/go/env"
	}
	return h.locate("$XDG_CONFIG_HOME/go/env ~/.config/go/env")
}

// assigned returns the value on the last line of text that reads "name = value".
func assigned(text, name string) (value string) {
	for line := range strings.Lines(text) {
		if key, rest, ok := strings.Cut(line, "="); ok && strings.TrimSpace(key) == name {
			value = strings.TrimSpace(rest)
		}
	}
	return value
}

// goEnvironment lets Go read the host's modules as a proxy.
func (u *Use) goEnvironment() (env []string) {
	modules := u.place(goModuleStore)
	// The host's lists of versions are partial, and would make @latest stale. So
	// where a registry can be asked, seeding is preferred to a proxy.
	downloads, proxies := modules.join("cache", "download").host, u.get("GOPROXY")
	// Go has no way to add to its default list, so that is replaced only offline.
	if (!u.Offline && (!u.Throwaway || proxies == "")) || !u.moves(modules) || !u.shows(downloads) {
		return nil
	}
	if !strings.Contains(proxies, "@") { // a password stays out of the environment
		env = append(env, "GOPROXY="+fileURL(downloads)+","+cmp.Or(proxies, "https://proxy.golang.org,direct"))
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

// seedGo links the modules in go.sum.
func (s *seeder) seedGo(project string) {
	if !exists(project, "go.mod") {
		return
	}
	modules, sums := s.place(goModuleStore), filepath.Join(project, "go.sum")
	downloads := modules.join("cache", "download")
	// A downloaded toolchain is in no go.sum, and is always checked against the database.
	toolchains := downloads.join("golang.org", "toolchain", "@v")
	s.once(modules, "toolchains", []string{toolchains.host}, func() {
		s.mirror(s.place(goPathStore).join("pkg", "sumdb"), s.copy)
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
