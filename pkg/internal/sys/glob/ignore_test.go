package glob

import (
	"strings"
	"testing"
)

func TestRulesJudgeAsGitDoes(t *testing.T) {
	rules := ParseRules("# note\r\n*.log \r\n!keep.log\n/top\nout/\ndoc/**/x\nall/**\n\\#hash\n\n!\n/\n")
	for path, want := range map[string]bool{
		"a/b.log": true, "a/keep.log": false, "top": true, "a/top": false, "a/out/": true, "a/out": false,
		"doc/x": true, "doc/a/b/x": true, "all/": false, "all/a/b": true, "#hash": true, "# note": false,
	} {
		name, isDir := strings.CutSuffix(path, "/")
		if got, _ := rules.Judge(strings.Split(name, "/"), isDir); got != want {
			t.Errorf("%s: ignored is %v", path, got)
		}
	}
}
