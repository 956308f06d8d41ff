package home

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"
)

// npmSetting reads a variable in either of its usual spellings.
func (u Use) npmSetting(name string) string {
	return cmp.Or(u.Getenv(name), u.Getenv(strings.ToUpper(name)))
}

func (u Use) npm() place { return u.place("npm", u.npmSetting("npm_config_cache"), ".npm") }

// npmConfig stands in for ~/.npmrc, which is hidden.
const npmConfig = "npm/npmrc"

func (u Use) npmEnvironment() []string {
	dir := u.path(u.npm())
	env := []string{"npm_config_cache=" + dir}
	if u.Getenv("NPM_CONFIG_CACHE") != "" {
		env = append(env, "NPM_CONFIG_CACHE="+dir)
	}
	if u.npmSetting("npm_config_userconfig") == "" {
		env = append(env, "npm_config_userconfig="+filepath.Join(u.Dir, npmConfig))
	}
	// Otherwise npm spends a minute on checking that what it has is fresh.
	if u.Offline && u.npmSetting("npm_config_prefer_offline") == "" {
		env = append(env, "npm_config_prefer_offline=true")
	}
	return env
}

func (s *seeder) seedNPM(project string) {
	manifest := filepath.Join(project, "package.json")
	if !exists(manifest) {
		return
	}
	npm, config := s.npm(), s.place(npmConfig, "", ".npmrc")
	store := npm.join("_cacache")
	locks := []string{filepath.Join(project, "package-lock.json"), filepath.Join(project, "npm-shrinkwrap.json")}
	registries := registryLines(readIf(config.host, func(path string) bool { return !s.View.IsWithheld(path) }))
	s.onChange(place{host: config.host, own: npm.own}, "config", registries, func() { s.write(config.own, strings.NewReader(registries)) })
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

// registryLines keeps only the lines of an npmrc that name a registry by a plain
// URL. Without them npm would look for a private package in the public registry.
func registryLines(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.Trim(value, " \t\r\n\"'")
		if (key == "registry" || (strings.HasPrefix(key, "@") && strings.HasSuffix(key, ":registry"))) && isPlainURL(value) {
			kept.WriteString(key + "=" + value + "\n")
		}
	}
	return kept.String()
}

// isPlainURL refuses whatever could hold a token: a user, a query, or a part of
// the path that is more than short words.
func isPlainURL(url string) bool {
	const letters, maxWord = "abcdefghijklmnopqrstuvwxyz", 15
	scheme, rest, _ := strings.Cut(url, "://")
	host, path, _ := strings.Cut(rest, "/")
	for word := range strings.FieldsFuncSeq(path, func(r rune) bool { return strings.ContainsRune("/-_.", r) }) {
		if len(word) > maxWord || (strings.Trim(word, letters) != "" && !isVersion(word)) {
			return false
		}
	}
	return (scheme == "http" || scheme == "https") && host != "" && strings.Trim(strings.ToLower(host), letters+"0123456789.-:[]") == ""
}

func isVersion(word string) bool { return len(word) == 2 && word[0] == 'v' }
