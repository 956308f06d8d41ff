package proxy

// Open does nothing, since no sandbox can follow.
func (*Gateway) Open() error { return nil }
