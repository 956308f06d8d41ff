package attach

import "os"

// takesLines is never asked: nothing is confined here.
func takesLines(*os.File) bool { return false }
