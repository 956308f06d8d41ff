package home

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"

	"zuno/pkg/internal/sys/lookup"
)

func (u *Use) npmEnvironment(dir string) []string {
	env := []string{"npm_config_cache=" + dir}
	if u.Getenv("NPM_CONFIG_CACHE") != "" {
		env = append(env, "NPM_CONFIG_CACHE="+dir)
	}
	return env
}

// npmSetting reads a variable in either of its usual spellings.
func (h Host) npmSetting(name string) string {
	return cmp.Or(h.Getenv(name), h.Getenv(strings.ToUpper(name)))
}

// npmConfigOnMac serves the filtered ~/.npmrc from the cache, since macOS cannot mount it.
// Without it, npm would look for a private package in the public registry.
func (s *seeder) npmConfigOnMac() []string {
	const own = "npm/npmrc"
	text, filtered := s.View.MadeContent(lookup.Follow(cmp.Or(s.npmSetting("npm_config_userconfig"), s.Home+"/.npmrc")).Path)
	if !filtered {
		return nil
	}
	s.write(own, strings.NewReader(text))
	return []string{"npm_config_userconfig=" + filepath.Join(s.Dir, own)}
}

func (s *seeder) seedNPM(project string) {
	manifest := filepath.Join(project, "package.json")
	if !exists(manifest) {
		return
	}
	store := s.place(npmStore).join("_cacache")
	locks := []string{filepath.Join(project, "package-lock.json"), filepath.Join(project, "npm-shrinkwrap.json")}
	// Every download passes through tmp.
	s.once(store, project, append(locks, manifest, store.join("tmp").host), func() {
		for _, lock := range locks {
			s.linkPackages(store, s.read(lock))
		}
		if !s.isLocked(project) && strings.Contains(s.read(manifest), `ependencies"`) {
			s.mirror(store.join("index-v5"), s.copy) // npm appends to these
			s.mirror(store.join("content-v2"), s.link)
		}
	})
}

func (s *seeder) isLocked(project string) bool {
	return slices.ContainsFunc([]string{"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock"}, func(name string) bool {
		return exists(project, name) || exists(s.Workspace, name)
	})
}

// linkPackages needs no index: npm finds a locked package by its digest.
func (s *seeder) linkPackages(store place, lock string) {
	for word := range strings.FieldsFuncSeq(lock, func(r rune) bool { return r == '"' || r == ' ' }) {
		algorithm, encoded, _ := strings.Cut(word, "-")
		if algorithm != "sha512" && algorithm != "sha1" {
			continue
		}
		if sum, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(sum) > 2 {
			name := hex.EncodeToString(sum)
			s.link(store.join("content-v2", algorithm, name[:2], name[2:4], name[4:]))
		}
	}
}
