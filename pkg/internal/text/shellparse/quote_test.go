package shellparse

import (
	"os/exec"
	"strings"
	"testing"
)

func TestAShellSplitsAJoinedLineIntoTheSameWords(t *testing.T) {
	words := []string{"", "plain-1.0", "a b", "it's", "$HOME", "*", "~", "#", "a\nb", "é\xff", `\`, "{a,b}"}
	got, err := exec.Command("sh", "-c", `printf '%s|' `+Join(words)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
