package tripwire

import (
	"reflect"
	"testing"
	"time"
)

func TestARecordIsWholeOrNothing(t *testing.T) {
	odd := entry{path: "/w/a\n\xff", number: 1 << 63, present: true, target: "end"}
	want := &Watch{
		workspace: "/w", home: "/h", granted: "/w/.git", unreported: "/s/u", readAt: time.Unix(1, 2), writable: map[string]bool{"/w": true, "/w/p": false},
		covers: []entry{odd}, doubts: []entry{odd}, gitSession: "/s/git/1",
		names: []entry{odd, {path: "/w/n"}}, controls: []entry{odd}, links: []entry{odd}, devices: []entry{odd}, spared: []string{"/w/s"}, checkouts: []string{"/w"},
	}
	text := string(want.record(7))
	if got, init, _ := fromRecord(text); init != 7 || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %d", got, init)
	}
	report := string(appendRows(nil, rowReport, odd))
	for end := range len(text) {
		if got, _, _ := fromRecord(text[:end]); got != nil {
			t.Errorf("%d of %d bytes gave a watch", end, len(text))
		}
		if got, _, reports := fromRecord(text + report + text[:end]); !reflect.DeepEqual(got, want) || len(reports) != 1 {
			t.Errorf("%d bytes of a second record spoilt the first", end)
		}
	}
}
