package home

import (
	"cmp"
	"strings"
)

// condaEnvironment puts the cache first in the lists of places for environments and
// packages. Mamba would otherwise try only its root, which is read-only if it is shown.
func (u *Use) condaEnvironment() []string {
	if root := cmp.Or(u.Getenv("MAMBA_ROOT_PREFIX"), u.Getenv("CONDA_PREFIX")); !u.moves(place{host: root}) {
		return nil
	}
	environments := "CONDA_ENVS_DIRS"
	if u.Getenv("CONDA_ENVS_PATH") != "" { // conda refuses both names at once
		environments = "CONDA_ENVS_PATH"
	}
	first := func(name, dir, separator string) string {
		return strings.TrimSuffix(name+"="+u.Dir+dir+separator+u.Getenv(name), separator)
	}
	return []string{first(environments, "/conda/envs", ":"), first("CONDA_PKGS_DIRS", "/conda/pkgs", ",")}
}
