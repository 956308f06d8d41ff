package sandbox

import (
	"flag"
	"log"
	"os"
	"path/filepath"
	"testing"

	"zuno/pkg/internal/sys/paths"
)

// The examples need the helpers beside this program. tests/api puts it there, and
// checks that every one ran.
func TestMain(m *testing.M) {
	dir, _ := paths.ProgramDir()
	if _, err := os.Stat(filepath.Join(dir, "zuno-shell")); err != nil {
		if err := flag.Set("test.skip", "^Example"); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}
