package box

import (
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/notice"
	"zuno/pkg/internal/text/shellparse"
)

const nameCharacters = "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

// requestWithSetUp puts [Options.SetUp] before the command. Its lines run confined, so
// nothing that an earlier command left in the private home can lead them outside.
func (p *Prepared) requestWithSetUp() *wire.Start {
	if len(p.setUp) == 0 || !p.Confined() {
		return p.request
	}
	lasting := paths.Home()
	if runtime.GOOS == "darwin" { // which has no home of its own
		lasting = p.instance.layout.Cache.Path
	}
	request := *p.request
	var notFound strings.Builder
	code := notice.Fail(&notFound, request.NotFound())
	lines := slices.Concat([]string{"zuno_state=" + shellparse.Quote(filepath.Join(lasting, ".agent-state"))}, p.setUp,
		[]string{`command -v -- "$1" > /dev/null || { printf %s ` + shellparse.Quote(notFound.String()) + " >&2; exit " + strconv.Itoa(code) + "; }"})
	// Some shells drop a variable whose name is not one of theirs, so env puts it back.
	request.Env = slices.Clone(request.Env)
	for i, entry := range request.Env {
		if name, _, _ := strings.Cut(entry, "="); strings.Trim(name, nameCharacters) != "" || strings.IndexAny(name, "0123456789") == 0 {
			carrier := "zuno_variable_" + strconv.Itoa(i)
			request.Env[i] = carrier + "=" + entry
			lines = append(lines, `set -- /usr/bin/env -- "$`+carrier+`" "$@"; unset `+carrier)
		}
	}
	request.Args = append([]string{"/bin/sh", "-ec", strings.Join(lines, "\n") + "\nexec \"$@\"", "zuno"}, request.Args...)
	return &request
}
