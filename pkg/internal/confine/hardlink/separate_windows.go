package hardlink

// Separate does nothing: there is no sandbox here.
func (*Separator) Separate(...string) error { return nil }

// IsProject is never asked here.
func IsProject(string) bool { return false }
