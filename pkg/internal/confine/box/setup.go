package box

import (
	"path/filepath"
	"runtime"
	"strings"

	"zuno/pkg/internal/proc/wire"
	"zuno/pkg/internal/sys/paths"
	"zuno/pkg/internal/text/shellparse"
)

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
	state := "zuno_state=" + shellparse.Quote(filepath.Join(lasting, ".agent-state"))
	request := *p.request
	request.Args = append([]string{"/bin/sh", "-ec", state + "\n" + strings.Join(p.setUp, "\n") + "\nexec \"$@\"", "zuno"}, request.Args...)
	return &request
}
