package layout

import (
	"path"
	"slices"
	"strings"
	"testing"
)

// heavy are the standard packages that make a program notably larger, or slower
// to start. A helper may link any other.
const heavy = `compress/flate crypto crypto/tls encoding/gob encoding/json encoding/xml log math/big
	net net/http os/exec os/user regexp text/template`

// The names below are standard packages, or patterns of Zuno's own under pkg or pkg/internal.
const (
	everyHelper = `policy proc/client proc/wire sys/cgroup sys/child sys/mount sys/paths sys/version sys/winexec text/flags text/notice text/secret`
	// confining is what it takes to read policy flags and to build a sandbox.
	confining = ` sandbox confine/* proc/broker run/config run/decide sys/* text/domain text/filter text/shellparse net os/exec`
)

// allowed is what each helper may link, by GOOS, with "" for all. A helper starts
// for every command, so add a name only if its one job needs it.
var allowed = map[string]map[string]string{
	"zuno-guard": {
		"":        everyHelper + ` cmd/guard proc/foreground proc/gitview proc/guard proc/supervisor`,
		"linux":   `os/exec sys/atomicfile sys/sysmon`,
		"darwin":  `os/user`,
		"windows": `os/exec net`, // x/sys/windows imports net
	},
	"zuno-shell": {
		"":        everyHelper + confining + ` cmd/shell proc/foreground proc/pid1 proc/supervisor run/attach`,
		"darwin":  `os/user`,
		"windows": `crypto math/big`, // crypto/rand names pipes
	},
	"zuno-probe": {
		"":        everyHelper + confining + ` cmd/probe diagnose/probe encoding/json`,
		"darwin":  `os/user`,
		"windows": `crypto math/big`,
	},
}

func TestHelpersLinkOnlyWhatIsAllowed(t *testing.T) {
	for helper, bySystem := range allowed {
		for _, goos := range []string{"linux", "darwin", "windows"} {
			t.Run(helper+"/"+goos, func(t *testing.T) {
				patterns := strings.Fields(bySystem[""] + " " + bySystem[goos])
				listing := goTool(t, goos, "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./"+helper)
				if !strings.Contains(listing, "\nruntime ") {
					t.Fatalf("the list of dependencies lacks the runtime:\n%s", listing)
				}
				for line := range strings.Lines(listing) {
					names := strings.Fields(line)
					for _, imported := range names[1:] {
						if !isAllowed(imported, patterns) {
							t.Errorf("%s imports %s, which is not in the helper's list", names[0], imported)
						}
					}
				}
			})
		}
	}
}

func isAllowed(importPath string, patterns []string) bool {
	name, own := strings.CutPrefix(importPath, "zuno/pkg/")
	if !own && !slices.Contains(strings.Fields(heavy), name) {
		return true
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, strings.TrimPrefix(name, "internal/"))
		return matched
	})
}
