package paths

import (
	"os"
	"strconv"
	"strings"
)

// AccountHome is the home directory in /etc/passwd, which $HOME may not name,
// or "". Package os/user would link the programs to the C library.
func AccountHome() string {
	passwd, _ := os.ReadFile("/etc/passwd")
	uid := strconv.Itoa(os.Getuid())
	for entry := range strings.Lines(string(passwd)) {
		if field := strings.Split(entry, ":"); len(field) == 7 && field[2] == uid && strings.HasPrefix(field[5], "/") {
			return field[5]
		}
	}
	return ""
}
