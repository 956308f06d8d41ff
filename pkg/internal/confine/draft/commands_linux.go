package draft

import (
	"maps"
	"sync"
	"time"
)

// commands keeps the bases of a mounted draft up to date.
type commands struct {
	mu      sync.Mutex
	running int
	// known are the bases, and saved what their file has.
	known *bases
	saved bases
	timer *time.Timer
}

// A host's removal shows best against a base. The bases are
// therefore also taken while commands run, in a small share of the time.
const (
	shortestPause = 100 * time.Millisecond
	pausePerScan  = 100
)

// BeginCommand must come just before each command or file operation in a draft
// that the caller has taken, and end once that is over. idle means that no process
// is in the sandbox, and that it will show the workspace as it is by then. Otherwise
// a change may be an earlier command's, or made to a file that the host has replaced.
func (d *Draft) BeginCommand(idle bool) (end func() error, err error) {
	c := &d.commands
	c.mu.Lock()
	defer c.mu.Unlock()
	start := time.Now().UnixNano()
	idle = idle && c.running == 0
	if c.known == nil && d.IsNew {
		c.known, c.saved.since = &bases{since: start, of: map[string]base{}}, start // with no file, the draft's own age serves
	} else if err := d.note(idle); err != nil {
		return nil, err
	}
	if idle {
		c.known.index.close()
		c.known.since, c.known.scanned, c.known.index = start, start, openIndex(d.store.workspace)
	}
	if err := d.save(); err != nil {
		return nil, err
	}
	if c.running++; c.timer == nil {
		c.timer = time.AfterFunc(shortestPause, d.noteMeanwhile)
	} else if c.running == 1 {
		c.timer.Reset(shortestPause)
	}
	return func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.running--; c.running == 0 {
			c.timer.Stop()
		}
		if err := d.note(c.running == 0); err != nil {
			return err
		}
		return d.save()
	}, nil
}

func (d *Draft) noteMeanwhile() {
	c := &d.commands
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running == 0 {
		return
	}
	start := time.Now()
	if d.note(false) == nil {
		_ = d.save() // the command's end tries again, and reports
	}
	c.timer.Reset(max(shortestPause, min(pausePerScan*time.Since(start), time.Minute)))
}

// note settles the bases of what has changed so far.
func (d *Draft) note(atRest bool) (err error) {
	c := &d.commands
	if c.known == nil {
		if c.known, err = d.readBases(); err != nil {
			return err
		}
		c.saved = bases{since: c.known.since, of: maps.Clone(c.known.of)}
	}
	layers, err := d.Open()
	if err != nil {
		return err
	}
	defer layers.Close()
	return c.known.update(layers, atRest)
}

func (d *Draft) save() error {
	c := &d.commands
	if c.known.since == c.saved.since && maps.Equal(c.known.of, c.saved.of) {
		return nil
	}
	err := c.known.write(d.path(basesFile))
	if err == nil {
		c.saved = bases{since: c.known.since, of: maps.Clone(c.known.of)}
	}
	return err
}

func (c *commands) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known != nil {
		c.known.index.close()
	}
}
