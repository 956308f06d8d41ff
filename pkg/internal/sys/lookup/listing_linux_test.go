package lookup

import (
	"os"
	"strconv"
	"testing"
)

func TestManyMissesHideNoNameThatExists(t *testing.T) {
	for _, others := range []int{0, 2000} { // the second is too many to list
		dir := scratch(t)
		for i := range others {
			must(t, os.Symlink("x", dir+"/other"+strconv.Itoa(i)))
		}
		present := []string{".git", "Upper", "é", "\xff", "a b", "z~"}
		for _, name := range present {
			write(t, dir+"/"+name)
		}
		var r Resolver
		for i := range 3 * missesBeforeListing {
			if found := r.Follow(dir + "/absent" + strconv.Itoa(i) + "/below"); found.Info != nil || !os.IsNotExist(found.Err) {
				t.Fatalf("got %+v", found)
			}
		}
		for _, name := range present {
			if r.Follow(dir+"/"+name).Info == nil {
				t.Errorf("%q went missing among %d others", name, others)
			}
		}
	}
}
