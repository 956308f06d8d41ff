//go:build unix

package lookup

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestResolverAgreesWithEvalSymlinks(t *testing.T) {
	names := []string{"a", "b", "c", "a", "b", "c", ".", ".."}
	var found, throughLinks int
	for seed := range uint64(40) {
		random, root := rand.New(rand.NewPCG(seed, 0)), scratch(t)
		randomPath := func() string {
			parts := make([]string, 1+random.IntN(3))
			for i := range parts {
				parts[i] = names[random.IntN(len(names))]
			}
			return strings.Join(parts, "/")
		}
		var fill func(dir string, depth int)
		fill = func(dir string, depth int) {
			for _, name := range names[:3] {
				switch path, kind := Join(dir, name), random.IntN(6); {
				case kind < 3 && depth < 2:
					must(t, os.Mkdir(path, 0o755))
					fill(path, depth+1)
				case kind == 3:
					must(t, os.Symlink(Join(root, randomPath()), path))
				case kind == 4:
					must(t, os.Symlink(randomPath(), path))
				default:
					write(t, path)
				}
			}
		}
		fill(root, 0)

		var shared Resolver // what it remembers must not change an answer
		for range 100 {
			path := Join(root, randomPath())
			got := shared.Follow(path)
			want, err := filepath.EvalSymlinks(path)
			if (err == nil) != (got.Info != nil) || (err == nil && got.Path != want) {
				t.Fatalf("seed %d: %s leads to %q (%v), not %q (%v)", seed, path, want, err, got.Path, got.Err)
			}
			if err == nil {
				found, throughLinks = found+1, throughLinks+min(1, len(got.Links))
			}
		}
	}
	if found < 500 || throughLinks < 50 {
		t.Errorf("only %d paths existed, %d of them through links", found, throughLinks)
	}
}

func TestResolverListsLinksAndKeepsWhatIsMissing(t *testing.T) {
	root := scratch(t)
	write(t, root+"/real/file")
	must(t, errors.Join(os.Symlink("second", root+"/first"), os.Symlink("real", root+"/second")))
	got := new(Resolver).Follow(root + "/first/new/key")
	links := []Link{{root + "/first", "second"}, {root + "/second", "real"}}
	if got.Info != nil || got.Path != root+"/real/new/key" || !slices.Equal(got.Links, links) {
		t.Errorf("got %+v", got)
	}
	if got := new(Resolver).Follow(root + "/first/file/"); got.Info == nil {
		t.Errorf("a final slash hid the file: %v", got.Err)
	}
}

func TestTooLongAChainDoesNotSpoilItsParts(t *testing.T) {
	root := scratch(t)
	link := func(n int) string { return fmt.Sprintf("%s/%d", root, n) }
	write(t, link(0))
	for n := 1; n <= maxLinks+1; n++ {
		must(t, os.Symlink(link(n-1), link(n)))
	}
	var r Resolver
	if got := r.Follow(link(maxLinks + 1)); !errors.Is(got.Err, syscall.ELOOP) {
		t.Errorf("got %+v", got)
	}
	for _, n := range []int{1, maxLinks} {
		if got := r.Follow(link(n)); got.Info == nil || got.Path != link(0) {
			t.Errorf("%d links lead to %s (%v)", n, got.Path, got.Err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scratch(t *testing.T) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func write(t *testing.T, path string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, nil, 0o644))
}
