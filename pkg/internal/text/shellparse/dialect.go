package shellparse

// A dialect is a way to read the syntax that shells accept but disagree on.
// What dash rejects outright, such as an array, is read as bash in all of them.
type dialect uint8

const (
	bash    dialect = iota
	newDash         // has $'...', and nothing else of bash's
	oldDash
)

// has reports whether the dialect has a construct that has just been met, and
// that those after last lack.
func (p *progress) has(last dialect) bool {
	p.disputed[last] = true
	return p.dialect <= last
}

// A Reading is what [Parse] returns, for one kind of shell.
type Reading struct {
	List List
	Err  error
}

// Readings parses a script for an sh that may be bash or any version of dash.
// The first reading is bash's, and is the only one unless dash would find other
// words or commands, as it does in ((x)), x &>y z and [[ x || y ]].
func Readings(script string) []Reading {
	reading, disputed := parse(script, bash)
	readings := []Reading{reading}
	if disputed[bash] {
		reading, disputed = parse(script, newDash)
		readings = append(readings, reading)
	}
	if disputed[newDash] {
		reading, _ = parse(script, oldDash)
		readings = append(readings, reading)
	}
	return readings
}
