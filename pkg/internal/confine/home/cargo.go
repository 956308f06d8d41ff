package home

import (
	"path/filepath"
	"strings"

	"zuno/pkg/internal/sys/paths"
)

// linkCargoConfig leaves out one above the project, which Cargo reads anyway, and
// whose lists it would apply twice.
func (s *seeder) linkCargoConfig() {
	cargo := s.place(cargoStore)
	if filepath.Base(cargo.host) != ".cargo" || !paths.Within(s.Workspace, filepath.Dir(cargo.host)) {
		s.once(cargo, "config", []string{cargo.host}, func() {
			s.link(cargo.join("config.toml"))
			s.link(cargo.join("config"))
		})
	}
}

func (s *seeder) seedCargo(project string) {
	manifest, lockFile := filepath.Join(project, "Cargo.toml"), filepath.Join(project, "Cargo.lock")
	// A member's lock file is its Cargo workspace's.
	if !exists(manifest) || (!exists(lockFile) && project != s.Workspace && exists(s.Workspace, "Cargo.toml")) {
		return
	}
	cargo := s.place(cargoStore)
	indexes, crates, repositories := cargo.join("registry", "index"), cargo.join("registry", "cache"), cargo.join("git", "db")
	registries := s.children(indexes)
	inputs := []string{manifest, lockFile, repositories.host}
	for _, registry := range registries {
		inputs = append(inputs, crates.join(registry.Name()).host)
	}
	s.once(cargo, project, inputs, func() {
		lock := s.read(lockFile)
		for _, registry := range registries {
			s.seedRegistry(indexes.join(registry.Name()), crates.join(registry.Name()), lock)
		}
		for _, repository := range s.children(repositories) {
			// The name is the end of the URL, a dash and a hash.
			name := repository.Name()
			if stem := name[:max(0, strings.LastIndexByte(name, '-'))]; lock == "" || strings.Contains(strings.ToLower(lock), "/"+strings.ToLower(stem)) {
				s.borrowRepository(repositories.join(name))
			}
		}
	})
}

// seedRegistry copies what is locked: Cargo rewrites an index entry in place, and
// would download a crate through a link that had lost its target.
func (s *seeder) seedRegistry(index, crates place, lock string) {
	s.copy(index.join("config.json"))
	s.borrowRepository(index.join(".git"))
	if lock == "" {
		s.mirror(index.join(".cache"), s.link)
		s.mirror(crates, s.link)
	}
	for entry := range strings.SplitSeq(lock, "[[package]]") {
		name, version := strings.Trim(assigned(entry, "name"), `"`), strings.Trim(assigned(entry, "version"), `"`)
		if name != "" && !strings.ContainsAny(name, "/.") && !strings.Contains(version, "/") {
			s.copy(index.join(".cache", indexPath(strings.ToLower(name))))
			s.copy(crates.join(name + "-" + version + ".crate"))
		}
	}
}

// indexPath is where a registry's index has a crate.
func indexPath(name string) string {
	switch len(name) {
	case 1:
		return "1/" + name
	case 2:
		return "2/" + name
	case 3:
		return "3/" + name[:1] + "/" + name
	}
	return name[:2] + "/" + name[2:4] + "/" + name
}
