package home

import (
	"cmp"
	"path/filepath"
	"strings"

	"zuno/pkg/internal/sys/paths"
)

// Host says where a user's tools keep things.
type Host struct {
	Home   string
	Getenv func(name string) string
	// goEnv is the text of the file in which `go env -w` keeps variables.
	goEnv string
}

// NewHost calls read for the text of a settings file.
func NewHost(home string, getenv, read func(string) string) Host {
	h := Host{Home: cmp.Or(home, "/"), Getenv: getenv}
	if file := cmp.Or(getenv("GOENV"), h.goEnvFile()); filepath.IsAbs(file) {
		h.goEnv = read(file)
	}
	return h
}

// Downloads lists the directories that a workspace's cache may have links into.
func (h Host) Downloads() []string {
	dirs := make([]string, 0, len(stores)+8)
	for i := range stores {
		if s := &stores[i]; s.shown == "" {
			dirs = append(dirs, h.place(i).host)
		} else if s.shown != nothing {
			dir := h.place(i).host
			for part := range strings.FieldsSeq(s.shown) {
				dirs = append(dirs, dir+"/"+part)
			}
		}
	}
	return dirs
}

// Linkers lists what changes when the host installs packages as hard links.
func (h Host) Linkers() []string {
	return []string{h.pnpmHome(), h.place(uvStore).host, h.place(bunStore).host, h.Home + "/.conda/environments.txt"}
}

func (h Host) get(name string) string {
	value := h.Getenv(name)
	if value == "" && strings.HasPrefix(name, "GO") {
		value = assigned(h.goEnv, name)
	}
	if name == "GOPATH" {
		value, _, _ = strings.Cut(value, string(filepath.ListSeparator))
	}
	if strings.HasPrefix(name, "XDG_") && !filepath.IsAbs(value) {
		return ""
	}
	return value
}

func (h Host) locate(places string) string {
	for place := range strings.FieldsSeq(places) {
		top, rest, _ := strings.Cut(place, "/")
		switch top {
		case "~":
			top = h.Home
		case "@":
			top = cmp.Or(h.get("XDG_CACHE_HOME"), h.Home+"/"+paths.CacheHome)
		default:
			top = h.get(top[1:])
		}
		if top != "" {
			return filepath.Join(top, rest)
		}
	}
	return ""
}

// place is where one of a tool's directories is on the host, and in the cache.
type place struct{ host, own string }

func (h Host) place(row int) place {
	s := &stores[row]
	chosen := h.get(s.variable)
	if row == mavenStore {
		chosen = h.mavenRepository()
	}
	if chosen == "" {
		chosen = h.locate(s.places)
	}
	return place{host: chosen, own: s.own}
}

func (p place) join(names ...string) place {
	below := filepath.Join(names...)
	return place{host: filepath.Join(p.host, below), own: filepath.Join(p.own, below)}
}
