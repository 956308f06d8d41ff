package prompt

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestPromptsThatFindTheHistoryFullAtOnceLoseNothing(t *testing.T) {
	const prompts = 8
	old := strconv.Quote(strings.Repeat("x", maxHistoryFile)) + "\n"
	for round := range 50 {
		dir := t.TempDir()
		path := filepath.Join(dir, historyFile)
		if err := os.WriteFile(path, []byte(old), 0o600); err != nil {
			t.Fatal(err)
		}
		var saving sync.WaitGroup
		for i := range prompts {
			saving.Go(func() { (&history{path: path}).save(strconv.Itoa(i)) })
		}
		saving.Wait()
		if got := len(loadHistory(dir).entries); got != prompts+1 {
			t.Fatalf("round %d left %d entries, want %d", round, got, prompts+1)
		}
	}
}
