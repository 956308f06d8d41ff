package runner

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"zuno/pkg/policy"
)

func TestDescribedGrantsArePlain(t *testing.T) {
	if grants := Described(policy.Policy{DropEnv: []string{"OPENAI_API_KEY"}}).Grants(); grants != nil {
		t.Errorf("the defaults are listed as %v", grants)
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(os.TempDir(), filepath.Join(dir, "link")); err != nil {
		t.Fatal(err)
	}
	p := policy.Policy{WritableRoots: []string{dir + "/w/../o", dir + "/link/../o"}, DropEnv: []string{"OPENAI_API_KEY", "MINE"}}
	want := policy.Policy{WritableRoots: []string{filepath.Join(dir, "o"), dir + "/link/../o"}, DropEnv: []string{"MINE"}}
	if got := Described(p); !reflect.DeepEqual(got, want) || p.DropEnv[0] != "OPENAI_API_KEY" {
		t.Errorf("%v is described as %v", p.Grants(), got.Grants())
	}
}
