package box

import "os"

func outputPipe() (readEnd, writeEnd *os.File, err error) { return os.Pipe() }
