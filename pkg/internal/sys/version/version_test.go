package version

import (
	"runtime/debug"
	"testing"
)

func TestDescribe(t *testing.T) {
	build := func(module, modified string) debug.BuildInfo {
		return debug.BuildInfo{Main: debug.Module{Version: module}, Settings: []debug.BuildSetting{
			{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: modified},
		}}
	}
	for want, info := range map[string]debug.BuildInfo{
		base + "-dev":                {},
		base + "-dev+g0123456":       build("v0.0.0-20260101000000-0123456789ab", "false"),
		base + "-dev+g0123456.dirty": build("(devel)", "true"),
		"1.2.3":                      build("v1.2.3", "false"),
	} {
		if got := describe(info); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAnImporterTakesAnyHelper(t *testing.T) {
	if got := Required(); got != Any {
		t.Errorf("got %s, want %s", got, Any)
	}
}
