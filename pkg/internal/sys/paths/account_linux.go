package paths

import (
	"iter"
	"os"
	"strconv"
	"strings"
)

type account struct{ name, home string }

// accounts yields each entry in /etc/passwd with its user ID. Package
// os/user would link the programs to the C library.
func accounts() iter.Seq2[int, account] {
	text, _ := os.ReadFile("/etc/passwd")
	passwd := string(text)
	return func(yield func(int, account) bool) {
		for entry := range strings.Lines(passwd) {
			var field [7]string
			for i := range field {
				field[i], entry, _ = strings.Cut(entry, ":")
			}
			if uid, err := strconv.Atoi(field[2]); err == nil && strings.HasPrefix(field[5], "/") && !yield(uid, account{field[0], field[5]}) {
				return
			}
		}
	}
}

// HomeOf is the directory that ~name means, or "".
func HomeOf(name string) string {
	for _, a := range accounts() {
		if a.name == name {
			return a.home
		}
	}
	return ""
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
	for uid, a := range accounts() {
		if uid == me && own == "" {
			own = a.home
		} else if uid >= firstPerson && !Within(a.home, "/home") {
			if info, err := os.Stat(a.home); err == nil && owner(info) == uid {
				others = append(others, a.home)
			}
		}
	}
	return own, others
}
