package lookup

import (
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"
)

func TestNoticesMissNoChange(t *testing.T) {
	changes := map[string]func(dir string){
		"a wanted name":     func(dir string) { write(t, dir+"/a/b/absent") },
		"a removal":         func(dir string) { must(t, os.Remove(dir+"/a/b/file")) },
		"an edit":           func(dir string) { must(t, os.WriteFile(dir+"/a/b/file", []byte("new"), 0o600)) },
		"a mode":            func(dir string) { must(t, os.Chmod(dir+"/a/b", 0o750)) },
		"a moved directory": func(dir string) { must(t, os.Rename(dir+"/a", dir+"/moved")) },
		"a name among many": func(dir string) {
			for i := range 3000 {
				must(t, os.Mkdir(dir+"/"+strconv.Itoa(i), 0o700))
			}
			write(t, dir+"/a/b/absent")
		},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for name, change := range changes {
		dir := scratch(t)
		must(t, os.MkdirAll(dir+"/a/b", 0o700))
		write(t, dir+"/a/b/file")
		time.Sleep(2 * clockTick)
		var r Resolver
		r.Follow(dir + "/a/b/file")
		r.Follow(dir + "/a/b/absent")
		w := r.Watch(time.Now(), func(file File) bool { return !file.IsDir() }).Listen()
		for i := range 2 * checksBeforeNotices {
			other := dir + "/a/other" + strconv.Itoa(i)
			touches := random.IntN(2) == 0
			if touches {
				write(t, other)
			}
			if found := w.Check(); found == Altered || (touches && !slices.Contains(w.TouchedDirs(), dir+"/a")) {
				t.Fatalf("check %d found %d in %q", i, found, w.TouchedDirs())
			}
		}
		if w.notices == nil || (len(w.notices.of) > 0 && !slices.ContainsFunc(w.watched, func(file watched) bool { return file.isQuiet })) {
			t.Error("the notices spare no work")
		}
		if change(dir); w.Check() != Altered {
			t.Errorf("%s went unnoticed", name)
		}
		w.Close()
	}
}
