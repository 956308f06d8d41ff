package tripwire

import (
	"strconv"
	"strings"
	"time"
)

// A record is a watch as text: a row of five fields for each item, with a NUL after
// each field. The first field is one of these or an [entryList]'s kind, and the last row is rowEnd.
// A record is never changed, since a kill could tear it: a later one follows it, as do reports.
const (
	rowPlaces   = "places"
	rowMount    = "mount"
	rowStore    = "store"
	rowSpared   = "spared"
	rowCheckout = "checkout"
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

// entryList is a list that a record has row for row.
type entryList struct {
	kind    string
	entries *[]entry
}

func (w *Watch) entryLists() [7]entryList {
	return [...]entryList{{"name", &w.names}, {"control", &w.controls}, {"config", &w.configs}, {"cover", &w.covers}, {"doubt", &w.doubts}, {"link", &w.links}, {"device", &w.devices}}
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
	row(rowGit, entry{path: w.gitSession})
	for _, list := range w.entryLists() {
		row(list.kind, *list.entries...)
	}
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
		case rowGit:
			w.gitSession = e.path
		case rowReport:
			if reports = append(reports, e.path); e.path == "" {
				reports = nil
			}
		case rowSpared:
			w.spared = append(w.spared, e.path)
		case rowCheckout:
			w.checkouts = append(w.checkouts, e.path)
		case rowEnd:
			w.unreported, w.granted = e.path, e.target
			last, init = w, int(e.number)
		default:
			for _, list := range w.entryLists() {
				if list.kind == fields[0] {
					*list.entries = append(*list.entries, e)
				}
			}
		}
	}
	return last, init, reports
}
