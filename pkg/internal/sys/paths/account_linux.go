package paths

import (
	"iter"
	"os"
	"strconv"
	"strings"
)

// accounts yields the user ID and home of each entry in /etc/passwd. Package
// os/user would link the programs to the C library.
func accounts() iter.Seq2[int, string] {
	text, _ := os.ReadFile("/etc/passwd")
	passwd := string(text)
	return func(yield func(int, string) bool) {
		for entry := range strings.Lines(passwd) {
			var field [7]string
			for i := range field {
				field[i], entry, _ = strings.Cut(entry, ":")
			}
			if uid, err := strconv.Atoi(field[2]); err == nil && strings.HasPrefix(field[5], "/") && !yield(uid, field[5]) {
				return
			}
		}
	}
}

// AccountHome is the home directory in /etc/passwd, which $HOME may not name, or "".
func AccountHome() string {
	own, _ := AccountHomes()
	return own
}

// AccountHomes returns [AccountHome], and people's home directories that are not in /home.
func AccountHomes() (own string, others []string) {
	const firstPerson = 1000
	me := os.Getuid()
	for uid, home := range accounts() {
		if uid == me && own == "" {
			own = home
		} else if uid >= firstPerson && !Within(home, "/home") {
			if info, err := os.Stat(home); err == nil && owner(info) == uid {
				others = append(others, home)
			}
		}
	}
	return own, others
}
