package editor

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// search is Ctrl-R's: it shows the last entry that holds what has been typed.
type search struct {
	query string
	// before is the text from before the search, which is also the first query.
	before string
	// match is an index in History, or -1.
	match int
}

func (d *edit) startSearch() {
	d.search = &search{query: string(d.text), before: string(d.text)}
	d.showMatch(d.lastMatch(len(d.History)))
}

// searchKey reports whether the search took the key. Another ends it, and acts on the match.
func (d *edit) searchKey(key string) bool {
	s := d.search
	switch {
	case key == "\x12":
		older := d.lastMatch(s.match)
		for older >= 0 && d.History[older] == d.History[s.match] {
			older = d.lastMatch(older)
		}
		if older >= 0 {
			d.showMatch(older)
		}
		return true
	case key == "\x7f" || key == "\b":
		_, size := utf8.DecodeLastRuneInString(s.query)
		s.query = s.query[:len(s.query)-size]
	case key == pasteStart || key[0] >= ' ':
		if key == pasteStart {
			key = readPaste(d.In, d.Limit)
		}
		if len(s.query)+len(key) <= d.Limit {
			s.query += key
		}
	default:
		return d.endSearch(key)
	}
	d.showMatch(d.lastMatch(len(d.History)))
	return true
}

// endSearch takes Ctrl-G, which cancels. With no match it takes Enter too, so that nothing runs unseen.
func (d *edit) endSearch(key string) (taken bool) {
	s, text := d.search, d.search.before
	taken = key == "\x07" || (s.match < 0 && (key == "\r" || key == "\n"))
	if s.match >= 0 && !taken {
		if d.recalled == len(d.History) {
			d.draft = s.before
		}
		d.recalled, text = s.match, d.History[s.match]
	}
	d.search = nil
	d.replace(0, len(d.text), text)
	return taken
}

func (d *edit) lastMatch(end int) int {
	for i, entry := range slices.Backward(d.History[:max(end, 0)]) {
		if d.search.query != "" && strings.Contains(entry, d.search.query) {
			return i
		}
	}
	return -1
}

func (d *edit) showMatch(match int) {
	text := ""
	if d.search.match = match; match >= 0 {
		text = d.History[match]
	}
	d.replace(0, len(d.text), text)
}

// prompt is what stands before the text.
func (d *edit) prompt() string {
	switch s := d.search; {
	case s == nil:
		return d.Prompt
	case s.match < 0 && s.query != "":
		return "no match for '" + s.query + "': "
	default:
		return "search for '" + s.query + "': "
	}
}
