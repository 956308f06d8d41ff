package gitgrant

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/confine/gitfiles"
)

func isRelative(address string) bool { return !strings.HasPrefix(address, "/") }

func TestMerge(t *testing.T) {
	const (
		core    = "[core]\n\tbare = false ; why\n"
		real    = "[remote \"o\"]\n\turl = https://me:hunter2@example.org/a\n"
		standIn = "[remote \"o\"]\n\turl = https://me:zuno-filtered@example.org/a\n"
	)
	for name, c := range map[string]struct {
		versions
		want string
		left leftOut
	}{
		"added":          {versions{core, core, core + "[user]name=\" A#\"\n", "# top\n" + core}, "# top\n" + core + "[user]\n\tname = \" A#\"\n", leftOut{}},
		"in its section": {versions{core, core, core + "filemode\n", core + "[a]b\n"}, core + "\tfilemode\n[a]b\n", leftOut{}},
		"no last break":  {versions{"", "", core, "[core]\r\n\teol = lf"}, "[core]\r\n\teol = lf\n\tbare = false\n", leftOut{}},
		"removed":        {versions{real + core, standIn + core, core, real + core}, core, leftOut{}},
		"unsafe":         {versions{core, core, core + "pager = x\n", core}, core, leftOut{unsafe: []string{"core.pager"}}},
		"contested":      {versions{core, core, "[core]bare\n", ""}, "", leftOut{contested: []string{"core.bare"}}},
		"renamed":        {versions{real, standIn, strings.Replace(standIn, `"o"`, `"p"`, 1), real}, strings.Replace(real, `"o"`, `"p"`, 1), leftOut{}},
		"sent elsewhere": {versions{real, standIn, strings.Replace(standIn, "org", "net", 1), real}, real, leftOut{standIns: []string{"remote.o.url"}}},
		"planted": {
			versions{"", "", "[remote \"p\"]url=./p\n[branch \"b\"]remote=p\npushRemote=q\n", ""}, "",
			leftOut{unsafe: []string{"remote.p.url", "branch.b.remote", "branch.b.pushremote"}},
		},
	} {
		if got, left, err := merge(c.versions, isRelative); err != nil || got != c.want || !reflect.DeepEqual(left, c.left) {
			t.Errorf("%s: got %q, %v and %v, want %q and %v", name, got, left, err, c.want, c.left)
		}
	}
}

// Whatever the command writes, the real file keeps exactly the unsafe settings that it had.
func FuzzMerge(f *testing.F) {
	f.Add("[core]\n\tpager = less\n[user]\n\tname = a\n", "[user]name=\"b\\n[core]pager=x\"\n")
	f.Add("[user]name = a\\", "[user]name=a\nemail=b\n[branch \"x\\\"]\"]merge=\\\\\n")
	f.Add("[user]\n\tname = a\n[alias]\n\tx = \"y\\\n[user]\\\n\"\n", "")
	unsafe := func(text string) (settings []string) {
		entries, _ := gitfiles.Parse(text)
		for _, e := range slices.DeleteFunc(entries, gitfiles.Entry.IsSafe) {
			settings = append(settings, e.Key()+"="+e.Value)
		}
		return settings
	}
	f.Fuzz(func(t *testing.T, original, edited string) {
		if merged, _, err := merge(versions{original, original, edited, original}, isRelative); err == nil && !slices.Equal(unsafe(merged), unsafe(original)) {
			t.Errorf("the result is %q", merged)
		}
	})
}
