package shellparse

import "testing"

func TestUnfinished(t *testing.T) {
	for want, scripts := range map[bool][]string{
		true: {
			`echo 'a`, `echo "a`, "echo `a", `echo $(a`, `echo ${a`, `echo $'a`, `echo $((1+`, `echo a \`, `echo a\`, `a |`, `a &&`, `a ||`, "a |\n# b",
			`if a`, `if a; then`, "if a; then\nb\nelse", `for a in b`, `for a in b; do c`, `while a; do`, `case a in`, `f() {`, `f()`, `(a`, `a=(b`,
			`cat <<E`, "cat <<E\na", "cat <<''\na", "cat <<A <<B\nA", "a $(cat <<E\nb\nE",
		},
		false: {
			``, `a`, `a &`, `a;`, `echo \\`, `a # it's \`, `echo 'a\'`, "a \\\nb", "a \\\n", "a |\nb", "cat <<E\nit's\nE", "cat <<-E\n\tE", "cat <<E\n$(\nE",
			`if a; then b; fi`, `fi`, `a )`, `a >`, `| a`, "echo `'`", `a ;; 'b`,
		},
	} {
		for _, script := range scripts {
			if got, _ := Unfinished(script); got != want {
				t.Errorf("Unfinished(%q) = %v", script, got)
			}
		}
	}
}
