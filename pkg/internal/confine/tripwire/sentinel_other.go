//go:build !linux

package tripwire

// Sentinel does nothing here. Seatbelt refuses the protected names and links outright.
type Sentinel struct{}

// Post starts nothing.
func Post(*Watch, string) (*Sentinel, error) { return new(Sentinel), nil }

// Arm does nothing.
func (*Sentinel) Arm(*Watch, int) error { return nil }

// Note does nothing.
func (*Sentinel) Note(string) {}

// Disarm does nothing.
func (*Sentinel) Disarm() {}

// Dismiss does nothing.
func (*Sentinel) Dismiss() {}

// Invoked is false.
func Invoked([]string) bool { return false }

// Main is never called.
func Main() int { return 0 }
