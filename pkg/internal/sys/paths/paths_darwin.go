package paths

import (
	"os"
	"os/user"
	"strconv"
)

// CacheHome is where caches go, counted from the home directory.
const CacheHome = "Library/Caches"

// AccountHome is the account's home directory, which $HOME may not name, or "".
// People's accounts are not in /etc/passwd here.
func AccountHome() string {
	account, err := user.LookupId(strconv.Itoa(os.Getuid()))
	if err != nil {
		return ""
	}
	return account.HomeDir
}
