package tripwire

import (
	"strconv"
	"strings"
	"time"
)

// A record is a watch as text: a row of five fields for each item, with a NUL after
// each field. The first field is one of these, and the last row is rowEnd. A record is
// never changed, since a kill could tear it: a later one follows it, as do reports.
const (
	rowPlaces   = "places"
	rowMount    = "mount"
	rowName     = "name"
	rowControl  = "control"
	rowConfig   = "config"
	rowStore    = "store"
	rowLink     = "link"
	rowDevice   = "device"
	rowSpared   = "spared"
	rowCheckout = "checkout"
	rowCover    = "cover"
	rowGit      = "git"
	// rowReport is a finding that the user has yet to be told of. An empty one says that they have been.
	rowReport = "report"
	rowEnd    = "end"
	rowFields = 5
)

func appendRows(text []byte, kind string, entries ...entry) []byte {
	for _, e := range entries {
		for _, field := range [rowFields]string{kind, e.path, strconv.FormatUint(e.number, 10), strconv.FormatBool(e.present), e.target} {
			text = append(append(text, field...), 0)
		}
	}
	return text
}

// record also notes the process whose end is the end of the sandbox.
func (w *Watch) record(init int) []byte {
	text := make([]byte, 0, 8<<10)
	row := func(kind string, entries ...entry) { text = appendRows(text, kind, entries...) }
	row(rowPlaces, entry{path: w.workspace, number: uint64(w.readAt.UnixNano()), target: w.home})
	for path, writable := range w.writable {
		row(rowMount, entry{path: path, present: writable})
	}
	row(rowStore, entry{path: w.store})
	row(rowName, w.names...)
	row(rowControl, w.controls...)
	row(rowConfig, w.configs...)
	row(rowCover, w.covers...)
	row(rowGit, entry{path: w.gitSession})
	row(rowLink, w.links...)
	row(rowDevice, w.devices...)
	for _, path := range w.spared {
		row(rowSpared, entry{path: path})
	}
	for _, path := range w.checkouts {
		row(rowCheckout, entry{path: path})
	}
	row(rowEnd, entry{path: w.unreported, number: uint64(init), target: w.granted})
	return text
}

// fromRecord returns the last whole record. If there is none, no command was released.
func fromRecord(text string) (last *Watch, init int, reports []string) {
	var w *Watch
	for fields := strings.Split(text, "\x00"); len(fields) > rowFields; fields = fields[rowFields:] {
		e := entry{path: fields[1], present: fields[3] == "true", target: fields[4]}
		e.number, _ = strconv.ParseUint(fields[2], 10, 64)
		switch fields[0] {
		case rowPlaces:
			w = &Watch{workspace: e.path, readAt: time.Unix(0, int64(e.number)), home: e.target, writable: map[string]bool{}}
		case rowMount:
			w.writable[e.path] = e.present
		case rowStore:
			w.store = e.path
		case rowName:
			w.names = append(w.names, e)
		case rowControl:
			w.controls = append(w.controls, e)
		case rowConfig:
			w.configs = append(w.configs, e)
		case rowCover:
			w.covers = append(w.covers, e)
		case rowGit:
			w.gitSession = e.path
		case rowReport:
			if reports = append(reports, e.path); e.path == "" {
				reports = nil
			}
		case rowLink:
			w.links = append(w.links, e)
		case rowDevice:
			w.devices = append(w.devices, e)
		case rowSpared:
			w.spared = append(w.spared, e.path)
		case rowCheckout:
			w.checkouts = append(w.checkouts, e.path)
		case rowEnd:
			w.unreported, w.granted = e.path, e.target
			last, init = w, int(e.number)
		}
	}
	return last, init, reports
}
