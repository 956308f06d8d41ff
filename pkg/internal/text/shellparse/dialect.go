package shellparse

// A dialect is a way to read the syntax that shells accept but disagree on.
// What dash rejects outright, such as an array, is read as bash in all of them.
type dialect uint8

const (
	bash    dialect = iota
	newDash         // has $'...', and nothing else of bash's
	oldDash
)

// has is called at a construct that only the dialects up to last have. It reports
// whether this one is among them, and notes that the later ones read the script otherwise.
func (p *sharedState) has(last dialect) bool {
	p.differsAfter[last] = true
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
	reading, differsAfter := parse(script, bash)
	readings := []Reading{reading}
	if differsAfter[bash] {
		reading, differsAfter = parse(script, newDash)
		readings = append(readings, reading)
	}
	if differsAfter[newDash] {
		reading, _ = parse(script, oldDash)
		readings = append(readings, reading)
	}
	return readings
}
