package safefile

import (
	"errors"
	"os"
)

const searchOnly = os.O_RDONLY

func openWithoutLinks(string, int) (int, error) { return -1, errors.ErrUnsupported }
