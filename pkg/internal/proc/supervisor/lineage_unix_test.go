//go:build unix

package supervisor

import (
	"maps"
	"testing"
)

func TestLineage(t *testing.T) {
	const shared = 5
	row := func(pid, session int, id, parent uint64) processRow { return processRow{pid, session, id, parent} }
	first, second, caller := row(10, 10, 100, 1), row(20, shared, 200, 1), row(6, shared, 60, 2)
	type table = []processRow
	for name, c := range map[string]struct {
		tables []table
		want   map[int]string
	}{
		"grandchildren in any order":    {[]table{{row(22, 22, 202, 201), row(21, 21, 201, 200), second, first}}, map[int]string{10: "a", 20: "b", 21: "b", 22: "b"}},
		"not the caller":                {[]table{{second}, {caller, second}}, map[int]string{20: "b"}},
		"the orphan of a known parent":  {[]table{{}, {row(21, 21, 201, 200)}}, map[int]string{21: "b"}},
		"an orphan in the session":      {[]table{{row(12, 10, 102, 101)}}, map[int]string{12: "a"}},
		"a daemon that was seen once":   {[]table{{row(11, 10, 101, 100)}, {row(11, 11, 101, 100)}, {row(11, 11, 101, 100)}, {row(11, 11, 101, 100)}}, map[int]string{11: "a"}},
		"not a reused PID and session":  {[]table{{first}, {}, {row(10, 10, 900, 2)}}, map[int]string{}},
		"not past an unseen generation": {[]table{{first, row(12, 11, 102, 101)}}, map[int]string{10: "a"}},
	} {
		tracker := newLineage[string](shared)
		tracker.add(first, "a")
		tracker.add(second, "b")
		var got map[int]string
		for _, table := range c.tables {
			got = tracker.update(table)
		}
		if !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
		tracker.update(nil)
		if tracker.update(nil); len(tracker.members)+len(tracker.sessions) > 0 {
			t.Errorf("%s: the dead are remembered: %+v", name, tracker)
		}
	}
}
