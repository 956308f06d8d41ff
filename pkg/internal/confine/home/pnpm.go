package home

import (
	"cmp"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func (h Host) pnpmHome() string {
	if runtime.GOOS == "darwin" {
		return h.locate("$PNPM_HOME $XDG_DATA_HOME/pnpm ~/Library/pnpm")
	}
	return h.locate("$PNPM_HOME $XDG_DATA_HOME/pnpm ~/.local/share/pnpm")
}

// PNPMEnvironment keeps pnpm's store at the path that it has on the host, which is in
// the private home. pnpm refuses a node_modules that names another store, and would
// choose another, since no hard link can leave the workspace.
//
// npm warns of this variable, so it is only for commands that may run pnpm.
func (u *Use) PNPMEnvironment(dirs, args []string) []string {
	projects := Projects(u.Workspace, dirs)
	if !mentions(args, "pnpm pnpx") && !slices.ContainsFunc(projects, func(dir string) bool { return exists(dir, "pnpm-lock.yaml") }) {
		return nil
	}
	if u.npmSetting("npm_config_store_dir") != "" || u.npmSetting("pnpm_config_store_dir") != "" {
		return nil
	}
	var store string
	settings := []string{
		u.locate("$npm_config_userconfig $NPM_CONFIG_USERCONFIG ~/.npmrc"),
		u.locate("$XDG_CONFIG_HOME/pnpm/rc ~/.config/pnpm/rc"), u.locate("$XDG_CONFIG_HOME/pnpm/config.yaml ~/.config/pnpm/config.yaml"),
	}
	for _, project := range projects {
		settings = append(settings, project+"/.npmrc", project+"/pnpm-workspace.yaml")
		store = cmp.Or(recordedStore(u.read(project+"/node_modules/.modules.yaml")), store)
	}
	if store == "" && slices.ContainsFunc(settings, func(file string) bool {
		text := u.read(file)
		return strings.Contains(text, "store-dir") || strings.Contains(text, "storeDir")
	}) {
		return nil
	}
	store = cmp.Or(store, u.pnpmHome()+"/store")
	return []string{"npm_config_store_dir=" + store, "pnpm_config_store_dir=" + store}
}

// recordedStore finds the store, less its version, in pnpm's record of an installation,
// which is YAML or JSON.
func recordedStore(record string) string {
	for line := range strings.Lines(record) {
		key, value, _ := strings.Cut(line, ":")
		if value = strings.Trim(value, " \t\r\n\"',"); strings.Trim(key, ` "`) == "storeDir" && filepath.IsAbs(value) && len(value) < 4096 && !strings.ContainsRune(value, 0) {
			return filepath.Dir(value)
		}
	}
	return ""
}

// PNPMStores lists where pnpm may have chosen to keep its store: in its home, or at
// the top of the workspace's file system.
func (h Host) PNPMStores(workspace string) []string {
	list := []string{h.pnpmHome() + "/store"}
	for dir := workspace; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		list = append(list, filepath.Join(dir, ".pnpm-store"))
	}
	return list
}
