package harness

import (
	"os"
	"sync/atomic"
	"testing"
)

// User is who runs a world's commands and owns its files.
type User struct {
	Name     string
	UID, GID int

	asked *atomic.Bool // if set, records that the test treats root differently
}

// IsRoot reports whether the user is the superuser.
func (u User) IsRoot() bool {
	if u.asked != nil {
		u.asked.Store(true)
	}
	return u.UID == 0
}

// OrdinaryUser needs no account. It is not 65534, which is how an unmapped owner appears.
func OrdinaryUser() User {
	if os.Geteuid() != 0 {
		return User{Name: "user", UID: os.Geteuid(), GID: os.Getegid()}
	}
	return User{Name: "user", UID: 54321, GID: 54321}
}

// NeedRoot ends a test that only root can set up. In CI that is a failure.
func NeedRoot(t testing.TB) {
	t.Helper()
	if os.Geteuid() == 0 {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("this test needs root: run the suite with sudo")
	}
	t.Skip("this test needs root: run the suite with sudo")
}

// EachUser runs test in subtests, as an ordinary user and as root. With -short, root has its turn
// in a sample of the tests, in those that ask [User.IsRoot], and in those that the other user skips.
func EachUser(t *testing.T, test func(*testing.T, User)) {
	t.Helper()
	t.Parallel()
	var needsRoot atomic.Bool
	user := OrdinaryUser()
	user.asked = &needsRoot
	always := !testing.Short() || turn(t) == 0
	t.Run(user.Name, func(t *testing.T) {
		if always {
			t.Parallel()
		}
		defer func() { needsRoot.CompareAndSwap(false, t.Skipped()) }()
		test(t, user)
	})
	if always || needsRoot.Load() {
		t.Run("root", func(t *testing.T) {
			t.Parallel()
			NeedRoot(t)
			test(t, User{Name: "root"})
		})
	}
}

// Each runs test in a fresh world for each user of [EachUser].
func Each(t *testing.T, test func(*testing.T, *World)) {
	t.Helper()
	EachUser(t, func(t *testing.T, user User) { test(t, NewWorld(t, user)) })
}

// EachNamed is [Each] in a subtest, for the rows of a table.
func EachNamed(t *testing.T, name string, test func(*testing.T, *World)) {
	t.Helper()
	t.Run(name, func(t *testing.T) { Each(t, test) })
}
