//go:build unix

package configfile

import (
	"slices"
	"strings"
	"testing"

	"zuno/pkg/internal/run/config"
)

func TestDelegates(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	hash := strings.Repeat("aB", 32)
	read := func(source config.Source, list string) (config.Layer, error) {
		return FromText(source, "f", "{\"sandbox\": {\"delegates\":\n"+strings.ReplaceAll(list, "HASH", hash)+"}}")
	}
	const good = `[{"path": "~/tool", "sha256": "HASH"}]`
	layer, err := read(config.SourceGlobal, good)
	if got := config.Merge(config.Defaults(), layer).Delegates; err != nil || !slices.Equal(got, []config.Delegate{{Path: "/home/me/tool", SHA256: strings.ToLower(hash)}}) {
		t.Errorf("got %v, %v", got, err)
	}
	managed, _ := read(config.SourceManaged, "[]")
	if got := config.Merge(config.Defaults(), layer, managed).Delegates; got != nil {
		t.Errorf("an empty managed list left %v", got)
	}
	if _, err := read(config.SourceProject, good); err == nil || !strings.Contains(err.Error(), "f:1:14: a project file may only narrow") {
		t.Errorf("from a project: got %v", err)
	}
	for list, want := range map[string]string{
		`{}`:                                  "f:2:1: sandbox.delegates must be",
		`["/a"]`:                              "f:2:2: an item of",
		`[{"path": "/a"}]`:                    "f:2:2: an item of sandbox.delegates needs both",
		`[{"path": "a", "sha256": "HASH"}]`:   "f:2:11: sandbox.delegates cannot have the relative path",
		`[{"path": 1}]`:                       "f:2:11: a delegate's path must be",
		`[{"path": "/a", "sha256": "HASH0"}]`: "f:2:27: ",
		`[{"path": "/a", "sha265": "HASH"}]`:  "f:2:17: unknown key",
	} {
		if _, err := read(config.SourceGlobal, list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", list, err, want)
		}
	}
}
