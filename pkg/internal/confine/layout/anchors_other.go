//go:build !linux

package layout

// Anchors hold nothing: only Linux confines by mounts, which can fall off.
type Anchors struct{}

// Anchor returns no anchors.
func (*Layout) Anchor(bool) Anchors { return Anchors{} }

// Lost is always "".
func (Anchors) Lost(func(string) bool) string { return "" }

// Release does nothing.
func (Anchors) Release() {}
