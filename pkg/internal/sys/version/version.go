// Package version names the source that a program was built from.
package version

import (
	"runtime/debug"
	"strings"
)

// base is the release that an untagged build leads up to. .ci/version reads this line.
const base = "0.1.0"

// Any is what [Required] returns in a program that only imports Zuno.
const Any = "any"

// stamp is set by the linker when the Makefile builds.
var stamp string

// String is this build's version: the Makefile's stamp, or else what the Go
// toolchain recorded.
func String() string {
	if stamp != "" {
		return stamp
	}
	info, _ := ownBuild()
	return describe(info)
}

// Required is the version that this program's helpers must have. A program
// that imports Zuno is built apart from them, so it takes [Any].
func Required() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := ownBuild(); ok {
		return describe(info)
	}
	return Any
}

// ownBuild is the build information, if this is one of Zuno's four programs.
func ownBuild() (debug.BuildInfo, bool) {
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Path, "zuno/zuno") {
		return *info, true
	}
	return debug.BuildInfo{}, false
}

func describe(info debug.BuildInfo) string {
	// Go calls a commit with no tag behind it v0.0.0.
	if tagged, ok := strings.CutPrefix(info.Main.Version, "v"); ok && !strings.HasPrefix(tagged, "0.0.0-") {
		return tagged
	}
	var commit, dirty string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = "+g" + setting.Value[:min(7, len(setting.Value))]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			dirty = ".dirty"
		}
	}
	return base + "-dev" + commit + dirty
}
