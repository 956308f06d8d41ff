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
	return func(yield func(int, string) bool) {
		passwd, _ := os.ReadFile("/etc/passwd")
		for entry := range strings.Lines(string(passwd)) {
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
	for uid, home := range accounts() {
		if uid == os.Getuid() {
			return home
		}
	}
	return ""
}

// OtherHomes are people's home directories that are not in /home.
func OtherHomes() (homes []string) {
	const firstPerson = 1000
	for uid, home := range accounts() {
		if uid >= firstPerson && !Within(home, "/home") {
			if info, err := os.Stat(home); err == nil && owner(info) == uid {
				homes = append(homes, home)
			}
		}
	}
	return homes
}
