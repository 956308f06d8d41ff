package carry

import (
	"maps"
	"strings"
	"testing"

	"zuno/pkg/internal/run/gate"
	"zuno/pkg/internal/run/gate/argv"
	"zuno/pkg/internal/text/shellparse"
)

func report(umask, variables, aliases, functions string) string {
	return strings.Join([]string{"", "", "ready", "ended", "/", "/", umask, variables, "", aliases, functions, ""}, "\x00")
}

// A command can write any report. The next shell must get from it only what the gates are told.
func FuzzRead(f *testing.F) {
	f.Add("0022\n", "a='1\n2'\ndeclare -x b=\"x\"\nc=$'\\n'\nd=(1 2)\n", "alias ll='ls -l'\n", "f () \n{ \n    echo\n}\n")
	f.Add("0;id", "a=$(id)\nb;id=1\nc=1 id\nzuno_last=1\n", "eval='id'\n-x=`id`\n", "cd () { id; }\nf () { :; } >x; id\n")
	f.Add("", "a='\n", "a=\\", "f () \n{ \n    ((\n}\ng () \n{ \n    cat <<E\nx\nE\n}\n")
	f.Add("", "", "", "zuno_types is a function\nf is a shell function\n")
	f.Fuzz(func(t *testing.T, umask, variables, aliases, functions string) {
		state := State{}.Read(report(umask, variables, aliases, functions), Line{}).State
		if state == nil {
			t.Fatal("a whole report gave no state")
		}
		script := state.Script(Line{})
		list, err := shellparse.Parse(script)
		if err != nil {
			t.Fatalf("%v in %q", err, script)
		}
		shellparse.Walk(list, func(c *shellparse.Command) bool {
			for i, word := range c.Words {
				if text, plain := word.Literal(); !plain || i == 0 && !argv.OneOf(text, "type umask unset export eval alias :") {
					t.Errorf("%q runs something else", script)
				}
			}
			return true
		})
		for name := range state.Functions {
			if isReserved(name) {
				t.Errorf("the function %s is carried", name)
			}
		}
	})
}

func FuzzAValueComesBack(f *testing.F) {
	for _, value := range []string{"", "a b", "it's\nb=2\n", `$'\`, "\xff\"`"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		value = strings.ReplaceAll(value, "\x00", "")
		state := State{}.Read(report("", "a="+shellparse.Quote(value)+"\n", "", ""), Line{}).State
		if !maps.Equal(state.Variables, map[string]gate.Variable{"a": {Value: value}}) {
			t.Errorf("%q came back as %+v", value, state.Variables)
		}
	})
}
