package httpapi

// keepFilesPrivate has nothing to set: a socket takes its directory's permissions.
func keepFilesPrivate() (restore func()) { return func() {} }
