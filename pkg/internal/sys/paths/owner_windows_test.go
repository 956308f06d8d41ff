package paths

import (
	"os"
	"testing"

	"golang.org/x/sys/windows"
)

func TestOwners(t *testing.T) {
	const administrators, system, users, someone = "S-1-5-32-544", "S-1-5-18", "S-1-5-32-545", "S-1-5-21-7-8-9-1234"
	for text, want := range map[string]bool{administrators: false, system: false, users: true, someone: true} {
		if owner, err := windows.StringToSid(text); err != nil || isOtherUser(owner) != want {
			t.Errorf("%s: want %v (%v)", text, want, err)
		}
	}
	info, err := os.Stat(os.TempDir())
	if err != nil || Foreign(os.TempDir(), info) {
		t.Errorf("the user's temporary directory is not theirs (%v)", err)
	}
	if !Foreign(os.TempDir()+`\no such file`, info) {
		t.Error("a file whose owner cannot be learnt is trusted")
	}
}
