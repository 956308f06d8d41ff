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
func AccountHome() string { return homeIn(user.LookupId(strconv.Itoa(os.Getuid()))) }

// HomeOf is the directory that ~name means, or "".
func HomeOf(name string) string { return homeIn(user.Lookup(name)) }

func homeIn(account *user.User, err error) string {
	if err != nil {
		return ""
	}
	return account.HomeDir
}
