package home

import (
	"cmp"
	"path/filepath"

	"zuno/pkg/internal/sys/paths"
)

// largeDownloads are directories below XDG_CACHE_HOME whose entries are complete
// once they are there: browsers, models and environments.
var largeDownloads = [...]string{
	"ms-playwright", "Cypress", "huggingface/hub", "torch/hub/checkpoints", "whisper", "node-gyp",
	"node/corepack/v1/pnpm", "node/corepack/v1/yarn", "pypoetry/virtualenvs",
}

// absolute reads an XDG variable, which counts only if it is an absolute path.
func (u Use) absolute(name string) string {
	if dir := u.Getenv(name); filepath.IsAbs(dir) {
		return dir
	}
	return ""
}

// xdg is the cache's top directory, which therefore always exists.
func (u Use) xdg() place { return u.place(".", u.absolute("XDG_CACHE_HOME"), paths.CacheHome) }

func (u Use) pip() place {
	pip := u.xdg().join("pip")
	pip.host = cmp.Or(u.Getenv("PIP_CACHE_DIR"), pip.host)
	return pip
}

func (u Use) xdgEnvironment() []string {
	return []string{"XDG_CACHE_HOME=" + u.path(u.xdg()), "PIP_CACHE_DIR=" + u.path(u.pip())}
}

func (s *seeder) seedXDG() {
	xdg := s.xdg()
	inputs := make([]string, len(largeDownloads))
	for i, name := range largeDownloads {
		inputs[i] = xdg.join(name).host
	}
	s.once(xdg, "downloads", inputs, func() {
		for _, name := range largeDownloads {
			s.linkChildren(xdg.join(name))
		}
	})
}

// seedPip links every file, since pip names them by hashes of URLs. It replaces
// a file rather than rewrite it.
func (s *seeder) seedPip(project string) {
	var inputs []string
	for _, name := range [...]string{"requirements.txt", "pyproject.toml", "setup.py"} {
		inputs = append(inputs, filepath.Join(project, name))
	}
	pip := s.pip()
	s.once(pip, project, inputs, func() {
		for _, name := range [...]string{"wheels", "http-v2", "http"} {
			s.mirror(pip.join(name), s.link)
		}
	})
}
