package hostrun

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"zuno/pkg/internal/sys/lookup"
)

func TestANoteOnTheTopHidesNoRepository(t *testing.T) {
	t.Setenv("ZUNO_STATE_DIR", t.TempDir())
	top := lookup.Follow(t.TempDir()).Path
	t.Chdir(top)
	for i := range 3 * many {
		if err := os.Mkdir("directory"+strconv.Itoa(i), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	var want []string
	for _, step := range []struct {
		dir    string
		change func() error
	}{
		{"directory1", func() error {
			return errors.Join(os.Mkdir("directory1/.git", 0o755), os.WriteFile(".a\nfile", nil, 0o644))
		}},
		{"directory2", func() error { return os.Symlink("nowhere", "directory2/HEAD") }},
		{"directory3", func() error { return errors.Join(os.Remove("directory3"), os.MkdirAll("directory3/.git", 0o755)) }},
		{"new", func() error { return os.MkdirAll("new/.git", 0o755) }},
	} {
		time.Sleep(25 * time.Millisecond) // so that the fingerprints count
		before, decoded := LookAtTop(lookup.Follow(top).File), NewTop(top)
		if err := step.change(); err != nil {
			t.Fatal(err)
		}
		if decoded.decode(before.encode()); !reflect.DeepEqual(decoded.Clone().LookAgain().Suspects(), before.Clone().LookAgain().Suspects()) || decoded.files != before.files {
			t.Errorf("the note differs after %s", step.dir)
		}
		want = append(want, top+"/"+step.dir)
		for _, got := range []*Top{before.LookAgain(), LookAtTop(lookup.Follow(top).File)} {
			if !slices.Equal(got.Suspects(), want) {
				t.Errorf("got %q, want %q", got.Suspects(), want)
			}
		}
	}
}
