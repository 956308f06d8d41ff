package paths

import "os"

// The kernel has already resolved the links.
func executable() (string, error) { return os.Executable() }
