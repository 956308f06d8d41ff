package safefile

import "os"

const searchOnly = os.O_RDONLY
